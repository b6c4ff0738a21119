"""Telling a new report of a sentinel error from a copy of an old one.

Sheets that are numbered from 1 share their IDs, so a second report under one ID may be about another patient.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cache
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import NO_ERRORS, ReleaseName
from caivi_pipeline.common.reviews import OUTPUT_DATE, Finding, findings_in
from caivi_pipeline.profile.vocabulary import ADJUDICATOR, AUTOMATIC
from caivi_pipeline.warehouse.database import Warehouse

_REVIEW = ["output_key", "reviewer", "errors"]


class _Report(NamedTuple):
    """A row that flags a sentinel error. `about` is all else that could tell two reviews apart."""

    drop: int
    path: int
    role: str
    setting: str
    day: dt.date | None
    about: tuple[object, ...]


class Reports:
    """The rows of one release that flag its outputs' sentinel `errors`. One with no grade stands for any grade."""

    def __init__(self, warehouse: Warehouse, name: ReleaseName, errors: Mapping[int, Collection[Finding]]) -> None:
        self._drops, self._rows = warehouse.drops, warehouse.rows(name)
        self._spellings = warehouse.profile.class_spellings
        self._by_output: dict[int, list[_Report]] = defaultdict(list)
        self._compared: dict[tuple[int, int], bool] = {}
        found_in = cache(self._found_in)
        flagged = self._rows.filter(pl.col("output_key").is_in(list(errors)), pl.col("errors") != NO_ERRORS)
        about = [column for column in ("reviewer", "cluster", OUTPUT_DATE) if column in flagged.columns]
        # By the day, since a spreadsheet drops the seconds when it saves.
        days = pl.col("reviewed_at").dt.date()
        in_order = flagged.sort("drop").select("output_key", "errors", "drop", "path", "role", "setting", days, *about)
        for output, verdict, drop, path, role, setting, day, *rest in in_order.iter_rows():
            if not found_in(verdict).isdisjoint(errors[output]):
                self._by_output[output].append(_Report(drop, path, role, setting, day, tuple(rest)))

    def saves_with_news(self, output_key: int) -> list[str]:
        """The hash of each save whose report on an output repeats none from an earlier save."""
        reports = self._by_output[output_key]
        news = {
            self._drops[later.drop].origin.sha256
            for later in reports
            if not any(self._repeats(later, earlier) for earlier in reversed(reports) if earlier.drop < later.drop)
        }
        return sorted(news)

    def _found_in(self, verdict: str) -> set[Finding]:
        errors = findings_in(verdict)
        return {Finding(self._spellings[name], each) for name, grade in errors for each in (grade, None)}

    def _repeats(self, later: _Report, earlier: _Report) -> bool:
        if later.setting != earlier.setting:
            return False
        if later.role != earlier.role and later.role in (ADJUDICATOR, AUTOMATIC):
            return True  # they only agree with what was reported
        if (later.day, later.about) != (earlier.day, earlier.about):
            return False
        return later.day is not None or later.path == earlier.path or self._has_all_of(later.drop, earlier.drop)

    def _has_all_of(self, later: int, earlier: int) -> bool:
        """Whether one drop has every review of another. With no dates, only that shows a sheet under a new name."""
        if (later, earlier) not in self._compared:
            old, new = (self._rows.filter(drop=place).select(_REVIEW).drop_nulls() for place in (earlier, later))
            self._compared[later, earlier] = old.join(new, on=_REVIEW, how="anti").is_empty()
        return self._compared[later, earlier]
