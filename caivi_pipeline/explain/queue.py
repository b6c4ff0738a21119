"""Writing an adjudication queue that the project will read back as it was meant."""

from collections.abc import Mapping
from pathlib import Path

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.system import exists
from caivi_pipeline.explain.queue_sheet import adjudication_queue
from caivi_pipeline.explain.types import Explanation
from caivi_pipeline.intake.reading import read_audit
from caivi_pipeline.profile import PROFILE_FILE, Profile
from caivi_pipeline.profile.vocabulary import ADJUDICATOR
from caivi_pipeline.store.files import EDITABLE, write_synced


def write_queue(disputes: Explanation, profile: Profile, file: Path, texts: Mapping[str, Mapping[str, str]]) -> None:
    """Raises `RefusedError` if the file exists, or if a [[source]] would read it as some other layout."""
    earlier = {Path(row.file).name for each in disputes.outputs for row in each.rows if row.role == ADJUDICATOR}
    if file.name in earlier and not exists(file):  # it would be a second save, which settles nothing new
        raise RefusedError(f"Some of these outputs were adjudicated in a {file.name} before. Choose another name.")
    try:
        write_synced(file, adjudication_queue(disputes, profile, texts), EDITABLE)
    except FileExistsError:
        raise RefusedError(f"{file} already exists, and may hold adjudications. Choose another name.") from None
    if profile.source_for(file.name) in profile.sources and not _reads_as_written(file, profile):
        file.unlink()
        raise RefusedError(
            f"A [[source]] matches {file.name} and would misread it, so no queue was written. Choose another name, "
            f'or put this above the other sources in {PROFILE_FILE}:\n[[source]]\nmatch = "{file.name}"'
        )


def _reads_as_written(file: Path, profile: Profile) -> bool:
    meant = read_audit(file, profile.model_copy(update={"sources": ()}), name=file.name)
    try:
        read = read_audit(file, profile, name=file.name)
    except RefusedError:
        return False
    decisive = ["tool", "release", "output_id", "role", "setting", "errors", "reviewed_at", "targeted"]
    return read.reviews.select(decisive).equals(meant.reviews.select(decisive))
