"""A file that the disk cannot answer for is not absent. A link to itself stands in for a failing share."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import caivi_pipeline
from caivi_pipeline.cli.main import main
from caivi_pipeline.store.ledger import entry_path
from tests.project.projects import caivi, update
from tests.support import rows


@pytest.mark.parametrize("target", ["caivi.toml", "share/that/is/down.toml"])
def test_a_profile_out_of_reach_is_not_replaced_by_the_defaults(tmp_path, monkeypatch, target):
    monkeypatch.chdir(tmp_path)
    Path("caivi.toml").symlink_to(target)
    Path("audit.csv").write_text("release,output_id,reviewer,errors\n1.0,a,ana,none\n1.0,b,ana,none\n")
    result = CliRunner().invoke(main, ["score", "audit.csv"], catch_exceptions=False)
    assert (result.exit_code, result.stdout, "caivi.toml" in result.stderr) == (1, "", True)


def test_the_ledger_does_not_end_at_an_entry_out_of_reach(project):
    update(project, first=rows(3))
    following = project.folder / entry_path(project.ledger.head.number + 1)
    following.symlink_to(following)
    with pytest.raises(OSError, match="symbolic links"):
        project.refresh()
    assert following.name in caivi(project, "status", exits=1).stderr


def test_no_source_file_asks_pathlib_whether_a_file_exists():
    sources = Path(caivi_pipeline.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if ".exists()" in path.read_text(encoding="utf-8")] == []
