"""The errors that a note on a cell names. A note has no header to say what it is about, so its wording must."""

import re
import textwrap
from collections.abc import Iterator
from functools import cache

from caivi_pipeline.common.reviews import GRADE_SEPARATOR
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.marks import NAMES_A_FAULT
from caivi_pipeline.intake.words import Words, is_code

ANY_CRITICAL = f"{GRADE_SEPARATOR}critical"  # stands for a critical error of whatever class

_SENTENCE_END = re.compile(r"[\r\n;]|[.!]\s")
_CLAUSE_END = re.compile(r"(?i)(?:,|\bbut\b)(?! (?:and |but )?it\b)|\?\s(?!no\b)")  # "it" needs what came before
_LABEL_END = re.compile(r"[:?\u2014](?=\s*\w)|\s[-\u2013]\s")  # of "Dose: OK", or the "Author:" that programs add

_FAULT = rf"{NAMES_A_FAULT.pattern}|incorrect|missing|absent|mistake|unsafe|issue|problem"
_NOT = r"(\bnot|n['\u2019]t|\bnever|\bno longer)"
_ALL_WELL = r"\b(ok|okay|fine|good|right|correct|accurate|appropriate|(re)?check|verified|confirmed|match)(ed|es|ly)?\b"
_RECORDED = r"\b(mention|list|document|found)"
_DONE_WELL = re.compile(rf"(?i){_ALL_WELL}|{_RECORDED}")
_CLEARS = re.compile(rf"(?i){_ALL_WELL}")
_FINDS_FAULT = re.compile(
    rf"(?i){_FAULT}|should (be|have)|instead of|\btoo \w|^also\b|\b(except|apart from|other than)\b"
    rf"|{_NOT} (\w+ )?({_ALL_WELL}|{_RECORDED})"
)
_DENIAL = re.compile(
    rf"(?i)(\b(no|nothing|not an?|without( any)?)|{_NOT} (find|see) any) (?!mention|longer)(\w+ ){{0,2}}({_FAULT})\w*"
    r"((, \w+)*,? n?or \w+( errors?)?)?|\berror-free"
)
_NO = re.compile(r"(?i)(no|none|nil|0|n/a|nkda)\.?")
_FINE = re.compile(r"(?i)(ok|okay|fine|good)\.?")
_CRITICAL = re.compile(r"(?i)(?<!not )(?<!non-)\bcritical\b(?! care)")


class NoteReader:
    """Each finding is a list of errors, of which the note's row must have one."""

    def __init__(self, words: Words) -> None:
        self._words, self._resembled, self._mentioned = words, cache(words.resembled), cache(self._mentioned_in)

    def findings(self, note: str, *, on_a_verdict: bool) -> list[list[str]]:
        """A class that stands alone is a finding, as in any cell, and so is prose that finds fault with one.

        A note on the verdict itself is about errors, so it may not mention only classes that the row lacks.
        """
        findings, in_passing = [], []
        for clause in _clauses(note):
            *labels, answer = map(str.strip, _LABEL_END.split(clause))
            if labels and _NO.fullmatch(answer) and _DONE_WELL.search(labels[-1]):  # "Dose correct: no"
                findings.append(self._mentioned(labels[-1]))
            if labels and (_NO.fullmatch(answer) or _FINE.fullmatch(answer)):
                continue
            finds_fault = _FINDS_FAULT.search(clause)
            if self._is_critical(answer) or ((on_a_verdict or finds_fault) and _CRITICAL.search(clause)):
                findings.append([ANY_CRITICAL])
            findings += [[error] for error in self._resembled(answer)]
            if finds_fault:
                findings += [self._mentioned(part) for part in re.split(r" and (?!it\b)", clause)]
            elif on_a_verdict and not _CLEARS.search(clause):
                in_passing += self._mentioned(clause)
        if in_passing:
            findings.append([*in_passing, *(error for finding in findings for error in finding)])
        return [finding for finding in findings if finding]

    def _is_critical(self, text: str) -> bool:
        return not is_code(text) and self._words.grade(text) == "critical"

    def _mentioned_in(self, text: str) -> list[str]:
        return [name for line in textwrap.wrap(text, limits.NAME_CHARACTERS) for name in self._words.mentioned(line)]


def _clauses(note: str) -> Iterator[str]:
    """Without what is denied, as in "no dose error"."""
    for sentence in _SENTENCE_END.split(note):
        asserted = _DENIAL.sub("fine", sentence)
        yield from filter(None, map(str.strip, _CLAUSE_END.split(asserted)))
