"""Keeping the portfolio and each release's live page in step with the project and the day."""

from contextlib import suppress

import msgspec

from caivi_pipeline.common import system
from caivi_pipeline.common.clock import today
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.hashing import sha256_of
from caivi_pipeline.common.system import at_any_length
from caivi_pipeline.common.version import __version__
from caivi_pipeline.portfolio.gather import portfolio_of
from caivi_pipeline.portfolio.page import pages_of
from caivi_pipeline.project.pages import Stamp, Written, hash_of, read_stamp, write_stamp
from caivi_pipeline.project.project import Project
from caivi_pipeline.project.standing import Standings, standings_of
from caivi_pipeline.store.files import locked, replace_file


def refresh_portfolio(project: Project) -> Standings:
    """Write the pages that changed, from the project as it stands, so that a slow writer never replaces newer ones."""
    with locked(project.folder, "portfolio"):
        with suppress(ProfileError):  # the pages say so, and none goes on saying "pass"
            project.rescan()
        standings, before, now = standings_of(project), read_stamp(project).pages, {}
        for path, page in pages_of(portfolio_of(project, standings.by_name.values(), today())).items():
            file = project.scorecards / path
            facts = sha256_of(msgspec.json.encode([page.facts, __version__], enc_hook=repr))
            if before.get(path) != Written(facts, hash_of(file)):
                replace_file(file, page.draw(*page.facts).encode())
            now[path] = Written(facts, hash_of(file))
        for path in before.keys() - now.keys():  # of a release that left before it was ever scored
            system.remove(at_any_length(project.scorecards / path))
        write_stamp(project, Stamp(standings.inputs, now))
    return standings


def refresh_portfolio_or_say_why(project: Project) -> str | None:
    """For a command whose own work is already in the ledger, and must not look as if it had failed."""
    try:
        refresh_portfolio(project)
    except (RefusedError, OSError) as error:
        return f"It is recorded, but the portfolio and the release's page are out of date until the next run: {error}"
    return None
