"""Matching the names that people type against the names that we know."""

import datetime as dt
import difflib
import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

_GAPS = re.compile(r"[\s_/\-\u2010-\u2015]+")

# What two spellings of one name or ID may differ in, once both are in NFKC and lower case. The patterns are in the
# syntax that Python and polars share, and each is replaced by its groups with the given text between them.
SKELETON_STEPS = (
    (r"[\s\u00ad\u034f\u061c\u180e\u200b-\u200f\u202a-\u202e\u2060-\u206f\ufe00-\ufe0f\ufeff]+()()", ""),
    (r"^[\W_]+()()", ""),
    (r"()()[\W_]+$", ""),
    (r"()[_\u2010-\u2015\u2212]()", "-"),
    (r"([^0-9])-+()", ""),
    (r"()-+([^0-9])", ""),
    (r"(),()", "."),
    (r"^(?:version|ver|v)\.?()([0-9])", ""),
    (r"(^|[^0-9])0+([0-9])", ""),  # 007
    (r"([0-9])(?:\.0)+($|[^0-9.])", ""),  # 2.4.0
)
LAST_DECIMAL_ZEROS = (r"([0-9]\.[0-9]*[1-9])0+($|[^0-9.])", "")  # 2.40, which may also be what follows 2.39
_LAST_DECIMAL = re.compile(r"(.*[0-9]\.)([0-9]{0,17}[0-9]0)([^0-9.].*)?")
_SHORTEST_MISTYPED = 5  # letters
_SPREADSHEET_DATES = ("%d-%b %Y", "%d. %b %Y", "%Y-%m-%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")


def skeleton(text: str, steps: Iterable[tuple[str, str]] = (*SKELETON_STEPS, LAST_DECIMAL_ZEROS)) -> str:
    """What is left of a name without the ways in which people and spreadsheets vary it."""
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, between in steps:
        text = re.sub(pattern, rf"\g<1>{between}\g<2>", text)
    return text


def predecessor(exact: str) -> str | None:
    """The 1.9 that a 1.10 would follow. Both are skeletons by `SKELETON_STEPS` alone."""
    parts = _LAST_DECIMAL.fullmatch(exact)
    return f"{parts[1]}{int(parts[2]) - 1}{parts[3] or ''}" if parts else None


def is_mistyped(a: str, b: str) -> bool:
    """Whether two names differ only inside one long word: by the order of its letters, or by one letter."""
    words = name_key(a).split("_"), name_key(b).split("_")
    differing = [sorted(pair, key=len) for pair in zip(*words, strict=False) if pair[0] != pair[1]]
    if len(words[0]) != len(words[1]) or len(differing) != 1:
        return False
    short, long = differing[0]
    if len(long) < _SHORTEST_MISTYPED or not (short + long).isalpha():
        return False
    inside = range(1, len(long) - 1)  # a letter at either end may well tell two tools apart
    return sorted(short) == sorted(long) or any(
        long[:place] + long[place + 1 :] in (short, short[:place] + short[place + 1 :]) for place in inside
    )


def before_it_was_a_date(text: str) -> list[str]:
    """What may have been typed, with points, where a spreadsheet saved a date. 02-Apr was 2.4 or 4.2, or 2-4."""
    dated = f"{text} 2000" if text[-1:].isalpha() else text.removesuffix(" 00:00:00")
    for form in _SPREADSHEET_DATES:
        with suppress(ValueError):
            day = dt.date.strptime(dated, form)
            pairs = sorted({f"{day.day}.{day.month}", f"{day.month}.{day.day}"})
            return [*pairs, *(f"{pair}.{day.year % 100}" for pair in pairs)]
    return []


def name_key(text: str) -> str:
    """One spelling for a name, whatever its letter case, spacing, hyphens or Unicode form."""
    return _GAPS.sub("_", unicodedata.normalize("NFKC", text).casefold()).strip("_")


def person_key(name: str) -> str:
    """One spelling for Ana Lee, ana.lee and ANA_LEE."""
    return name_key(name.replace(".", " "))


def loose(text: str) -> str:
    """Text without its letter case and spacing, but with its punctuation."""
    return " ".join(text.casefold().split())


def nearest(text: str, known: Iterable[str]) -> str | None:
    """The known name that `text` is most likely a misspelling of."""
    by_key = {name_key(name): name for name in known}
    matches = difflib.get_close_matches(name_key(text), by_key, n=1)
    return by_key[matches[0]] if matches else None


def suggestion(text: str, known: Iterable[str]) -> str:
    """A clause to append to a message, or nothing if no known name is close."""
    match = nearest(text, known)
    return f" (did you mean {match}?)" if match else ""


def natural_order(name: str) -> tuple[list[tuple[int, str]], str]:
    """A sort key that puts v2 before v10."""
    parts = re.split(r"([0-9]+)", name.casefold())
    numbers_by_length = [(len(p.lstrip("0")), p.lstrip("0")) if i % 2 else (0, p) for i, p in enumerate(parts)]
    return numbers_by_length, name
