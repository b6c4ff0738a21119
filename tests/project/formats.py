"""The stored formats' fixtures: small synthetic projects with every kind of ledger entry.

`python -m tests.project.formats` writes the current format's. Run it only until that format is released. After that the
archive is what users have on their disks, and must never change.
"""

import datetime as dt
import os
import tarfile
import tempfile
from pathlib import Path

from caivi_pipeline.audit.draw import Request, draw
from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.project.holds import holds_of, resolve
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.sign import sign
from caivi_pipeline.project.withdraw import withdraw
from caivi_pipeline.store.entries import FORMAT, Alerted, Noticed, Overdue
from tests.audit.sites import answered, read
from tests.project.projects import RELEASE, logged, new_project, save_log, set_profile, update
from tests.support import row, rows

CANDIDATE, LOGGED = ReleaseName("scribe", "2.0 RC"), ReleaseName("scribe", "3.0")
DUE = dt.date(2026, 4, 15)
PROFILE = """cohorts = ["site"]

[composites.style]
clarity = { rating = "clarity", scale = [1, 5] }
"""
LATER_PROFILE = f"""vigilance = 0.5
roles = ["resident"]
{PROFILE}
[use.scribe]
outpatient = 900

[aliases]
release = {{ "v2.0 RC" = "2.0 RC" }}

[reviewers]
physician-1 = {{ role = "physician", aliases = ["p1"] }}
pharmacist-1 = {{ role = "pharmacist" }}
"""


def archive_of(number):
    return Path(__file__).with_name(f"format_{number}.tar.gz")


def unpacked(number, folder):
    with tarfile.open(archive_of(number)) as archive:
        archive.extractall(folder, filter="data")
    return Project(folder)


def build(folder):
    project = new_project(folder, PROFILE)
    details = {"reviewed_at": "2026-03-01", "site": "north", "rating_clarity": 4}
    physician = rows(40, {"dose": 2, "omission;formatting": 1}, reviewer="physician-1", **details)
    pharmacist = rows(20, {"dose": 1}, reviewer="pharmacist-1", role="pharmacist", **details)
    clustered = [row(f"note-{n}", release="2.0 RC", cluster=f"encounter-{n // 3}") for n in range(9)]
    update(project, first=physician + pharmacist + clustered)
    update(project, reordered=pharmacist[::-1])
    update(project, wrong=[row("other-1", "allergy")])
    (refusal,) = update(project, bad=[row("other-2", "alergy")]).refused
    with project.ledger.writing():
        project.ledger.append(Alerted(about=refusal.number))
    for name in ("wrong.csv", "bad.csv"):
        withdraw(project, name, "another tool's audit")
    set_profile(project, LATER_PROFILE)
    update(project)
    sign(project, RELEASE, 3, by="Committee chair", decision="conditional", note="Outpatients only")

    graded = row("note-9", "dose (critical)", release="v2.0 RC", reviewer="p1", role="", output_date="2026-03-05")
    update(project, graded=[graded])
    (hold,) = holds_of(project, CANDIDATE)
    resolve(project, [hold.id], by="Safety officer", note="Units are now spelt out", owner="Informatics lead", due=DUE)
    save_log(project, "log.csv", logged(30, release="3.0", output_date="2026-04-01", mrn="0001"))
    update(project)
    packets = draw(project, LOGGED, Request(10, double=0, due=DUE, packet_format="csv", seed="dice")).packets
    update(project, returned=answered(read(packets["physician-1"]), reviewed_at="2026-04-02"))
    save_log(project, "later.csv", logged(3, "later-", release="3.0", output_date="2026-04-03", mrn="0002"))
    update(project)
    with project.ledger.writing():
        project.ledger.append(Overdue(**LOGGED._asdict(), due=DUE, outputs=5))
        project.ledger.append(Noticed(**CANDIDATE._asdict(), holds=("0" * 12,)))


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False)


if __name__ == "__main__":
    os.environ["LOGNAME"] = "analyst"
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive_of(FORMAT), "w:gz") as archive:
        build(Path(folder))
        for name in ("caivi.toml", "inbox", "usage", "store", "scorecards"):
            archive.add(Path(folder, name), name, filter=anonymous)
