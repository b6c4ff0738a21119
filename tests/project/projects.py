"""Projects for the tests, driven by the pipeline's plain functions."""

import sys

from click.testing import CliRunner

from caivi_pipeline.cli.main import main
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.publish import publish
from caivi_pipeline.project.scoring import Pinned
from caivi_pipeline.project.staleness import stale_releases
from caivi_pipeline.project.take_in import take_in
from caivi_pipeline.scorecard.scoring import Scoring
from tests.support import write_csv

CAIVI = [sys.executable, "-c", "from caivi_pipeline.cli.main import program; program()"]
RELEASE = ReleaseName("scribe", "1.0")


def new_project(folder, profile=""):
    folder.mkdir(exist_ok=True)
    (folder / "caivi.toml").write_text(profile)
    (folder / "inbox").mkdir(exist_ok=True)
    return Project(folder)


def set_profile(project, text):
    (project.folder / "caivi.toml").write_text(text)
    project.refresh()


def save(project, name, reviews):
    return write_csv(project.inbox / name, reviews)


def save_log(project, name, outputs):
    return write_csv(project.usage / name, outputs)


def logged(total, prefix="note-", **cells):
    """Rows of a usage log, with the IDs that `rows` gives."""
    usual = {"tool": "scribe", "release": "1.0", "setting": "outpatient"}
    return [usual | {"output_id": f"{prefix}{n}"} | cells for n in range(total)]


def score(project, inputs):
    """Score a release. Returns what `publish` takes after the project."""
    pinned = Pinned(project, [inputs])
    with pinned.warehouse:
        scoring = Scoring(pinned.warehouse, inputs.name)
        return {
            "inputs": inputs,
            "card": scoring.scorecard,
            "raised": scoring.holds,
            "roster": pinned.roster(inputs.name),
        }


def update(project, scorer=score, **files):
    """Save each keyword's reviews as inbox/<keyword>.csv, take in the inbox, and score what is stale."""
    for name, reviews in files.items():
        save(project, f"{name}.csv", reviews)
    intake = take_in(project)
    project.check_profile_fits()
    for inputs in stale_releases(project):
        publish(project, **scorer(project, inputs))
    return intake


def overwrite(path, content):
    path.unlink()
    path.write_bytes(content)


def caivi(project, *arguments, exits=0):
    if "run" in arguments:
        import great_expectations  # noqa: F401  # once here, and not in a second process for each run
    result = CliRunner().invoke(main, [*map(str, arguments), "--project", str(project.folder)], catch_exceptions=False)
    assert result.exit_code == exits, result.output
    return result
