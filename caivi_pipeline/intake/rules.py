"""What must hold of a parsed column. Light to import, unlike the pandera schema that enforces it."""

from collections.abc import Callable
from typing import NamedTuple

import polars as pl

BLANK = "is blank"
UNREADABLE = ";?"  # what a label is parsed to when it is not understood. No name can hold a semicolon.


class Rule(NamedTuple):
    """`holds` is true or null of each valid row. `cause` may look at the faulty cell, but never quotes it."""

    holds: pl.Expr
    cause: str | Callable[[str], str]


class Parsed(NamedTuple):
    """A column's values, under its name, and the rules that they must pass."""

    values: pl.Series
    rules: tuple[Rule, ...] = ()
    required: bool = False

    def also(self, *rules: Rule) -> Parsed:
        """With more rules."""
        return self._replace(rules=(*self.rules, *rules))
