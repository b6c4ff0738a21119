"""Files in events/ that are not safety events. One may be an audit that was saved in the wrong folder.

The gate cannot wait for a calibration to find that out, so the files are read here, once for each state of the folder.
"""

from contextlib import suppress
from pathlib import Path

import msgspec

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.profile import Profile
from caivi_pipeline.project.events import EVENTS_FOLDER, ProjectEvents
from caivi_pipeline.project.inbox import InboxFile
from caivi_pipeline.project.project import Project
from caivi_pipeline.store.files import replace_file

_CACHE_FILE = "events-refused.json"


def count_not_events(project: Project) -> int:
    """How many files in events/ cannot be opened, or are refused and show no sign of being events."""
    events = ProjectEvents(project)
    if not events.scan.files:
        return len(events.scan.unreadable)
    # The profile as it was loaded, since its file may have changed since.
    inputs = fingerprint([events.inputs, project.profile.model_dump(mode="json", exclude={"webhook"})])
    cache = project.state / _CACHE_FILE
    with suppress(OSError, msgspec.DecodeError, KeyError):
        return msgspec.json.decode(cache.read_bytes(), type=dict[str, int])[inputs]
    outcomes = [_is_events(file, project.profile) for file in events.scan.files]
    count = len(outcomes) - outcomes.count(True) + len(events.scan.unreadable)
    if None not in outcomes:
        with suppress(OSError):  # someone who may only read the project can do without the cache
            replace_file(cache, msgspec.json.encode({inputs: count}))
    return count


def _is_events(file: InboxFile, profile: Profile) -> bool | None:
    """None if there is no telling yet: the system failed to read it, or it changed meanwhile."""
    from caivi_pipeline.intake.events import has_outcome_column, read_events
    from caivi_pipeline.intake.faults import UnreadableError

    path, name, is_events = Path(file.path), f"{EVENTS_FOLDER}/{file.origin.name}", True
    try:
        read_events(path, profile, name=name)
    except UnreadableError:
        return None
    except RefusedError:
        is_events = has_outcome_column(path, profile, name=name)
    return is_events if file.is_unchanged() else None
