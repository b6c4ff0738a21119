"""Ticks, grades and codes in a column that is not used. Unlike a class's name, they are verdicts only in context."""

import re
from collections.abc import Mapping

from caivi_pipeline.common.names import name_key
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.grades import says_nothing
from caivi_pipeline.intake.headers import choice_in, header_key, header_words
from caivi_pipeline.intake.layout import Layout
from caivi_pipeline.intake.verdict_columns import ABOUT_ERRORS, VerdictColumns, class_named
from caivi_pipeline.intake.words import NOT_ERRORS, Words, is_code, labelled_tick_count

ADD_IT = 'Name it with the others, as columns = { errors = ["...", "..."] } in a [[source]]'
GRADE_WITH_IT = 'Name it with columns = { severity = "..." } in a [[source]]'
ELSE_IGNORE = "Only if it is not about errors, list it in ignore"

# Headers are in `header_key` form, and cells in `name_key` form, where a dash is "".
_MAY_GRADE = re.compile(r"sever|merp|(?<!p)harm|grade|impact|serious|significan|consequence|criticality|howbad")
GRADES_A_PATIENT = re.compile(
    r"(?!.*(error|finding|harm)).*(illness|disease|symptom|pain|tumou?r|cancer|acuity|triage)"
)
_GRADES_ERRORS = re.compile(
    r"merp|sever.*(error|finding)|(error|finding).*sever|(?<!p)harm(score|level|scale|grade|cat)"
)
_UNDECIDED = re.compile(r"unknown|unsure|unclear|uncertain|not(sure|known|assess\w*)|can(no)?t\w+|unable\w+|dontknow")
_NO_ANSWER = {"", "n_a", "na", "?", ".", "none", "unknown", "not_applicable"}
_PRESENT = {"present", "found", "detected", "some", "error", "flagged", "fail", "failed", "incorrect", "wrong"}
_MOST_OF_ONE_CLASS = 9

# `Omissions` and `Dose errors` can only ask what went wrong, whereas `Allergies` and `Dose` may describe the patient.
NAMES_A_FAULT = re.compile(r"error|wrong|missed|omi(ssion|tted)|hallucinat|fabricat|confabulat|inaccura|misdiagnos")


class Marks:
    """One unused column, as its header and the rest of the file make it suspect."""

    def __init__(self, position: int, layout: Layout, found: VerdictColumns, words: Words) -> None:
        self._words, self._header, self._key = words, layout.header[position], layout.keys[position]
        self._beside_class_columns = bool(found.counts)
        is_an_index = (position, self._key) in ((0, ""), (0, "unnamed0")) or header_words(self._header)[-1:] == ["id"]
        self._may_grade = bool(_MAY_GRADE.search(self._key)) and not GRADES_A_PATIENT.match(self._key)
        self._is_exempt = is_an_index or self._key.startswith("rating")
        named = class_named(self._header, words)
        self._named = None if named in NOT_ERRORS else named
        self._near = self._named or words.near(self._header)
        self._mentioned = self._near or next(iter(words.mentioned(" ".join(header_words(self._header)))), None)
        self._choice = choice = choice_in(self._header)
        used = (choice_in(layout.header[layout.positions[name]]) for name in found.counts if name in layout.positions)
        self._is_an_errors_choice = choice is not None and (
            choice.question in {each.question for each in used if each}
            or bool(ABOUT_ERRORS.search(header_key(choice.question)))
        )

    @property
    def is_suspect(self) -> bool:
        """Whether its texts need counting. An ID, a data frame's index and a rating never do."""
        return not self._is_exempt and (self._could_tick or self._may_grade or self._words.has_codes)

    @property
    def _could_tick(self) -> bool:
        return bool(self._beside_class_columns or self._mentioned or self._is_an_errors_choice)

    def cause(self, texts: Mapping[str, int]) -> str | None:
        """Why it cannot be left out, given how many of a file's cells have each text."""
        if self._could_tick and self._are_ticks(texts):
            return self._cause_for_ticks()
        answers = [text for text in texts if name_key(text) not in _NO_ANSWER]
        may_be_merp = "harm" in header_words(self._header)
        grades = [text for text in answers if (len(text) > 1 or may_be_merp) and self._words.grade(text)]
        are_grades = bool(grades) and all(text in grades or says_nothing(text) or is_code(text) for text in answers)
        if self._mentioned and (are_grades or not _PRESENT.isdisjoint(map(name_key, answers))):
            remedy = "Map it with class_columns in a [[source]], and its words with labels"
            return f"seems to report {self._mentioned} errors, and would be left out. {remedy}. {ELSE_IGNORE}"
        are_marks = bool(answers) and all(text in grades or is_code(text) for text in answers)
        if (are_grades and self._may_grade) or (are_marks and _GRADES_ERRORS.search(self._key)):
            return f"holds grades that would be left out. {GRADE_WITH_IT}. {ELSE_IGNORE}"
        if answers and self._beside_class_columns and self._near and not self._named:
            return f"matches no class (did you mean {self._near}?). Map it with class_columns, or correct it"
        coded = [self._words.read(text) if is_code(text) else None for text in answers]
        if all(coded) and any(set(each or ()).difference(NOT_ERRORS) for each in coded):
            return f"holds the codes that labels gives to classes, and would be left out. {ADD_IT}. {ELSE_IGNORE}"
        return None

    def _are_ticks(self, texts: Mapping[str, int]) -> bool:
        """Counts of errors are small and mostly 0, which tells them from a column of ages or of row numbers."""
        labels = self._words.labels
        counts = {text: count for text in texts if (count := labelled_tick_count(text, labels)) is not None}
        total, blanks = sum(texts.values()), sum(cells for text, cells in texts.items() if name_key(text) in _NO_ANSWER)
        if not counts or 2 * sum(texts[text] for text in counts) < total - blanks:
            return False
        zeros, often = sum(texts[text] for text, count in counts.items() if not count), total / 4
        if zeros >= often:
            return max(counts.values()) <= limits.ERRORS_IN_CELL
        return max(counts.values()) <= (_MOST_OF_ONE_CLASS if self._near or zeros + blanks >= often else 1)

    def _cause_for_ticks(self) -> str:
        """`ignore` is offered only where leaving the ticks out could be right."""
        if self._choice and self._named and not self._is_an_errors_choice:
            remedy = 'If it asks about errors, name the question with columns = { errors = ["...", "..."] }'
            return f"is a choice of a question that may not be about errors. {remedy}. If not, list it in ignore"
        if self._named:
            remedy = "To count both, name the list with columns and this with class_columns in a [[source]]"
            return f"counts {self._named} errors, and the file lists errors too. {remedy}. {ELSE_IGNORE}"
        hint = f" (did you mean {self._mentioned}?)" if self._mentioned else ""
        unmatched = f"holds ticks but matches no class{hint}"
        label = self._choice.label if self._choice else self._header
        if self._is_an_errors_choice or _UNDECIDED.fullmatch(header_key(label)):
            return f'{unmatched}. Say what it means with labels in a [[source]]: a class, or "not reviewed"'
        advice = f"{unmatched}. Map it with class_columns in a [[source]]"
        return advice if self._near and self._beside_class_columns else f"{advice}. {ELSE_IGNORE}"
