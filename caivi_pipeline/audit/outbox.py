"""Where packets go. A draw's folder appears whole, and only once the ledger has the draw."""

from collections.abc import Mapping
from pathlib import Path

from caivi_pipeline.common.drops import OUTBOX_FOLDER
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.hashing import fingerprint
from caivi_pipeline.common.system import exists, sync_folder
from caivi_pipeline.project.project import Project
from caivi_pipeline.store import files
from caivi_pipeline.store.entries import Drawn
from caivi_pipeline.store.names import release_key

_PENDING = ".pending-"


def draw_folder(project: Project, draw: Drawn) -> Path:
    """The folder of a draw's packets."""
    return project.folder / OUTBOX_FOLDER / release_key(draw.name) / f"draw-{draw.draw}"


def stage(project: Project, draw: Drawn, contents: Mapping[str, bytes]) -> None:
    """Write a draw's files out of sight. The caller holds the lock on drawing."""
    if exists(home := draw_folder(project, draw)):
        raise RefusedError(f"{home} is there, but the ledger has no such draw. Move it away, and draw again.")
    pending = _pending(project, draw)
    files.make_folder(pending)
    for name, content in contents.items():
        files.write_synced(pending / name, content, files.EDITABLE)
    sync_folder(pending)


def settle(project: Project) -> None:
    """Move into place the staged files of a draw that the ledger has, and discard those of one that it has not."""
    homes = {_pending(project, each): draw_folder(project, each) for each in project.entries if isinstance(each, Drawn)}
    for pending in list((project.folder / OUTBOX_FOLDER).glob(f"{_PENDING}*")):
        if pending in homes and not exists(homes[pending]):
            files.move_folder(pending, homes[pending])
        else:
            files.remove_folder(pending)


def _pending(project: Project, draw: Drawn) -> Path:
    return project.folder / OUTBOX_FOLDER / f"{_PENDING}{fingerprint([draw.name, draw.draw])[:16]}"
