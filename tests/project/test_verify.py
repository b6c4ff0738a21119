import json
import shutil
from types import SimpleNamespace
from unittest.mock import Mock

import msgspec
import numpy as np
import pytest

from caivi_pipeline.project import loading
from caivi_pipeline.project import verify as verifying
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.withdraw import withdraw
from caivi_pipeline.scorecard import scoring
from caivi_pipeline.stats import draws
from tests.project.projects import caivi, new_project, overwrite, score, set_profile, update
from tests.support import row, rows

VERSION = "scorecards/scribe/1.0/v0001"


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = new_project(tmp_path_factory.mktemp("original"))
    update(project, first=rows(30, {"dose": 2}), wrong=[row("n9", "allergy")])
    withdraw(project, "wrong.csv", "a test")
    set_profile(project, "vigilance = 0.5")
    update(project)
    return project


@pytest.fixture
def restored(original, tmp_path):
    for top in ("store", "scorecards"):
        shutil.copytree(original.folder / top, tmp_path / top)
    return Project(tmp_path)


def test_each_version_is_recomputed_from_the_store_alone(restored):
    result = json.loads(caivi(restored, "verify", "--json").stdout)
    assert (result["entries"], result["files"], result["recomputed"], result["faults"]) == (6, 7, 2, [])
    assert sorted(path.name for path in restored.folder.iterdir()) == ["scorecards", "store"]


@pytest.mark.parametrize(
    "path",
    [
        f"{VERSION}/scorecard.json",
        f"{VERSION}/scorecard.html",
        "store/reviews/00000002/part-0001.parquet",
        "store/ledger/00000003.json",
        "store/ledger/00000005.json",
    ],
)
def test_an_altered_or_lost_file_is_named(restored, path):
    overwrite(restored.folder / path, (restored.folder / path).read_bytes()[:-9])
    assert f"{path} was altered" in caivi(restored, "verify", exits=1).stderr
    (restored.folder / path).unlink()
    assert f"{path} is missing" in caivi(restored, "verify", exits=1).stderr


def test_an_altered_scorecard_is_neither_shown_nor_signed(restored):
    path = restored.folder / VERSION / "scorecard.json"
    overwrite(path, path.read_bytes().replace(b'"outputs": 31', b'"outputs": 310'))
    assert "altered" in caivi(restored, "show", "1.0", "--version", 1, exits=1).stderr
    signing = ("sign", "1.0", "--version", 1, "--by", "Chair", "--decision", "approved")
    assert "altered" in caivi(restored, *signing, exits=1).stderr


@pytest.mark.parametrize(("factor", "faults"), [(1 + 1e-7, 0), (0.99, 1)])
def test_a_figure_that_the_reviews_do_not_give_is_found_though_every_hash_holds(project, factor, faults):
    def skewed(project, inputs):
        scored = score(project, inputs)
        cri = msgspec.structs.replace(scored["card"].cri, high=scored["card"].cri.high * factor)
        return scored | {"card": msgspec.structs.replace(scored["card"], cri=cri)}

    update(project, skewed, first=rows(30, {"dose": 2}))
    assert ["cri.high differs" in fault for fault in verifying.verify(project).faults] == [True] * faults


def test_new_wording_and_a_new_caivi_are_not_tampering(restored, monkeypatch):
    monkeypatch.setattr(scoring, "__version__", "99")
    monkeypatch.setattr(scoring, "warnings", lambda *_, **__: ["Other words."])
    result = verifying.verify(restored)
    assert (result.recomputed, result.faults) == (2, [])


def test_versions_from_another_method_are_checked_by_hash(restored, monkeypatch):
    monkeypatch.setattr(verifying, "METHOD_VERSION", "99")
    said = caivi(restored, "verify").stdout
    assert ("2 versions by hash alone" in said, "Recomputed" in said) == (True, False)


def test_versions_from_another_numpy_are_checked_by_hash_only_if_it_draws_other_numbers(restored, monkeypatch):
    monkeypatch.setattr(np, "__version__", "99")
    assert "Recomputed 2 versions" in caivi(restored, "verify").stdout
    monkeypatch.setattr(draws, "_SEED", 1)
    monkeypatch.setattr(draws, "_gamma_of_bit", draws._gamma_of_bit.__wrapped__)
    assert "2 versions by hash alone" in caivi(restored, "verify").stdout


def test_another_processors_sums_are_not_tampering(project, monkeypatch):
    found = {"dose": 9, "omission": 9, "allergy": 3}
    update(project, one=rows(24, found), two=rows(24, {"negation": 12}, reviewer="pharmacist-1", role="pharmacist"))
    generator, split = np.random.default_rng(1), np.split

    def noisy_split(sums, *arguments):
        noise = 1 + 1e-5 * generator.choice([-1, 1], (len(sums), 1))
        return split((sums * noise).astype(np.float32), *arguments)

    monkeypatch.setattr(draws, "np", SimpleNamespace(**vars(np) | {"split": noisy_split, "random": np.random}))
    for _ in range(3):
        assert verifying.verify(project).faults == []
    monkeypatch.setattr(verifying, "_TOLERANCE", 1e-9)
    assert verifying.verify(project).faults


def test_versions_that_share_a_drop_read_it_once(project, monkeypatch):
    update(project, both=rows(3) + rows(4, {"dose": 1}, release="2.0"))
    for n in range(3):
        update(project, **{f"day-{n}": rows(2, prefix=f"{n}-")})
    monkeypatch.setattr(loading, "load_drop", load_drop := Mock(wraps=loading.load_drop))
    result = verifying.verify(project)
    assert (result.recomputed, result.faults, load_drop.call_count) == (5, [], 5)


def test_a_version_stores_only_its_latest_drops_and_shows_them_all(project):
    update(project, **{f"day-{n:02}": rows(1, prefix=f"{n}-") for n in range(53)})
    update(project, late=rows(1, prefix="late-"))
    stored = json.loads((project.folder / "scorecards/scribe/1.0/v0001/scorecard.json").read_bytes())
    shown = json.loads(caivi(project, "show", "1.0", "--version", 1, "--json").stdout)
    assert (stored["earlier_drops"], stored["drops"]) == (3, shown["drops"][3:])
    assert [each["name"] for each in shown["drops"]] == [f"day-{n:02}.csv" for n in range(53)]
    assert verifying.verify(project).faults == []
