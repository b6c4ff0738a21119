"""A usage log, in any format and layout, as one validated row for each output."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from string import digits

import polars as pl

from caivi_pipeline.common.drops import shown_name
from caivi_pipeline.common.reviews import OUTPUT_DATE
from caivi_pipeline.intake import audit
from caivi_pipeline.intake.dates import parse_time
from caivi_pipeline.intake.faults import Finding
from caivi_pipeline.intake.layout import Column, Layout
from caivi_pipeline.intake.opening import open_table, refusing
from caivi_pipeline.intake.rules import Parsed
from caivi_pipeline.intake.sheet import Sheet, read_sheet
from caivi_pipeline.intake.table import Table, column_letters
from caivi_pipeline.intake.values import is_placeholder, parse_choice, parse_cohort, parse_id, parse_release
from caivi_pipeline.intake.verdict_columns import ERRORS, class_named
from caivi_pipeline.intake.words import NOT_ERRORS, Words, tick_count
from caivi_pipeline.profile import Profile
from caivi_pipeline.profile.vocabulary import GRADES

MOST_RELEASES = 1_000
_CLOCK = r"(?:T|,? (?:at )?)[0-9]{1,2}:[0-9]{2}.*$"
_HOLDS_VERDICTS = "names classes of error, which a usage log ignores. Move the file to the inbox, or list it in ignore"


def read_log(path: Path, profile: Profile, *, name: str) -> pl.DataFrame:
    """A log's tool, release, output_id and setting, and its output_date, cluster and cohorts where it has them.

    The cluster is as typed, and may be a patient's record number. Raises `FileRefusedError`.
    """
    with open_log(path, profile, name=name) as (table, layout):
        return read_outputs(table, layout, profile)


def read_outputs(table: Table, layout: Layout, profile: Profile) -> pl.DataFrame:
    """Read, parse and validate the rows of a log that is open."""
    if not layout.missing(_columns(profile)) and _is_empty(table, layout):  # a day on which nobody used the tool
        return pl.DataFrame(schema=dict.fromkeys(("tool", "release", "output_id", "setting"), pl.String))
    watchers = _watch_for_verdicts(layout, profile)
    sheet = read_sheet(
        _without_clocks(table, layout), layout, _columns(profile), watchers, {"setting": profile.setting_spellings}
    )

    from caivi_pipeline.intake.schema import validate

    rows = validate(_parse(sheet, profile), sheet)
    cohorts = [parse_cohort(sheet, cohort, rows) for cohort in _cohorts(profile) if cohort in sheet.columns]
    if rows.select(pl.col("release").n_unique() * pl.col("tool").n_unique()).item() > MOST_RELEASES:
        _note_too_many_releases(rows, layout)
    layout.faults.raise_if_any()
    return rows.with_columns(pl.col(pl.Datetime).dt.date(), *cohorts)


@contextmanager
def open_log(path: Path, profile: Profile, *, name: str) -> Iterator[tuple[Table, Layout]]:
    """A log whose columns have been matched. Whatever goes wrong while it is open becomes its refusal."""
    with refusing(shown_name(name)) as faults:
        table, layout = open_table(path, _columns(profile), profile.source_for(name), faults)
        layout.take(_columns(profile))
        yield table, layout


def patients_in(cells: pl.Series) -> pl.Series:
    """One spelling of each record number, since their hashes cannot be reconciled later: 007, 7 and 7.0 are one."""
    if not cells.str.contains("^0|[^0-9]").any():
        return cells
    named = cells.set(is_placeholder(cells).fill_null(False), None).str.normalize("NFKC").str.to_lowercase()
    return named.str.replace_all(r"\.0$|[\W_]", "").str.strip_chars_start("0").replace("", None)


def _is_empty(table: Table, layout: Layout) -> bool:
    has_rows = any(batch.height for batch in table.batches([0]))
    layout.faults.raise_if_any()  # a second pass would find them again
    return not has_rows


def _without_clocks(table: Table, layout: Layout) -> Table:
    """Only an output's day is kept. Days repeat and times do not, so dropping the clock early saves much memory."""
    if OUTPUT_DATE not in layout.positions or layout.source.date_format:
        return table
    days = pl.col(str(layout.positions[OUTPUT_DATE])).str.replace(_CLOCK, "")
    return replace(table, batches=lambda positions: (batch.with_columns(days) for batch in table.batches(positions)))


def _cohorts(profile: Profile) -> list[str]:
    return [cohort for cohort in profile.cohorts if all(cohort != column.name for column in audit.COLUMNS)]


def _columns(profile: Profile) -> list[Column]:
    in_audits = {column.name: column for column in audit.COLUMNS}
    return [
        *(in_audits[name] for name in ("tool", "release", "output_id")),
        replace(in_audits["setting"], required=True),
        replace(
            in_audits[OUTPUT_DATE],
            vague="date timestamp created_at created_on",
            last_resort="encounter_date visit_date service_date date_of_service",
        ),
        Column(
            "cluster",
            "cluster_id mrn patient_mrn medical_record_number",
            last_resort="patient_id patient_number",
            kind="id",
        ),
        *map(Column, _cohorts(profile)),
    ]


def _parse(sheet: Sheet, profile: Profile) -> list[Parsed]:
    required = [
        parse_release(sheet, "tool", profile.aliases.tool),
        parse_release(sheet, "release", profile.aliases.release),
        parse_id(sheet, "output_id"),
        parse_choice(sheet, "setting", profile.setting_spellings, remedy=", or add it to [acuity] in the profile"),
    ]
    optional = {OUTPUT_DATE: parse_time, "cluster": parse_id}
    return [
        *(column._replace(required=True) for column in required),
        *(parse(sheet, name) for name, parse in optional.items() if name in sheet.columns),
    ]


def _note_too_many_releases(rows: pl.DataFrame, layout: Layout) -> None:
    if rows.n_unique(["tool", "release"]) > MOST_RELEASES:
        layout.faults.add(Finding(f"a log may have {MOST_RELEASES:,} releases. Is this the column?", column="release"))


def _watch_for_verdicts(layout: Layout, profile: Profile) -> dict[int, Callable[[pl.Series], None]]:
    """An audit that was saved in the wrong folder must not lose its findings without a word."""
    words = Words(profile, layout.source)
    in_any_source = [words, *(Words(profile, source) for source in profile.sources if source.labels)]
    lists = [each for each in layout.free() if layout.keys[each].rstrip(digits) in set.union(*ERRORS.spellings)]
    classes = {each: class_named(layout.header[each], words) for each in layout.free()}
    classes = {each: name for each, name in classes.items() if name and name not in NOT_ERRORS}
    ticks = list(classes) if len(set(classes.values())) > 1 else []  # a log may well have one column called allergy
    for source in profile.sources:  # the site's audits may have headers of their own
        lists += _free_columns(layout, source.columns.get(ERRORS.name, ()))
        ticks += _free_columns(layout, [text for name, text in source.class_columns.items() if name not in NOT_ERRORS])

    def is_finding(position: int, text: str) -> bool:
        read = (word for each in in_any_source for item in each.items(text) for word in each.read(item) or ())
        names_an_error = any(word not in NOT_ERRORS for word in read)
        return names_an_error or (position in ticks and (tick_count(text) == 1 or text.casefold() in GRADES))

    def watch(position: int, cells: pl.Series) -> None:
        finding = Finding(_HOLDS_VERDICTS, column=f"column {column_letters(position)}")
        texts = cells.str.head(200).str.strip_chars().unique().drop_nulls().head(1_000)
        if finding not in layout.faults.first and any(is_finding(position, text) for text in texts):
            layout.faults.add(finding)

    return {position: partial(watch, position) for position in (*lists, *ticks)}


def _free_columns(layout: Layout, headers: Iterable[str]) -> list[int]:
    return [position for header in headers for position in layout.named(header) if position in layout.free()]
