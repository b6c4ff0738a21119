"""Label Studio's JSON, JSON-MIN and CSV exports, each brought to one form: annotations, with their task's data."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import msgspec

from caivi_pipeline.common.names import name_key
from caivi_pipeline.intake.formats.controls import PERHAPS_ERRORS, RELATION, SURELY_ERRORS, Answer, Controls, labels_of
from caivi_pipeline.intake.formats.flat import KEPT_BYTES, Batch, Numbered, Record, one_by_one, tool_table
from caivi_pipeline.intake.headers import header_key
from caivi_pipeline.intake.table import FLAT_EXPORT, ROW, SKIPPED, Request, Table
from caivi_pipeline.intake.verdict_columns import ERRORS

_OF_THE_ANNOTATION = {"annotator", "annotation_id", "created_at", "updated_at", "lead_time", "agreement", "history"}
_SHOWN_TO_REVIEWERS = re.compile(r"(?i)^_data_|predict|option(?!al)|suggest|pre.?(annot|label)")
_KINDS_WITH_LABELS = ("choices", "taxonomy")
_KINDS_OF_VALUE = (*_KINDS_WITH_LABELS, "rating", "number")
_NAMES_IN_TEMPLATES = {"choice", "choices", "sentiment"}  # which Label Studio's own templates give to a single choice
_REGION_NOTE = "region note"
_decode = msgspec.json.Decoder(float_hook=str).decode


class _Annotation(NamedTuple):
    data: Record
    person: Any
    time: Any
    answers: list[Answer] | None  # None for a task that was skipped or never opened


class _SingleChoice:
    """A flat export's column of verdicts under a template's name, which is the errors if nothing else could be."""

    def __init__(self, request: Request) -> None:
        self._source, self._classes_in, self._key = request.source, cache(request.classes_in), cache(header_key)
        self._with_verdicts: set[str] = set()
        self._with_labels: set[str] = set()

    def see(self, key: str, cell: Any) -> None:
        """Call it with each cell of each annotation."""
        if isinstance(cell, list | dict):
            if _has_values(cell, _KINDS_WITH_LABELS):
                self._with_labels.add(key)
        elif self._key(key) in _NAMES_IN_TEMPLATES and isinstance(cell, str) and self._classes_in(cell):
            self._with_verdicts.add(key)

    def lone(self, keys: list[str]) -> set[str]:
        """It alone, or nothing. `keys` are the columns that may be controls."""
        if ERRORS.name in self._source.columns or self._source.class_columns:
            return set()
        ignored = set(map(self._key, self._source.ignore))
        rivals = {key for key in keys if self._key(key) not in ignored and self._may_be_errors(key)}
        return rivals & self._with_verdicts if len(rivals) == 1 else set()

    def _may_be_errors(self, key: str) -> bool:
        is_named_so = self._key(key) in PERHAPS_ERRORS or bool(self._classes_in(key))
        return is_named_so or key in self._with_verdicts or key in self._with_labels


def is_label_studio(task: Record) -> bool:
    """Whether a record is a task from the JSON export, or an annotation from one of the flat ones."""
    return _is_whole_task(task) or task.keys() >= FLAT_EXPORT


def _is_whole_task(task: Record) -> bool:
    return isinstance(task.get("data"), dict) and isinstance(task.get("annotations"), list)


def from_flat_table(table: Table, request: Request, *, size: int) -> Table:
    """The CSV export. Its cells hold as JSON what JSON-MIN has as lists and objects."""
    header = [key if (key := name_key(text)) in (*_OF_THE_ANNOTATION, "id") else text for text in table.header]
    if len(set(header)) < len(header):
        raise request.faults.refusal("two of its columns have the same header. Rename or delete one")

    def annotations() -> Iterator[Batch]:
        for batch in table.batches(range(len(header))):
            rows = batch.select(map(str, range(len(header)))).iter_rows()
            yield batch[ROW].to_list(), [dict(zip(header, map(_decoded, row), strict=True)) for row in rows]

    tool = LabelStudio(one_by_one(annotations()), request)
    request.faults.raise_if_any()  # a second pass would find them again
    return replace(tool_table(tool, annotations, request.faults, keep=size <= KEPT_BYTES), header_row=table.header_row)


def _decoded(text: str | None) -> Any:
    if text and text.startswith(('[{"', '["', '{"')):
        with suppress(msgspec.DecodeError):
            return _decode(text)
    return text or None


class LabelStudio:
    """Drafts and predictions are not reviews, and a task's data holds no verdicts."""

    description = "Label Studio"
    asked: tuple[str, ...] = ()

    def __init__(self, tasks: Iterable[Numbered], request: Request) -> None:
        self._controls, self._is_grade = Controls(request), cache(request.is_grade)
        self._data_keys: set[str] = set()
        controls: set[str] = set()  # of the JSON export
        flat_keys: dict[str, bool] = defaultdict(bool)  # whether a column has held a control's value
        single_choice = _SingleChoice(request)
        people: dict[str, set[str]] = defaultdict(set)
        for _, task in tasks:
            if _is_whole_task(task):
                self._data_keys.update(task["data"])
                for each in _whole(task):
                    if each.answers is not None:
                        people[str(task.get("id"))].add(str(each.person))
                        controls.update(answer.control for answer in each.answers)
            elif task.get("annotation_id") is None:
                self._data_keys.update(key for key, value in task.items() if value is not None)
            else:
                people[str(task.get("id"))].add(str(task.get("annotator")))
                for key, value in task.items():
                    flat_keys[key] |= _has_values(value)
                    single_choice.see(key, value)
        self._shared_tasks = {task for task, names in people.items() if len(names) > 1}
        self._flat_controls = self._controls_among(flat_keys, single_choice)
        # An export where nothing was ever marked is all blanks, unless it has a control for each class instead.
        is_blank = not flat_keys and not any(map(request.classes_in, controls))
        self._if_unanswered: Record = {"errors": None} if is_blank else {}

    def holds_no_verdicts(self, key: str) -> bool:
        """The task's data, the tool's own columns, and the controls that `errors` has already."""
        is_answer = key in ("errors", SKIPPED) or key in self._controls.own_columns
        is_bookkeeping = key in (*_OF_THE_ANNOTATION, "id", "label_studio_id") or key.startswith("result.")
        return not is_answer and (is_bookkeeping or self._is_data(key.partition(".")[0]))

    def reviews(self, number: int, task: Record) -> Iterator[Record]:
        """A task's own `reviewer` is its assignee, and stands unless several people annotated it."""
        for data, person, time, answers in _whole(task) if _is_whole_task(task) else self._flat(task):
            review = {key: value for key, value in data.items() if key != "errors"} | self._if_unanswered
            is_assigned = review.get("reviewer") and str(task.get("id")) not in self._shared_tasks
            if person is not None and not is_assigned:
                review["reviewer"] = person
            if time is not None:
                review["reviewed_at"] = time
            yield review | ({SKIPPED: "yes"} if answers is None else self._controls.columns(answers))

    def _is_data(self, key: str) -> bool:
        return key in self._data_keys or bool(_SHOWN_TO_REVIEWERS.search(key))

    def _controls_among(self, flat_keys: dict[str, bool], single_choice: _SingleChoice) -> set[str]:
        """One choice is exported as plain text, as a task's data is, so then only its name tells that it is errors."""
        keys = [key for key in flat_keys if key not in _OF_THE_ANNOTATION and not self._is_data(key)]
        return {key for key in keys if flat_keys[key] or header_key(key) in SURELY_ERRORS} | single_choice.lone(keys)

    def _flat(self, row: Record) -> Iterator[_Annotation]:
        data = {key: value for key, value in row.items() if key not in self._flat_controls}
        if row.get("annotation_id") is None:
            if any(value is not None for value in row.values()):
                yield _Annotation(data, None, None, None)
            return
        answers: list[Answer] = []
        for control, cell in row.items():
            if control in self._flat_controls:
                answers += [
                    Answer(control, value, region=(control, place)) for place, value in enumerate(_values(cell))
                ]
        spans = [each for each in answers if labels_of(each.value) is not None]
        for key, cell in list(data.items()):
            if not isinstance(cell, list | dict) or self._is_data(key):
                continue
            if isinstance(cell, list) and all(isinstance(each, str) and self._is_grade(each) for each in cell):
                if graded := _grades_of_spans(key, cell, spans):
                    answers += graded
                    del data[key]
                else:  # which is no grade, unless they are all the same
                    data[key] = " or ".join(dict.fromkeys(cell))
            elif entries := _entries(cell):
                answers.append(Answer(key, {"text": entries}))
                del data[key]
        yield _Annotation(data, row.get("annotator"), _time(row), answers)


def _grades_of_spans(control: str, grades: list[str], spans: list[Answer]) -> list[Answer]:
    """A flat export keeps each control's order, and not which span a choice was about."""
    if len(grades) != len(spans) or len({span.control for span in spans}) > 1:
        return []
    return [Answer(control, {"choices": [grade]}, span.region) for grade, span in zip(grades, spans, strict=True)]


def _entries(cell: list[Any] | Record) -> list[Any]:
    """What was typed into a text box that has several entries, or one for each span."""
    entries = []
    for each in cell if isinstance(cell, list) else [cell]:
        texts = each.get("text") if isinstance(each, dict) else [each]
        if not isinstance(texts, list):
            return []
        entries += texts
    return entries


def _whole(task: Record) -> Iterator[_Annotation]:
    data = task["data"] | {"label_studio_id": task.get("id")}
    for each in task["annotations"] or [{"was_cancelled": True}]:
        answers = [answer for region in each.get("result") or () for answer in _answers(region)]
        yield _Annotation(data, _person(each), _time(each), None if each.get("was_cancelled") else answers)


def _answers(region: Record) -> Iterator[Answer]:
    """A relation's labels, and the note that can be typed on any region, stand outside `value`."""
    if region.get("type") == RELATION:
        ends = (region.get("from_id"), region.get("to_id"))
        yield Answer(RELATION, {"ends": ends, "labels": region.get("labels") or ()})
    else:
        yield Answer(str(region.get("from_name")), region.get("value") or {}, region.get("id"))
    if isinstance(meta := region.get("meta"), dict) and isinstance(meta.get("text"), list):
        yield Answer(_REGION_NOTE, {"text": meta["text"]})


def _has_values(cell: Any, kinds: tuple[str, ...] = _KINDS_OF_VALUE) -> bool:
    return any(_is_a_value(each, kinds) for each in cell) if isinstance(cell, list) else _is_a_value(cell, kinds)


def _is_a_value(each: Any, kinds: tuple[str, ...]) -> bool:
    return isinstance(each, dict) and any(key in kinds or key.endswith("labels") for key in each)


def _values(cell: Any) -> Iterator[Record]:
    """A control's values, from the short form in which one choice or one entry is only its text."""
    for each in cell if isinstance(cell, list) else [cell]:
        if not isinstance(each, dict):
            yield {"choices": [] if each is None else [each]}
        elif labels_of(each) is None:  # it may be about a span, whose labels are another control's
            yield {key: value for key, value in each.items() if key != "start"}
        else:
            yield each


def _person(annotation: Record) -> Any:
    person = annotation.get("completed_by")
    return (person.get("email") or person.get("id")) if isinstance(person, dict) else person


def _time(annotation: Record) -> Any:
    return annotation.get("updated_at") or annotation.get("created_at")
