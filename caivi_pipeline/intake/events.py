"""A file of safety events, in any format and layout, as one validated row for each error or error-free output."""

import re
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import polars as pl

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.common.names import name_key
from caivi_pipeline.intake import audit
from caivi_pipeline.intake.dates import parse_time
from caivi_pipeline.intake.faults import Faults, FileRefusedError, Finding, UnreadableError, quoted
from caivi_pipeline.intake.grades import merp_category
from caivi_pipeline.intake.layout import Column, Layout
from caivi_pipeline.intake.opening import open_table, refusing
from caivi_pipeline.intake.rules import BLANK, UNREADABLE, Parsed, Rule
from caivi_pipeline.intake.sheet import Sheet, read_sheet
from caivi_pipeline.intake.table import Table
from caivi_pipeline.intake.values import parse_choice, parse_id, parse_name, parse_tick
from caivi_pipeline.intake.words import Labels, tick_count
from caivi_pipeline.profile import Profile, Source
from caivi_pipeline.profile.model import name_matches
from caivi_pipeline.profile.vocabulary import NO_ERRORS, VERDICT_SPELLINGS, by_spelling

# What became of an error, worst first. An error-free output is CAUGHT if it was stopped all the same, else UNHARMED.
HARMED, UNHARMED, UNKNOWN, CAUGHT = OUTCOMES = ("harmed", "unharmed", "unknown", "caught")
OUTCOME = pl.Enum(OUTCOMES)

_MERP_HARM = list("EFGHI")
_NOT_KNOWN = ("unknown", "not_known", "pending", "n_a", "na", "not_applicable")
_NOT_KNOWN_CODE = 2
_OUTCOME_COLUMNS = {"intercepted", "harmed", "merp"}
_ONLY_IN_AUDITS = {"errors", "release", "tool", "reviewer", "role", "reviewed_at", "cluster", "sample"}
_NO_OUTCOME = (
    "there is no such column, nor a merp column. Name one with columns in a [[source]]. "
    'If the file lists only errors that were caught, say so there with constants = { intercepted = "yes" }'
)


def read_events(file: object, profile: Profile, *, name: str, to_match: bool = False) -> pl.DataFrame:
    """Read a `Path` or a data frame. With `to_match` it needs output IDs, and may leave settings to the audit.

    The columns are class, setting, outcome, site, date, output_id, tool, release and `merp_a`, which marks a row that
    named a class but whose category says that there was no error. Raises `RefusedError`.
    """
    source = _source_for(name, profile)
    try:
        with refusing(name) as faults:
            return _read(file, profile, source or Source(), faults, _columns(to_match))
    except UnreadableError:
        raise
    except FileRefusedError as refusal:
        if source is None and not any(name_matches(name, each.match) for each in profile.sources):
            raise
        how = f"through the [[source]] {quoted(source.match)}" if source else "without the [[source]] for audits"
        note = f"\nIt was read {how}. Events can have a [[source]] of their own, matching their file's name."
        raise RefusedError(f"{refusal}{note}", detail=refusal.detail + note) from None


def has_outcome_column(path: Path, profile: Profile, *, name: str) -> bool:
    """Whether a file says what became of each error, as no audit does. An audit's `harm` may be a grade."""
    columns = [replace(column, vague="") for column in _columns(to_match=False)]
    with suppress(FileRefusedError), refusing(name) as faults:
        _, layout = _open(path, _source_for(name, profile) or Source(), faults, columns)
        return not _OUTCOME_COLUMNS.isdisjoint(layout.positions)
    return False


def _source_for(name: str, profile: Profile) -> Source | None:
    """A block for audits is passed over, and one that matches everything gives way to one that was meant for events."""
    usable = [each for each in profile.sources if name_matches(name, each.match) and not _is_for_audits(each)]
    return min(usable, key=lambda each: (not _is_for_events(each), each.match == "*"), default=None)


def _named_by(source: Source) -> set[str]:
    in_query = set(re.findall(r"\w+", (source.sql or "").lower())) & {*_OUTCOME_COLUMNS, "errors"}
    return {*source.columns, *source.constants, *in_query}


def _is_for_events(source: Source) -> bool:
    return not _named_by(source).isdisjoint({"class", *_OUTCOME_COLUMNS})


def _is_for_audits(source: Source) -> bool:
    gives_verdicts = bool(source.class_columns or source.blank)
    return not _is_for_events(source) and (gives_verdicts or not _named_by(source).isdisjoint(_ONLY_IN_AUDITS))


def _columns(to_match: bool) -> list[Column]:
    as_in_audits = {column.name: column for column in audit.COLUMNS}
    # A log's bare `id` or `version` is its own, and not the output's.
    shared = {name: replace(column, vague="", last_resort="") for name, column in as_in_audits.items()}
    return [
        Column("class", "error_class error_type error_category type_of_error", vague="error errors", required=True),
        replace(shared["setting"], required=not to_match),
        Column("intercepted", "caught was_intercepted was_caught"),
        Column("harmed", "patient_harmed caused_harm", vague="harm"),
        Column("merp", "ncc_merp merp_category ncc_merp_category merp_index ncc_merp_index"),
        Column("site", "site_name site_id", vague="hospital facility"),
        Column("date", "event_date date_of_event occurred_at occurred_on", kind="time"),
        replace(shared["output_id"], required=to_match),
        Column("tool", "tool_name ai_tool"),  # a pharmacy log's `product` is a drug
        replace(shared["release"], required=False),
        Column("count", "event_count error_count number_of_events number_of_errors", vague="n events"),
    ]


def _open(file: object, source: Source, faults: Faults, columns: list[Column]) -> tuple[Table, Layout]:
    table, layout = open_table(file, columns, source, faults)
    layout.take(columns)
    return table, layout


def _read(file: object, profile: Profile, source: Source, faults: Faults, columns: list[Column]) -> pl.DataFrame:
    table, layout = _open(file, source, faults, columns)
    if _OUTCOME_COLUMNS.isdisjoint({*layout.positions, *source.constants}):
        faults.add(Finding(_NO_OUTCOME, column="intercepted", advice=layout.listing()))
    sheet = read_sheet(table, layout, columns)
    parsed = [*_parse_outcome(sheet), *_parse_the_rest(sheet, profile)]

    from caivi_pipeline.intake.schema import validate

    no_error = (pl.col("merp") == "A").fill_null(False)
    return validate(parsed, sheet).select(
        pl.when(no_error).then(pl.lit(NO_ERRORS, pl.Categorical)).otherwise("class").alias("class"),
        "setting",
        _outcome().alias("outcome"),
        "site",
        pl.col("date").dt.date(),
        "output_id",
        "tool",
        "release",
        merp_a=no_error & (pl.col("class") != NO_ERRORS).fill_null(False),
    )


def _outcome() -> pl.Expr:
    merp = pl.col("merp")
    return (
        pl.when((pl.col("intercepted") == 1) | (merp == "B"))
        .then(pl.lit(CAUGHT, OUTCOME))
        .when((pl.col("harmed") == 1) | merp.is_in(_MERP_HARM))
        .then(pl.lit(HARMED, OUTCOME))
        .when((pl.col("harmed") == 0) | merp.is_not_null() | (pl.col("class") == NO_ERRORS))
        .then(pl.lit(UNHARMED, OUTCOME))
        .otherwise(pl.lit(UNKNOWN, OUTCOME))
    )


def _parse_outcome(sheet: Sheet) -> list[Parsed]:
    merp, intercepted, harmed = pl.col("merp"), pl.col("intercepted"), pl.col("harmed")
    is_error, is_category = pl.col("class") != NO_ERRORS, merp != UNREADABLE
    said = merp.is_not_null() | intercepted.is_not_null() | (harmed == 1).fill_null(False)
    is_said = Rule(said, f"{BLANK}, so nothing says whether the error was caught")
    against_merp = "contradicts the row's MERP category"
    columns = {
        "merp": _parse_merp(sheet).also(
            Rule(is_error | ~is_category | merp.is_in(["A", "B"]), f"is that of an error, but the class is {NO_ERRORS}")
        ),
        "intercepted": parse_tick(sheet, "intercepted").also(
            Rule(~is_category | (merp == "A") | (intercepted != (merp != "B")) | merp.is_null(), against_merp)
        ),
        "harmed": _parse_harmed(sheet).also(
            Rule(~is_category | (harmed != ~merp.is_in(_MERP_HARM)), against_merp),
            Rule((harmed != 1) | (intercepted != 1), "says harmed, but the error was intercepted"),
            Rule((harmed != 1) | is_error, f"says harmed, but the class is {NO_ERRORS}"),
            Rule(
                harmed.is_not_null() | merp.is_not_null() | (intercepted != 0) | ~is_error,
                f"{BLANK} for an error that reached the patient. Write yes, no or unknown",
            ),
        ),
    }
    blamed = "merp" if "merp" in sheet.columns and "intercepted" not in sheet.columns else "intercepted"
    return list((columns | {blamed: columns[blamed].also(is_said)}).values())


def _parse_merp(sheet: Sheet) -> Parsed:
    labels = Labels(sheet.layout.source.labels)

    def parse(text: str) -> str:
        return merp_category(labels.get(text) or "") or merp_category(text) or UNREADABLE

    values = sheet["merp"].map(parse, pl.Categorical()).alias("merp")
    return Parsed(values, (Rule(pl.col("merp") != UNREADABLE, "is not an NCC MERP category, A to I"),))


def _parse_harmed(sheet: Sheet) -> Parsed:
    labels, ticks = Labels(sheet.layout.source.labels), parse_tick(sheet, "harmed").values
    not_known = sheet["harmed"].map(lambda text: name_key(labels.get(text) or text) in _NOT_KNOWN, pl.Boolean(), False)
    return Parsed(ticks.set(not_known, _NOT_KNOWN_CODE), (Rule(pl.col("harmed") >= 0, "is not yes, no or unknown"),))


def _parse_the_rest(sheet: Sheet, profile: Profile) -> list[Parsed]:
    classes = profile.class_spellings | by_spelling({NO_ERRORS: VERDICT_SPELLINGS[NO_ERRORS]})
    more_classes = ", with one error to a row, or map it with labels in a [[source]]"
    has_class = Rule(pl.col("class").is_not_null() | (pl.col("merp") == "A").fill_null(False), BLANK)
    needs_acuity = (
        _outcome().is_in([HARMED, UNHARMED]) & (pl.col("class") != NO_ERRORS) & pl.col("merp").ne_missing("A")
    )
    has_setting = Rule(
        pl.col("setting").is_not_null() | ~needs_acuity, f"{BLANK} for an error that reached the patient"
    )
    is_one = sheet["count"].map(lambda text: tick_count(text) == 1, pl.Boolean()).alias("count")
    one_each = Rule(pl.col("count"), "is not 1. Give each error its own row, or list the column in ignore")
    more_settings = ", or add it to [acuity] in the profile"
    return [
        parse_choice(sheet, "class", classes, remedy=more_classes).also(has_class),
        parse_choice(sheet, "setting", profile.setting_spellings, remedy=more_settings).also(has_setting),
        parse_name(sheet, "site", any_case=True),
        parse_time(sheet, "date"),
        parse_id(sheet, "output_id"),
        parse_name(sheet, "tool"),
        parse_name(sheet, "release"),
        Parsed(is_one, (one_each,)),
    ]
