"""A project's folder: its profile, ledger, scorecards and inbox. Light to import."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Self

import msgspec

from caivi_pipeline.common.drops import INBOX_FOLDER, USAGE_FOLDER, ReleaseName
from caivi_pipeline.common.errors import ProfileError, RefusedError
from caivi_pipeline.common.names import suggestion
from caivi_pipeline.common.system import exists, make_private
from caivi_pipeline.profile import PROFILE_FILE, Profile, load_profile
from caivi_pipeline.profile.fit import check_fit
from caivi_pipeline.profile.people import Aliases
from caivi_pipeline.project.inbox import scan_drops
from caivi_pipeline.project.survey import Survey, Surveyor
from caivi_pipeline.scorecard.types import Scorecard
from caivi_pipeline.store import files
from caivi_pipeline.store.entries import AnyEntry, Drawn, Logged, Published, Scored, Signed, Taken
from caivi_pipeline.store.history import History, StoredRelease
from caivi_pipeline.store.ledger import HEAD_FILE, LEDGER_FOLDER, STORE_FOLDER, Ledger
from caivi_pipeline.store.names import PORTFOLIO_FILE, SCORECARDS_FOLDER, version_folder

SCORECARD_JSON = "scorecard.json"
SCORECARD_PAGE = "scorecard.html"


def version_path(name: ReleaseName, version: int, file: str = SCORECARD_JSON) -> str:
    """The path in the project of one of a version's files."""
    return f"{SCORECARDS_FOLDER}/{version_folder(name, version)}/{file}"


class Project:
    """A view of a project. Each part is read when first needed, and kept until `refresh` or `rescan`."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder).absolute()
        if not any(exists(self.folder / part) for part in (PROFILE_FILE, LEDGER_FOLDER, HEAD_FILE)):
            raise RefusedError(
                f"{self.folder} is not a project: it has no {PROFILE_FILE}. "
                "Make one with `caivi init`, or name one with --project."
            )
        self.inbox = self.folder / INBOX_FOLDER
        self.usage = self.folder / USAGE_FOLDER
        self.scorecards = self.folder / SCORECARDS_FOLDER
        self.portfolio = self.scorecards / PORTFOLIO_FILE
        self.state = self.folder / files.STATE_FOLDER
        self._profile: Profile | None = None
        self._survey: Survey | None = None
        self._current: tuple[object, tuple[ReleaseName, ...]] | None = None

    @classmethod
    def create(cls, folder: str | Path) -> Self:
        """Make a project, with a profile that spells out the defaults. Refuses to replace a profile."""
        from caivi_pipeline.profile.starter import starter_profile

        path = Path(folder, PROFILE_FILE).absolute()
        files.make_folder(path.parent)
        if not any(path.parent.iterdir()):  # a folder with other things in it is not ours to close
            make_private(path.parent)
        try:
            files.create_file(path, starter_profile().encode(), files.EDITABLE)
        except FileExistsError:
            raise RefusedError(f"{path.parent} already has a {PROFILE_FILE}. Nothing was changed.") from None
        project = cls(folder)
        project.make_folders()
        files.make_folder(project.usage)
        return project

    def make_folders(self) -> None:
        """Create the folders that are missing. A lost inbox may have held a finding, so it is not replaced."""
        if not exists(self.folder / LEDGER_FOLDER):
            files.make_folder(self.inbox)
        for folder in (self.folder / STORE_FOLDER, self.scorecards):
            files.make_folder(folder)

    @property
    def profile(self) -> Profile:
        """The profile in force. Raises `ProfileError` if it is broken."""
        if self._profile is None:
            self._profile = load_profile(self.folder / PROFILE_FILE)
        return self._profile

    def check_profile_fits(self) -> None:
        """Raise `ProfileError` if reviews that still count use a class or a setting that the profile lacks."""
        readings = [drop.readings[-1] for drop in self.history.drops.values() if not drop.withdrawal]
        classes = {name for reading in readings for name in reading.classes}
        check_fit(self.profile, classes, {name for reading in readings for name in reading.settings})

    @cached_property
    def ledger(self) -> Ledger:
        """The ledger. Raises `StoreError` if its chain is broken."""
        return Ledger(self.folder)

    @property
    def history(self) -> History:
        """What the ledger adds up to."""
        return self.ledger.history

    @property
    def entries(self) -> Sequence[AnyEntry]:
        """The ledger's entries, oldest first."""
        return self.history.entries

    @property
    def survey(self) -> Survey:
        """The inbox's waiting and refused files."""
        return self._survey or self.rescan()

    def refresh(self) -> None:
        """Catch up with the ledger and the profile."""
        self._profile = None
        self.ledger.refresh()

    def rescan(self, *, quiet_seconds: float = 0) -> Survey:
        """Catch up with the inbox too, leaving alone any file that changed in the last `quiet_seconds`."""
        self._survey = None
        self.refresh()
        inbox = scan_drops(self.folder, quiet_seconds=quiet_seconds)
        self._survey = Surveyor(inbox, self.history, self.profile).survey()
        return self._survey

    @property
    def aliases(self) -> Aliases:
        """The profile's, or none while it is broken, so that what is stored can still be shown."""
        try:
            return self.profile.aliases
        except ProfileError:
            return Aliases()

    def spellings(self, name: ReleaseName) -> list[ReleaseName]:
        """A release's name, and then the other names in the store that stand for it."""
        aliases = self.aliases
        others = self.history.releases if aliases.tool or aliases.release else ()
        return [name, *sorted(other for other in others if other != name and aliases.meant(other) == name)]

    def readings(self, name: ReleaseName) -> list[Taken]:
        """The readings that count for a release now, in order."""
        return self.history.readings(self.spellings(name))

    def log(self, name: ReleaseName) -> list[Logged]:
        """The exports of a release's usage log that count now, in order."""
        return self.history.log(self.spellings(name))

    def draws(self, name: ReleaseName) -> list[Drawn]:
        """A release's draws, oldest first."""
        return self.history.draws(self.spellings(name))

    def releases(self, tool: str | None = None) -> list[ReleaseName]:
        """The releases, of one tool or of all, that have a version, reviews or a usage log. In natural order."""
        meant = set(map(self.aliases.meant, self.history.releases))
        names = [name for name in meant if self.versions(name) or self.has_reviews(name) or self.log(name)]
        if tool is not None:
            tool = self.aliases.tool.get(tool, tool)
            if tool not in (tools := {name.tool for name in names}):
                raise RefusedError(f"There is no tool {tool}{suggestion(tool, tools)}. `caivi show` lists them.")
            names = [name for name in names if name.tool == tool]
        return sorted(names, key=ReleaseName.order)

    def current_releases(self) -> tuple[ReleaseName, ...]:
        """The releases that have reviews to score."""
        return tuple(filter(self.has_reviews, self.releases_in_use()))

    def releases_in_use(self) -> tuple[ReleaseName, ...]:
        """The releases that have reviews or a usage log. Kept, since each release's standing asks."""
        state = self.ledger.head, self.aliases
        if self._current is None or self._current[0] != state:
            self._current = state, tuple(name for name in self.releases() if self.has_reviews(name) or self.log(name))
        return self._current[1]

    def has_reviews(self, name: ReleaseName) -> bool:
        """Whether any drop still counts for a release."""
        return bool(self.readings(name))

    def find(self, release: str, tool: str | None = None) -> ReleaseName:
        """The release that a person means. Raises `RefusedError` if there is none, or more than one."""
        names = self.releases(tool)
        if not names:
            raise RefusedError(f"Nothing has been scored yet. Put audit files in {self.inbox} and run `caivi run`.")
        found = [name for name in names if name.release == self.aliases.release.get(release, release)]
        if not found:
            hint = suggestion(release, (name.release for name in names))
            raise RefusedError(f"There is no release {release}{hint}. `caivi show` lists them.")
        if len(found) > 1:
            sharing = ", ".join(name.tool for name in found)
            raise RefusedError(f"Several tools have a release {release}: {sharing}. Choose one with --tool.")
        return found[0]

    def versions(self, name: ReleaseName) -> Sequence[Published]:
        """The ledger's entry for each version of a release, oldest first."""
        return self._stored(name).versions

    def version(self, name: ReleaseName, version: int | None = None) -> Published:
        """The entry of one version, by default the current one. Raises `RefusedError` if there is none."""
        versions = self.versions(name)
        if not versions and not self.has_reviews(name):
            raise RefusedError(f"{name.release} has a usage log and no review yet. `caivi draw` hands out a sample.")
        if not versions:
            raise RefusedError(f"{name.release} has not been scored yet. Run `caivi run`.")
        if version is None and not self.has_reviews(name):
            raise RefusedError(
                f"{name.release} has no current score, since none of its reviews counts any more. "
                f"`caivi show` with --version {len(versions)} gives its last scorecard."
            )
        if version is not None and not 1 <= version <= len(versions):
            raise RefusedError(f"{name.release} has no version {version}. Its latest is {len(versions)}.")
        return versions[-1 if version is None else version - 1]

    def version_file(self, name: ReleaseName, version: int | None = None, file: str = SCORECARD_JSON) -> bytes:
        """The bytes of a version's JSON or page, checked against the ledger."""
        entry = self.version(name, version)
        path = version_path(name, entry.version, file)
        return files.read_checked(self.folder, path, entry.files[path])

    def scorecard(self, name: ReleaseName, version: int | None = None) -> Scorecard:
        """One version of a scorecard, by default the current one, with all its drops."""
        card = msgspec.json.decode(self.version_file(name, version), type=Scorecard)
        if not card.earlier_drops:
            return card
        entry = self.version(name, version)
        drops = [reading.origin for reading in self.history.readings([name, *entry.joined], entry.number)]
        return msgspec.structs.replace(card, drops=drops, earlier_drops=0)

    def current_scorecards(self, tool: str | None = None) -> list[Scorecard]:
        """The latest scorecard of each release that has a current score."""
        return [self.scorecard(name) for name in self.releases(tool) if self.versions(name) and self.has_reviews(name)]

    def signoffs(self, name: ReleaseName) -> list[Signed]:
        """The decisions on any version of a release, under any of its names, oldest first."""
        signoffs = [signed for spelling in self.spellings(name) for signed in self._stored(spelling).signoffs]
        return sorted(signoffs, key=lambda signed: signed.number)

    def last_scored(self, name: ReleaseName) -> Scored | None:
        """The entry of the last time that a release was scored."""
        return self._stored(name).last_scored

    def _stored(self, name: ReleaseName) -> StoredRelease:
        return self.history.releases.get(name) or StoredRelease()
