"""Telling a new report of a sentinel error from a copy or a confirmation of an old one.

An ID should name one output in all files, but sheets that are each numbered from 1 break that rule.
"""

import datetime as dt
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

import polars as pl

from caivi_pipeline.common.drops import NO_ERRORS, ReleaseName
from caivi_pipeline.common.reviews import OUTPUT_DATE, Finding, findings_in
from caivi_pipeline.profile.vocabulary import AUTOMATIC
from caivi_pipeline.warehouse.database import Warehouse


class _Report(NamedTuple):
    """A row that flags a sentinel error."""

    drop: int
    reviewer: str
    role: str
    day: dt.date | None  # and no time, since a spreadsheet drops the seconds when it saves
    of_output: Sequence[object]  # its setting, cluster and date


def saves_with_news(
    warehouse: Warehouse, name: ReleaseName, errors: Mapping[int, Collection[Finding]]
) -> dict[int, list[str]]:
    """By output key, the hash of the save that first reported its `errors`, and of each that may be of another output.

    An error with no grade stands for any grade.
    """
    saves = {}
    for output, reports in _reports(warehouse, name, errors).items():
        news = {each.drop for each in reports if _is_news(each, [other for other in reports if other.drop < each.drop])}
        saves[output] = sorted(warehouse.drops[place].origin.sha256 for place in news)
    return saves


def _reports(
    warehouse: Warehouse, name: ReleaseName, errors: Mapping[int, Collection[Finding]]
) -> dict[int, list[_Report]]:
    @cache
    def found_in(verdict: str) -> set[Finding]:
        spellings = warehouse.profile.class_spellings
        return {Finding(spellings[word], each) for word, grade in findings_in(verdict) for each in (grade, None)}

    flagged = warehouse.rows(name).filter(pl.col("output_key").is_in(list(errors)), pl.col("errors") != NO_ERRORS)
    of_output = [column for column in ("setting", "cluster", OUTPUT_DATE) if column in flagged.columns]
    said = ["output_key", "errors", "reviewer", "role", pl.col("reviewed_at").dt.date(), *of_output]
    first_copies = flagged.group_by(said).agg(pl.col("drop").min())  # a sheet may be saved hundreds of times
    reports: dict[int, list[_Report]] = defaultdict(list)
    for output, verdict, reviewer, role, day, *rest, drop in first_copies.iter_rows():
        if not found_in(verdict).isdisjoint(errors[output]):
            reports[output].append(_Report(drop, reviewer, role, day, rest))
    return reports


def _is_news(report: _Report, earlier: Sequence[_Report]) -> bool:
    """A second opinion is not news, but a person seldom reviews one output on two days. A labeller may."""
    alike = [each for each in earlier if not any(map(_differ, each.of_output, report.of_output, strict=True))]
    own = [each for each in alike if (each.reviewer, each.role) == (report.reviewer, report.role)]
    if own and report.role != AUTOMATIC:
        return all(_differ(each.day, report.day) for each in own)
    return not alike


def _differ(one: object, other: object) -> bool:
    return one is not None and other is not None and one != other
