"""An ID names one output: which column is the ID, and the signs that it is the wrong one."""

import polars as pl

from caivi_pipeline.common.ids import reads_as_prose
from caivi_pipeline.intake import redcap
from caivi_pipeline.intake.cells import tidy
from caivi_pipeline.intake.faults import Finding, quoted
from caivi_pipeline.intake.headers import header_words
from caivi_pipeline.intake.layout import Column, Layout
from caivi_pipeline.intake.opening import first_rows
from caivi_pipeline.intake.origin import Origin
from caivi_pipeline.intake.sheet import FILE, Sheet
from caivi_pipeline.intake.table import ROW, Table
from caivi_pipeline.intake.values import is_placeholder
from caivi_pipeline.intake.verdict_columns import ABOUT_ERRORS
from caivi_pipeline.profile.vocabulary import NO_ERRORS

OUTPUT_ID = Column(
    "output_id",
    "note_id note_no note_number output_no output_number response_id summary_id answer_id",
    vague="id record_id item_id case_id task_id sample_id document_id doc_id",
    last_resort="label_studio_id _input_hash",
    required=True,
    kind="id",
)

_ID_WORDS = set(
    "id uid uuid identifier ref reference case note output summary document item encounter accession".split()
)
_OF_SOMETHING_ELSE = set(
    "patient mrn user clinician provider staff site hospital project annotation annotator reviewer rater session view "
    "model prompt type date time length count score quality".split()
)
_BARE_NUMBERS = ("id", "recordid")
_CODE = r"^(\S+ ){0,2}\S*\d\S*$"
_LETTERS_THEN_DIGITS = r"^\pL+[-_ ]?\d[\w-]*$"
_SUMMARY = r"(?i)^(?:(?:grand |sub-? ?)?totals?(?: errors| count| notes| outputs)?|sum|count|average|mean|overall):?$"
_LONGEST_NON_ID = 20  # bytes of a summary or a placeholder
_FOOTER_ROWS = 10
_REVIEW = (FILE, "tool", "release", "output_id", "reviewer", "role")


def take_output_id(table: Table, layout: Layout, origin: Origin) -> bool:
    """Find the ID. A tool's own record or submission number serves only if nothing else could.

    True if rows had to be looked at to tell.
    """
    own = _own_number(layout, origin)
    if own is not None:
        layout.set_aside.add(own)
    layout.take([OUTPUT_ID])
    if own is not None and layout.lacks(OUTPUT_ID.name):
        layout.positions[OUTPUT_ID.name] = own
    found = layout.positions.get(OUTPUT_ID.name)
    if found is None or OUTPUT_ID.name in layout.source.columns:
        return False
    is_a_tools = found == own or layout.keys[found] in OUTPUT_ID.spellings[-1]
    in_a_survey = origin.name not in (None, redcap.NAME)
    suspects = _suspects(layout, any_header=in_a_survey)
    if not suspects or not (is_a_tools or layout.keys[found] in _BARE_NUMBERS):
        return False
    sample = first_rows(table, [*suspects, found], layout.faults)
    others = _likely_ids(layout, sample.drop(str(found)), any_header=in_a_survey)
    if others and (is_a_tools or _mostly(sample[str(found)], r"^\d+$")):
        cause = (
            "only the number of a record or submission was found, and another column could be the output's ID. "
            'Say which with columns = { output_id = "..." } in a [[source]]'
        )
        choices = " or ".join(quoted(layout.title(each)) for each in (*others, found))
        layout.faults.add(Finding(cause, column=OUTPUT_ID.name, advice=f". It may be {choices}"))
    return True


def best_id(table: Table, layout: Layout) -> int | None:
    """The unused column to propose as the ID. It is prose, such as the AI's text, only if nothing else would do."""
    suspects = [each for each in _suspects(layout, any_header=True) if not ABOUT_ERRORS.search(layout.keys[each])]
    sample = first_rows(table, suspects, layout.faults) if suspects else pl.DataFrame()
    varied = [cells for cells in sample if not cells.has_nulls() and 2 * cells.n_unique() > len(cells) > 0]
    chosen = (
        _likely_ids(layout, sample, any_header=True)
        or [int(cells.name) for cells in varied if cells.str.contains(_CODE).all()]
        or [int(cells.name) for cells in varied if _suggests_an_id(layout, int(cells.name))]
    )
    return chosen[0] if len(chosen) == 1 else None


def _own_number(layout: Layout, origin: Origin) -> int | None:
    """REDCap's first column is whatever the project made it, which may be the note's own ID."""
    own = origin.own_number
    if own is None or own in layout.ignored | layout.named_in_source or own in layout.positions.values():
        return None
    is_named_like_an_output = any(layout.keys[own] in spellings for spellings in OUTPUT_ID.spellings)
    if origin.name == redcap.NAME and is_named_like_an_output and layout.keys[own] not in _BARE_NUMBERS:
        return None
    return own


def _suggests_an_id(layout: Layout, position: int) -> bool:
    return not _ID_WORDS.isdisjoint(header_words(layout.header[position]))


def _suspects(layout: Layout, *, any_header: bool) -> list[int]:
    """The unused columns whose header does not rule them out as the ID. One that starts with _ is Prodigy's own."""
    unused = [each for each in layout.free() if not layout.header[each].startswith("_")]
    possible = [each for each in unused if _OF_SOMETHING_ELSE.isdisjoint(header_words(layout.header[each]))]
    return [each for each in possible if any_header or _suggests_an_id(layout, each)]


def _likely_ids(layout: Layout, sample: pl.DataFrame, *, any_header: bool) -> list[int]:
    """The sampled columns that hold codes under a header that suggests an ID, or else codes such as `n17`."""
    pattern = rf"{_CODE}|^\S+$" if any_header else _CODE
    by_header = [cells for cells in sample if _suggests_an_id(layout, int(cells.name)) and _mostly(cells, pattern)]
    by_cells = [cells for cells in sample if any_header and _mostly(cells, _LETTERS_THEN_DIGITS)]
    return [int(cells.name) for cells in by_header or by_cells]


def _mostly(cells: pl.Series, pattern: str) -> bool:
    fits = cells.drop_nulls().str.contains(pattern)
    return 2 * fits.sum() > len(fits)


def note_what_is_no_output(sheet: Sheet) -> None:
    """Where constants give the other columns, a row of totals or a closing note would pass for an output."""
    ids = sheet[OUTPUT_ID.name]
    wordy = ids.unusual.filter(~ids.unusual.str.contains("[0-9]") & (ids.unusual.str.len_bytes() <= _LONGEST_NON_ID))
    causes = {
        "is a summary, and not an output. Delete the row": wordy.filter(wordy.str.contains(_SUMMARY)),
        "is a placeholder, and names no output": wordy.filter(is_placeholder(wordy)),
    }
    for cause, texts in causes.items():
        if len(texts):
            sheet.note(OUTPUT_ID.name, ids.among(texts), cause)
    if sheet.layout.source.blank == "clean":
        _note_footers(sheet)


def _note_footers(sheet: Sheet) -> None:
    given = (OUTPUT_ID.name, *sheet.layout.source.constants)
    others = [cells.filled() for name, cells in sheet.columns.items() if name not in given]
    rows = pl.DataFrame([sheet.files, sheet[OUTPUT_ID.name].rows().str.contains(" ", literal=True).alias("spaced")])
    is_last = pl.col(FILE).shift(-_FOOTER_ROWS).ne_missing(pl.col(FILE))
    is_unlike_the_first = pl.col("spaced") & ~pl.col("spaced").first().over(FILE)
    footers = rows.select(is_last & is_unlike_the_first & ~pl.any_horizontal(False, *others)).to_series()
    cause = "looks like a note under the table, and would count as a clean output. Delete the row, or say none"
    sheet.note(OUTPUT_ID.name, footers, cause)


def note_mixed_reviews(sheet: Sheet, reviews: pl.DataFrame) -> None:
    """One reviewer who calls an output both clean and faulty was probably looking at two outputs."""
    rows = reviews.select(*_REVIEW[1:], is_clean=pl.col("errors") == NO_ERRORS).hstack(sheet.index)
    mixed = _mixed(rows)
    if mixed.is_empty():
        return
    sheet.refuse_if_joined()
    cause = (
        "names an output that the same reviewer calls clean in another row. If they are two outputs, add the column "
        'that tells them apart: columns = { output_id = ["...", "..."] } in a [[source]]. '
        'If they are one, set repeats = "merge" there, and the errors count'
    )
    flagged = mixed.filter(~pl.col("is_clean")).sort("place")
    telling = [quoted(sheet.layout.title(position)) for position in _telling_columns(sheet, mixed)]
    advice = f". The rows differ in {' and '.join(telling)}" if telling else ""
    first = Finding(cause, flagged[ROW][0], OUTPUT_ID.name, flagged["output_id"][0], advice)
    sheet.layout.faults.add_many([first], flagged.height)


def _mixed(rows: pl.DataFrame) -> pl.DataFrame:
    """The rows of the reviews that have both kinds of row. Hashes narrow them down, since that is far quicker."""
    review = pl.col("output_id").hash()
    for seed, name in enumerate(("release", "reviewer", FILE)):
        review ^= pl.col(name).to_physical().hash(seed)
    hashes = rows.lazy().select("is_clean", review=review)
    clean, flagged = hashes.filter(is_clean=True), hashes.filter(is_clean=False)
    both = clean.join(flagged, on="review", how="semi").collect(engine="streaming")["review"]
    if both.is_empty():
        return rows.clear()
    suspects = rows.filter(review.is_in(both.implode())).drop_nulls("is_clean")
    return suspects.filter(pl.col("is_clean").n_unique().over(_REVIEW) > 1)


def _telling_columns(sheet: Sheet, mixed: pl.DataFrame) -> list[int]:
    """The few columns that best tell the clean rows from the others: those with the fewest values, and prose last."""
    layout = sheet.layout
    positions = [each for each in range(len(layout.header)) if each not in layout.positions.values()]
    positions += [
        layout.positions[name] for name in ("reviewed_at", "output_date", "setting") if name in layout.positions
    ]
    wanted, parts, start = mixed.sort(*_REVIEW).head(10_000), [], 0
    with layout.faults.unheard():
        for batch in sheet.table.batches(sorted(set(positions))) if positions else ():
            parts.append(batch.drop(ROW).with_row_index("place", start).join(wanted, on="place"))
            start += batch.height
    if not parts:
        return []
    rows, ranks = pl.concat(parts), {}
    for position in positions:
        cells = tidy(rows[str(position)])
        if rows.with_columns(cells).select(pl.col("is_clean").n_unique().over(*_REVIEW, cells.name).max()).item() == 1:
            ranks[position] = (reads_as_prose(cells).any(), cells.n_unique())
    return sorted(ranks, key=ranks.__getitem__)[:3]
