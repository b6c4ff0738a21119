"""Nothing that holds a verdict is left out. An unused column, or a note on a cell, may refuse the file."""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from functools import cache, partial

import polars as pl

from caivi_pipeline.common.reviews import CLASS_SEPARATOR, GRADE_SEPARATOR
from caivi_pipeline.intake.critical import CriticalCells
from caivi_pipeline.intake.faults import Finding, quoted
from caivi_pipeline.intake.headers import header_words
from caivi_pipeline.intake.layout import Layout
from caivi_pipeline.intake.marks import (
    ADD_IT,
    ELSE_IGNORE,
    GRADE_WITH_IT,
    GRADES_A_PATIENT,
    NAMES_A_FAULT,
    Marks,
)
from caivi_pipeline.intake.notes import ANY_CRITICAL, NoteReader
from caivi_pipeline.intake.sheet import FILE, Sheet
from caivi_pipeline.intake.table import ROW, SKIPPED, Table, column_letters
from caivi_pipeline.intake.verdict_columns import VerdictColumns
from caivi_pipeline.intake.words import JSON_VALUE, Words, is_code, labelled_tick_count
from caivi_pipeline.profile.vocabulary import NO_ERRORS

# Headers are in `header_key` form.
_OFFERED = {"options", "prediction", "predictions", "drafts"}  # by a labelling tool, and not said by a reviewer
# Or no header at all, where a list spilled over.
_FURTHER_ERRORS = re.compile(r"$|(other|additional|more|further|extra|second)(?!.*(note|comment|remark))")
_ANY_ERROR = re.compile(
    r"((were|was|are|is)there)?(an|any|has|is|contains|n|num|numberof|noof|total)?(major|critical|serious|clinical)?"
    r"errors?(found|present|identified|detected|noted|seen|count|flag|total)?"
)
_DENIAL = re.compile(  # which "No mention of the warfarin" is not
    r"\W*($|(none|nothing|nil|nan|null|n\W?a|absent|ok|okay|fine|good|clean|pass(ed)?)\b|no\s*($|[^\w\s])"
    rf"|no (\w+ )?(issue|problem|concern|{NAMES_A_FAULT.pattern})"
    r"|not (applicable|assessed|reviewed|found|present|detected|seen)\W*$)",
    re.IGNORECASE,
)
_ANOTHER_REVIEWER = re.compile(r"(reviewer|rater|annotator|auditor)(?!s?(note|comment))|llm|judge|opinion")
_WEIGHTS = re.compile(
    r"(sampl(e|ing)|survey|design|analysis|poststratification|selection|inclusion|stratum|inverseprob(ability)?|ipw?|p)"
    r"(weights?|wt|wgt)|ipw|(sampling|selection|inclusion)(prob(ability)?|fraction|rate)|weights?\(sampling\)"
)
_BARE_WEIGHTS, _STRATA = {"weight", "weights", "wt"}, {"stratum", "strata", "stratumid", "samplingstratum"}

_WORD = r"[\pL\pM]+"
_JSON = r"^[\[{]"
_SENTENCE = r"(?:[a-zA-Z0-9']+ ){9}"
_LONGEST_LIST, _LONGEST_MARK = 500, 80  # bytes
_COMMONEST, _RARE = 200, "(one of many texts)"

_GIVE_IT_ROWS = "If it is another reviewer's, give each review its own row, with sql in a [[source]] if need be"
_LIST_IT = "Name the error's class among that row's errors"
_SELECT_IT = "Select it in the sql of the [[source]]"
_IN_A_NOTE = (
    "has a note or comment that names an error or a grade which would be left out. "
    "Add it to the row's verdict, or delete the note"
)
_HOLDS_WEIGHTS = (
    "holds sampling weights, which are not read, so the rates would be wrong. Put the tool's usage log in the "
    "project's usage folder, where the weights are worked out, and then delete this column"
)


class LeftOut:
    """The unused columns of a file. `watchers` are called with their batches, and then `note_faults`."""

    def __init__(self, table: Table, layout: Layout, found: VerdictColumns, words: Words) -> None:
        self._layout, self._words = layout, words
        self._notes = [note for note in table.notes if note.position not in layout.ignored]
        self._answers = {layout.positions.get(name) for name in found.answers}
        self._may_be_in_a_name, self._resembled = cache(words.may_be_in_a_name), cache(words.resembled)
        watched = [each for each in layout.free() if each not in table.not_verdicts and not self._is_offered(each)]
        self._seen = dict.fromkeys(watched, 0)
        self._verdicts: dict[int, list[pl.DataFrame]] = {position: [] for position in watched}
        self._marks = {each: marks for each in watched if (marks := Marks(each, layout, found, words)).is_suspect}
        self._tallied: dict[int, list[pl.Series]] = {position: [] for position in self._marks}
        gradable = (each for each in watched if not GRADES_A_PATIENT.match(layout.keys[each]))
        self._critical = {each: CriticalCells(layout.keys[each], words) for each in gradable}
        faults = (each for each in watched if NAMES_A_FAULT.search(layout.keys[each]))
        self._described = {each: name for each in faults if (name := words.near(layout.header[each]))}
        weights = set() if _STRATA.isdisjoint(layout.keys) else _BARE_WEIGHTS  # elsewhere, they are a patient's
        for position in layout.free():
            if _WEIGHTS.fullmatch(layout.keys[position]) or layout.keys[position] in weights:
                layout.note_column(position, _HOLDS_WEIGHTS)

    @property
    def watchers(self) -> dict[int, Callable[[pl.Series], None]]:
        """For each column, what to call with its batches."""
        return {position: partial(self._watch, position) for position in self._seen}

    def note_faults(self, sheet: Sheet, errors: pl.Series) -> None:
        """Call it once each row's `errors` are known."""
        for position in self._seen:
            causes = (self._marks[position].cause(texts) for texts in self._tallies(position, sheet))
            if cause := next(filter(None, causes), None):
                self._layout.note_column(position, cause)
            elif position in self._critical and (row := self._critical[position].first_uncounted(sheet, errors)):
                cause = f"holds a critical grade in {self._layout.faults.unit} {row} that would be left out"
                remedy = f'{GRADE_WITH_IT}, or grade the error itself, as in "dose (critical)"'
                self._layout.note_column(position, f"{cause}. {remedy}. {ELSE_IGNORE}")
            elif self._verdicts[position]:
                self._note_uncounted(position, sheet, errors)
        if self._notes:
            self._check_notes(self._verdicts_beside_notes(sheet, errors))

    def note_any_verdict(self, table: Table) -> None:
        """Read the columns alone, for a table whose rows are not the reviews, so that no row can vouch for a note."""
        self._check_notes({})
        unseen = set(self._seen)
        for batch in table.batches(sorted(unseen)) if unseen else ():
            for position in sorted(unseen):
                cells = batch[str(position)]
                copies = cells.str.strip_chars() == self._layout.header[position].strip()
                if verdicts := self._verdicts_among(position, cells.filter(~copies)):
                    first = cells.is_in(verdicts).arg_true()[0]
                    self._note_verdict(position, cells[first], batch[ROW][first], _SELECT_IT)
                    unseen.remove(position)

    def _verdicts_beside_notes(self, sheet: Sheet, errors: pl.Series) -> dict[int, str | None]:
        """By row, its whole review's. A packet's long text goes on in empty rows, which belong to the review above."""
        noted = pl.Series(ROW, sorted({note.row for note in self._notes}), sheet.row_numbers.dtype).to_frame()
        review = ["tool", "release", "reviewer", "role", *(self._layout.parts("output_id") or ["output_id"])]
        rows = pl.DataFrame({ROW: sheet.row_numbers, "errors": errors} | {name: sheet[name].rows() for name in review})
        reviews = rows.select(ROW, pl.col("errors").cast(pl.String).str.join(CLASS_SEPARATOR).over(review))
        return dict(noted.join_asof(reviews.sort(ROW), on=ROW).iter_rows())

    def _check_notes(self, verdicts: Mapping[int, str | None]) -> None:
        reader, faulty = NoteReader(self._words), {}
        for row, position, text in sorted(self._notes):
            findings = reader.findings(text, on_a_verdict=position in self._answers)
            if not all(any(_are_among([error], verdicts.get(row)) for error in finding) for finding in findings):
                place, shown = f"column {column_letters(position)}", f". It says {quoted(text)}"
                faulty[row, position] = Finding(_IN_A_NOTE, row, place, advice=shown)
        self._layout.faults.add(*faulty.values())

    def _is_offered(self, position: int) -> bool:
        return not _OFFERED.isdisjoint(header_words(self._layout.header[position]))

    def _watch(self, position: int, cells: pl.Series) -> None:
        first, self._seen[position] = self._seen[position], self._seen[position] + len(cells)
        if position in self._critical:
            self._critical[position].watch(cells, first)
        if position in self._tallied:
            short = cells.str.head(_LONGEST_MARK).str.strip_chars().fill_null("").alias("text")
            commonest = short.value_counts(sort=True)["text"].head(_COMMONEST)
            kept = short.set(~short.is_in(commonest.implode()), _RARE)
            self._tallied[position].append(kept.cast(pl.Categorical(pl.Categories.random())))
        if verdicts := self._verdicts_among(position, cells):
            rows = cells.alias("text").to_frame().with_row_index("place", first)
            self._verdicts[position].append(rows.filter(pl.col("text").is_in(verdicts)))

    def _verdicts_among(self, position: int, cells: pl.Series) -> list[str]:
        return [text for text in self._suspects(position, cells) if self._errors_in(position, text)]

    def _suspects(self, position: int, cells: pl.Series) -> pl.Series:
        """The distinct cells that may be verdicts. Python judges only their words, which repeat where cells do not."""
        if position in self._described or _ANY_ERROR.fullmatch(self._layout.keys[position]):
            return cells.drop_nulls().unique()
        short, in_json = cells.filter(cells.str.len_bytes() <= _LONGEST_LIST), cells.filter(cells.str.contains(_JSON))
        texts = pl.concat([short.filter(~short.str.contains(_SENTENCE)), in_json]).unique()
        plain = texts.str.to_lowercase()
        if len(in_json):
            values = plain.str.extract_all(JSON_VALUE.pattern).list.join(";")
            plain = values.zip_with(values != "", plain.str.head(_LONGEST_LIST))
        words = plain.str.extract_all(_WORD).explode().drop_nulls().unique()
        suspects = [texts.clear()]
        if fitting := "|".join(filter(self._may_be_in_a_name, words)):
            # Some stretch between two marks of punctuation has only such words.
            stretch = rf"(?:^|[^\pL\s])\s*(?:{fitting})(?:[\s_-]+(?:{fitting}))*\s*(?:$|[^\pL\s])"
            suspects.append(texts.filter(plain.str.contains(stretch)))
        if labels := self._words.worded_labels:
            has_a_label = cells.str.contains(f"(?i){'|'.join(map(pl.escape_regex, labels))}")
            suspects.append(cells.filter(has_a_label))
        return pl.concat(suspects).unique()

    def _errors_in(self, position: int, text: str) -> list[str]:
        """A yes under `Any error?` says that there is some error, which is given as an empty name."""
        text = text.strip()
        if _ANY_ERROR.fullmatch(self._layout.keys[position]) and labelled_tick_count(text, self._words.labels):
            return [""]
        describes = position in self._described and not is_code(text) and not _DENIAL.match(text)
        return self._resembled(text) or ([self._described[position]] if describes else [])

    def _note_uncounted(self, position: int, sheet: Sheet, errors: pl.Series) -> None:
        """A note that repeats its row's verdict loses nothing, unless its header says that it adds to it."""
        counted = sheet.index.select("place", ROW, errors=errors.cast(pl.String), skipped=sheet[SKIPPED].filled())
        rows = pl.concat(self._verdicts[position]).join(counted, on="place", how="left")
        rows = rows.filter(~pl.col("skipped").fill_null(False)).unique(["text", "errors"], keep="first")
        adds = bool(_FURTHER_ERRORS.match(self._layout.keys[position]))
        for text, row, verdict in rows.sort("place").select("text", ROW, "errors").iter_rows():
            if row is None and text.strip() == self._layout.header[position].strip():
                continue  # a copy of the header, where two files were joined
            if adds or not _are_among(self._errors_in(position, text), verdict):
                remedy = _GIVE_IT_ROWS if _ANOTHER_REVIEWER.search(self._layout.keys[position]) else ADD_IT
                self._note_verdict(position, text, row, remedy if self._resembled(text.strip()) else _LIST_IT)
                return

    def _note_verdict(self, position: int, text: str, row: int | None, remedy: str) -> None:
        where = f" in {self._layout.faults.unit} {row}" if row else ""
        cause = f"holds a verdict{where} that would be left out. {remedy}. {ELSE_IGNORE}"
        self._layout.note_column(position, cause, f". The cell is {quoted(text)}")

    def _tallies(self, position: int, sheet: Sheet) -> list[Counter[str]]:
        """For each file, how often the column has each text."""
        if not self._tallied.get(position):
            return []
        texts = pl.concat(batch.cast(pl.String) for batch in self._tallied[position]).gather(sheet.index["place"])
        tallies: list[Counter[str]] = [Counter() for _ in sheet.file_names]
        for file, text, cells in pl.DataFrame([sheet.files, texts]).group_by(FILE, "text").len().iter_rows():
            tallies[file][text] = cells
        return tallies


def _are_among(errors: list[str], verdict: str | None) -> bool:
    counted = verdict.split(CLASS_SEPARATOR) if verdict and verdict != NO_ERRORS else []
    known = {*counted, *(each.partition(GRADE_SEPARATOR)[0] for each in counted)}
    known.update(ANY_CRITICAL for each in counted if each.endswith(ANY_CRITICAL))
    return bool(counted) and known.issuperset(filter(None, errors))
