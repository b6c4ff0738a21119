"""What the controls of one Label Studio annotation say, as columns."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

from caivi_pipeline.common.reviews import GRADE_SEPARATOR
from caivi_pipeline.intake.formats.flat import UNLABELLED, Record
from caivi_pipeline.intake.headers import header_key
from caivi_pipeline.intake.table import Request
from caivi_pipeline.intake.verdict_columns import ERRORS
from caivi_pipeline.intake.words import NOT_ERRORS

SURELY_ERRORS = set().union(*ERRORS.spellings[:2])  # a text box called `findings` may hold prose
PERHAPS_ERRORS = set().union(*ERRORS.spellings)

RELATION = "relation"  # stands for a control's name, which a relation lacks


class Answer(NamedTuple):
    """One control's value. Those that share a `region` are about one span."""

    control: str
    value: Record
    region: object = None


def labels_of(value: Record) -> list[Any] | None:
    """A span's labels, under `labels`, `hypertextlabels` or the like. None for any other kind of value."""
    keys = [key for key in value if key.endswith("labels")]
    return [label for key in keys for label in value[key]] if keys else None


@dataclass
class _Said:
    """By control: the errors that it names, its other choices, and what was typed into it."""

    errors: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    chosen: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))
    typed: dict[str, list[Any]] = field(default_factory=lambda: defaultdict(list))


class Controls:
    """Spans, taxonomies and choices are errors. Any other control is a column of its own name, as in a spreadsheet."""

    def __init__(self, request: Request) -> None:
        self._other_columns = request.vocabulary.known - PERHAPS_ERRORS
        self._classes_in, self._is_grade = cache(request.classes_in), cache(request.is_grade)
        self._key = cache(header_key)
        self._ignored = {header_key(name) for name in request.source.ignore}
        self._named = {header_key(name) for name in request.source.columns.get("errors", ())} - {"errors"}
        self.own_columns: set[str] = set()

    def columns(self, answers: Iterable[Answer]) -> Record:
        """`errors`, if a control gave any, with each such control's share under `result`, and the other controls."""
        regions: dict[object, list[Answer]] = defaultdict(list)
        relations = []
        for answer in answers:
            if "ends" in answer.value:
                relations.append(answer.value)
            else:
                regions[object() if answer.region is None else answer.region].append(answer)
        said = _Said()
        errors_at = {key: self._read_region(region, said) for key, region in regions.items()}
        for relation in relations:
            self._read_relation(relation, errors_at, said)
        own: Record = dict(said.chosen)
        for control, entries in said.typed.items():  # a column each, so that no class is lost in the prose beside it
            own |= {f"{control} {place}" if place > 1 else control: each for place, each in enumerate(entries, 1)}
        own |= {control: labels for control, labels in said.errors.items() if self._key(control) in self._named}
        self.own_columns.update(own)
        if not said.errors:
            return own
        errors = [label for control, labels in said.errors.items() if self._is_merged(control) for label in labels]
        return own | {"errors": errors or None, "result": dict(said.errors)}

    def _is_among(self, control: str, keys: set[str]) -> bool:
        return self._key(control) in keys or self._key(f"result.{control}") in keys

    def _is_merged(self, control: str) -> bool:
        """One that the [[source]] names as errors is read from its own column, and must not count twice."""
        is_read_apart = self._is_among(control, self._named)
        return not is_read_apart and not self._is_among(control, self._ignored)

    def _read_region(self, region: list[Answer], said: _Said) -> list[str]:
        """Returns the labels that count. A span's one grade is the severity of its labels."""
        errors: list[tuple[str, str]] = []
        grades: list[tuple[str, str]] = []
        for control, value, _ in region:
            errors += [(control, label) for label in self._errors_in(control, value, said)]
            for choice in map(str, value.get("choices", ())):
                if self._is_grade(choice) and not self._classes_in(choice) and self._key(control) not in SURELY_ERRORS:
                    grades += [] if self._is_among(control, self._ignored) else [(control, choice)]
                elif self._key(control) in self._other_columns:  # a setting, a cohort, a class's yes or no
                    said.chosen[control].append(choice)
                else:
                    errors.append((control, choice))
        if not errors and (span := next(filter(_is_a_span, region), None)):
            errors = [(span.control, UNLABELLED)]
        if errors and len(grades) == 1:
            errors, grades = [(control, f"{label} ({grades[0][1]})") for control, label in errors], []
        for control, grade in grades:
            said.chosen[control].append(grade)
        for control, label in errors:
            said.errors[control].append(label)
        return [label for control, label in errors if not self._is_among(control, self._ignored)]

    def _read_relation(self, relation: Record, errors_at: dict[object, list[str]], said: _Said) -> None:
        """Its class is an error, unless a span that it joins has that error already. Any other label is only text."""
        joined = [label for end in relation["ends"] for label in errors_at.get(end, ())]
        counted = {error for label in joined for error in self._classes_in(label)}
        counted |= {error.partition(GRADE_SEPARATOR)[0] for error in counted}
        for label in map(str, relation["labels"]):
            if not (errors := set(self._classes_in(label)).difference(NOT_ERRORS)):
                said.typed[RELATION].append(label)
            elif not errors <= counted:
                said.errors[RELATION].append(label)

    def _errors_in(self, control: str, value: Record, said: _Said) -> list[str]:
        """All but the choices. A number, or the text of any other box, goes into `said`."""
        if (number := value.get("rating", value.get("number"))) is not None:
            said.typed[f"rating_{control.removeprefix('rating_')}"].append(number)
            if "number" in value and not control.startswith("rating_"):
                said.typed[control].append(number)
        errors = [*(labels_of(value) or ()), *(each for path in value.get("taxonomy", ()) for each in self._on(path))]
        if isinstance(value.get("text"), list):  # a span's own text is not
            (errors if self._key(control) in SURELY_ERRORS else said.typed[control]).extend(value["text"])
        return list(map(str, errors))

    def _on(self, path: list[Any]) -> list[str]:
        """Each class on a taxonomy's path, once. With none, the last step, so that the file is refused."""
        steps = list(map(str, path))
        classes = list({meant: step for step in steps if (meant := self._classes_in(step))}.values())
        if classes and not self._classes_in(steps[-1]) and self._is_grade(steps[-1]):
            return [f"{each} ({steps[-1]})" for each in classes]
        return classes or steps[-1:]


def _is_a_span(answer: Answer) -> bool:
    return "start" in answer.value or labels_of(answer.value) is not None
