"""The errors that a note on a cell names. A note has no header to say what it is about, so its wording must."""

import re
from collections.abc import Iterator
from functools import cache

from caivi_pipeline.common.reviews import GRADE_SEPARATOR
from caivi_pipeline.intake.marks import NAMES_A_FAULT
from caivi_pipeline.intake.words import Words, is_code

ANY_CRITICAL = f"{GRADE_SEPARATOR}critical"  # stands for a critical error of whatever class

_SENTENCE_END = re.compile(r"[\r\n;]|[.!?]\s")
_CLAUSE_END = re.compile(r"(?i):|,|\s[-\u2013]\s|\u2014|\bbut\b")  # programs put "Author:" in front
_FINDS_FAULT = re.compile(
    rf"(?i){NAMES_A_FAULT.pattern}|incorrect|missing|absent|mistake|unsafe|should (be|have)"
    r"|\b(too|also|except|apart from|other than)\b"
    r"|(\bnot|n['\u2019]t) (\w+ )?(ok|fine|right|correct|accurate|appropriate|check|match|mention|list|document)"
)
_NO_SUCH_FAULT = re.compile(
    rf"(?i)\b(no|not an?|without( any)?) (?!mention)(\w+ ){{0,2}}({NAMES_A_FAULT.pattern})\w*( or \w+)?"
)
_ALL_WELL = r"ok|okay|fine|good|correct(ly)?|accurate|appropriate|(re)?checked|verified|match(es)?"
_CLEARS = re.compile(rf"(?i)\b({_ALL_WELL})\b")
_ANSWERED = re.compile(rf"(?i)(^|,)[^,:]+(:| - )\s*(none|no|nil|n/a|{_ALL_WELL})\.?\s*(?=$|,[^,:]+:)")


class NoteReader:
    """Each finding is a list of errors, of which the note's row must have one."""

    def __init__(self, words: Words) -> None:
        self._words, self._resembled, self._mentioned = words, cache(words.resembled), cache(words.mentioned)

    def findings(self, note: str, *, on_a_verdict: bool) -> list[list[str]]:
        """A class that stands alone is a finding, as in any cell, and so is prose that finds fault with one.

        A note on the verdict itself is about errors, so it may not mention only classes that the row lacks.
        """
        findings, in_passing = [], []
        for clause in _clauses(note):
            if named := self._resembled(clause):
                findings += [[error] for error in named]
            elif not is_code(clause) and self._words.grade(clause) == "critical":
                findings.append([ANY_CRITICAL])
            elif _FINDS_FAULT.search(clause):
                findings += [self._mentioned(part) for part in clause.split(" and ")]
            elif on_a_verdict and not _CLEARS.search(clause):
                in_passing += self._mentioned(clause)
        if in_passing:
            findings.append([*in_passing, *(error for finding in findings for error in finding)])
        return [finding for finding in findings if finding]


def _clauses(note: str) -> Iterator[str]:
    """Without what is denied, as in "no dose error" and "Allergies: none"."""
    for sentence in _SENTENCE_END.split(note):
        for clause in _CLAUSE_END.split(_ANSWERED.sub("", sentence)):
            if asserted := _NO_SUCH_FAULT.sub("", clause).strip():
                yield asserted
