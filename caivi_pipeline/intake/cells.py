"""A column's cells, held so that each distinct text is parsed once."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import polars as pl

from caivi_pipeline.intake import limits

_SPACE = " \t\r\n\x0b\x0c\xa0\u2007\u2009\u202f\u3000\u200b\u200e\u200f\ufeff"
_KEPT_AS_TEXT = r'^="(.*)"$'  # how some exports stop a spreadsheet from turning 007 into 7
_KEPT_FROM_FORMULAS = r"^'([=+@-])"  # how ours and others stop it from taking -1a for a formula
_NOT_IN_A_PLAIN_CODE = r"[^(-<>-~]"
_USUAL_CODE = r"^[^#+]*[0-9][^#+]*$"
_MAY_NEED_TIDYING = r"""^ | $|[^ -~]|^$|^="|^'[=+@-]"""


def tidy(text: pl.Series) -> pl.Series:
    """Trimmed and in one Unicode form, with null for a blank."""
    is_plain = not (text.str.contains(_NOT_IN_A_PLAIN_CODE).any() or (text == "").any())  # quick, and true of most IDs
    if is_plain or not text.str.contains(_MAY_NEED_TIDYING).any():
        return text
    plain = text.str.strip_chars(_SPACE).str.replace(_KEPT_AS_TEXT, "$1").str.replace(_KEPT_FROM_FORMULAS, "$1")
    return plain.str.normalize("NFC").replace("", None)


@dataclass(frozen=True)
class Cells:
    """Row i holds `texts[codes[i]]`. A column whose cells seldom repeat has no codes, and a text for each row."""

    texts: pl.Series
    codes: pl.Series | None = None

    @classmethod
    def of(cls, column: pl.Series) -> Self:
        """From text that is already tidy, or from a Categorical that has its categories to itself."""
        if not isinstance(column.dtype, pl.Categorical):
            return cls(column)
        texts = tidy(column.dtype.categories.to_series()).extend_constant(None, 1)
        return cls(texts, column.to_physical().fill_null(len(texts) - 1))

    @classmethod
    def blank(cls, rows: int) -> Self:
        """Nothing in any row."""
        return cls(pl.Series([None], dtype=pl.String), pl.zeros(rows, pl.UInt32, eager=True))

    @cached_property
    def unusual(self) -> pl.Series:
        """The texts with no digit, or with a # or a +. Few IDs are like that, so the checks of IDs start from these."""
        texts = pl.LazyFrame({"text": self.texts})
        return texts.filter(~pl.col("text").str.contains(_USUAL_CODE)).collect(engine="streaming").to_series()

    def spread(self, values: pl.Series) -> pl.Series:
        """From a value for each of `texts` to a value for each row."""
        if self.codes is None:
            return values
        if values.null_count() == len(values):
            return values.clear(len(self.codes))  # takes no memory
        return values.new_from_index(0, len(self.codes)) if len(values) == 1 else values.gather(self.codes)

    def map(self, parse: Callable[[str], Any], dtype: pl.DataType, blank: Any = None) -> pl.Series:
        """Each row's parsed value. A cell that is far too long is cut first, and refused by the length check."""
        texts = self.texts.str.head(limits.CELL_CHARACTERS + 1).to_list()
        return self.spread(pl.Series([blank if text is None else parse(text) for text in texts], dtype=dtype))

    def rows(self) -> pl.Series:
        """The text in each row."""
        return self.spread(self.texts)

    def filled(self) -> pl.Series:
        """Marks the rows that are not blank."""
        return self.spread(self.texts.is_not_null())

    def among(self, texts: pl.Series) -> pl.Series:
        """Marks the rows that hold one of some texts."""
        return self.spread(self.texts.is_in(texts.implode()))

    def text(self, row: int) -> str | None:
        """The text in one row, counted from 0."""
        found: str | None = self.texts[row if self.codes is None else self.codes[row]]
        return found

    def keep(self, rows: pl.Series) -> Self:
        """Only the rows that are marked."""
        if self.codes is None:
            return type(self)(self.texts.filter(rows))
        return type(self)(self.texts, self.codes.filter(rows))

    def fill(self, text: str) -> Self:
        """With `text` in the blanks."""
        return type(self)(self.texts.fill_null(text), self.codes)
