"""Writing a project's results to a file that may leave it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from caivi_pipeline.common.drops import INBOX_FOLDER, OUTBOX_FOLDER, USAGE_FOLDER, ReleaseName
from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.spreadsheets import as_csv
from caivi_pipeline.common.system import exists, reason
from caivi_pipeline.export import table
from caivi_pipeline.export.chai import applied_model_card
from caivi_pipeline.export.details import detail_tables
from caivi_pipeline.export.marts import marts_database
from caivi_pipeline.export.model_card import model_card
from caivi_pipeline.export.pack import evidence_pack, scorecard_files
from caivi_pipeline.export.public import public_standings
from caivi_pipeline.gate.standing import Standing
from caivi_pipeline.profile import PROFILE_FILE
from caivi_pipeline.project.events import EVENTS_FOLDER
from caivi_pipeline.project.project import SCORECARD_JSON, SCORECARD_PAGE, Project
from caivi_pipeline.project.standing import standing_of
from caivi_pipeline.store import files
from caivi_pipeline.store.ledger import STORE_FOLDER
from caivi_pipeline.store.names import SCORECARDS_FOLDER

OF_ONE_RELEASE: dict[str, Callable[[Project, Standing], bytes]] = {
    ".md": lambda _, standing: model_card(standing).encode(),
    ".html": lambda project, standing: scorecard_files(project, standing)[SCORECARD_PAGE],
    ".json": lambda project, standing: scorecard_files(project, standing)[SCORECARD_JSON],
    ".xml": lambda _, standing: applied_model_card(standing),
    ".zip": evidence_pack,
}
OF_MANY_RELEASES: dict[str, Callable[[Project, Sequence[Standing]], bytes]] = {
    ".csv": lambda _, standings: as_csv(table.portfolio_table(standings)),
    ".xlsx": lambda _, standings: table.as_workbook(
        {"portfolio": table.portfolio_table(standings)} | detail_tables(standings)
    ),
    ".parquet": lambda _, standings: table.as_parquet(table.portfolio_table(standings)),
    ".duckdb": marts_database,
}
_PROJECT_FOLDERS = (
    STORE_FOLDER,
    SCORECARDS_FOLDER,
    INBOX_FOLDER,
    USAGE_FOLDER,
    OUTBOX_FOLDER,
    EVENTS_FOLDER,
    files.STATE_FOLDER,
)


def export(
    project: Project, names: Sequence[ReleaseName], path: Path, *, version: int | None = None, public: bool = False
) -> None:
    """Write some releases to `path`, whole or not at all, in the format that its extension names."""
    suffix = path.suffix.lower()
    _check_format(suffix, len(names))
    check_destination(project.folder, path)
    standings = [standing_of(project, name, project.version(name, version).version) for name in names]
    if public:
        standings = public_standings(project, standings)
    if suffix in OF_ONE_RELEASE:
        content = OF_ONE_RELEASE[suffix](project, standings[0])
    else:
        content = OF_MANY_RELEASES[suffix](project, standings)
    write_output(path, content)


def write_output(path: Path, content: bytes) -> None:
    """Write a file that the user named, whole or not at all."""
    try:
        files.replace_file(path, content)
    except OSError as error:  # which names the temporary file
        raise RefusedError(f"{path} cannot be written: {reason(error)}") from None


def _check_format(suffix: str, releases: int) -> None:
    if suffix not in (known := [*OF_MANY_RELEASES, *OF_ONE_RELEASE]):
        raise RefusedError(f"The file's extension chooses the format, and must be one of {', '.join(known)}.")
    if not releases:
        raise RefusedError("No release has a current score, so there is nothing to export. See `caivi status`.")
    if suffix in OF_ONE_RELEASE and releases > 1:
        raise RefusedError(f"A {suffix} file holds one release. Name it: `caivi show` lists them.")


def check_destination(project: Path, path: Path) -> None:
    """Refuse a path among the audits or the record, of this project or of another, however links lead there."""
    own = [folder for name in _PROJECT_FOLDERS if exists(folder := project / name)]
    for folder in {*path.resolve().parents, *(path.parent.resolve() / path.name).parents}:
        of_a_project = folder.name.lower() in _PROJECT_FOLDERS and exists(folder.parent / PROFILE_FILE)
        if of_a_project or (exists(folder) and any(map(folder.samefile, own))):
            raise RefusedError(f"{path} is in {folder}, which holds a project's audits or record. Write it elsewhere.")
