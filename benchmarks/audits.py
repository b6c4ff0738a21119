"""Synthetic audits of many shapes, for the benchmarks."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from caivi_pipeline import Profile

ACUITY = Profile().acuity


@dataclass(frozen=True)
class Shape:
    """A fifth of the reviews are second opinions, unless `automatic` makes all but 1 in 100 a labeller's."""

    reviews: int
    releases: int = 4
    reviewers: int = 8
    classes: int | None = None  # None for the default ten
    files: int = 1
    clustered: bool = False
    automatic: bool = False
    note_characters: int = 0

    def profile(self) -> str:
        line = "class_{} = {{ weight = {}, harm = {}, intercept = 0.4 }}"
        classes = [line.format(n, round(1 / (1 + n), 3), round(0.1 / (1 + n), 4)) for n in range(self.classes or 0)]
        return "\n".join(["[classes]", *classes]) if classes else ""

    def table(self, seed: int = 0) -> pl.DataFrame:
        rng = np.random.default_rng(seed)
        outputs = self.reviews - self.reviews // (100 if self.automatic else 5)
        output = np.concatenate([np.arange(outputs), rng.permutation(outputs)[: self.reviews - outputs]])
        second = np.arange(self.reviews) >= outputs
        first_role = "automatic" if self.automatic else "physician"
        role = pl.Series([first_role, "pharmacist"]).gather(second.astype(int))
        columns = {
            "release": "r" + pl.Series(output % self.releases + 1).cast(pl.String),
            "output_id": "note-" + pl.Series(output // self.releases).cast(pl.String),
            "reviewer": role + "-" + pl.Series(rng.integers(self.reviewers // 2, size=self.reviews)).cast(pl.String),
            "role": role,
            "setting": pl.Series(list(ACUITY)).gather(rng.binomial(3, 0.2, outputs)[output]),
            "errors": self._errors(rng, output),
            "reviewed_at": np.datetime64("2026-01-01") + rng.integers(365, size=self.reviews).astype("timedelta64[D]"),
        }
        if self.clustered:  # sizes from 1 to a few hundred
            patient = (outputs / 6 * rng.random(outputs) ** 2).astype(int)
            columns["cluster"] = "patient-" + pl.Series(patient[output]).cast(pl.String)
        table = pl.DataFrame(columns).sample(fraction=1, shuffle=True, seed=seed)
        note = ('Said "no pain", then left. ' * self.note_characters)[: self.note_characters]
        return table.with_columns(note=pl.lit(note)) if note else table

    def _errors(self, rng: np.random.Generator, output: np.ndarray) -> pl.Series:
        names = [f"class_{n}" for n in range(self.classes)] if self.classes else list(Profile().classes)
        rates = np.geomspace(1, 100, len(names))  # the gravest classes come first, and are rarest
        hardness = rng.exponential(size=output.max() + 1)
        seen = {
            name: (rng.random(len(hardness)) < rate * hardness)[output] & (rng.random(len(output)) < 0.9)
            for name, rate in zip(names, 0.2 * rates / rates.sum(), strict=True)
        }
        listed = pl.concat_str([pl.when(name).then(pl.lit(name)) for name in names], separator=";", ignore_nulls=True)
        return pl.DataFrame(seen).select(listed.replace("", "none")).to_series()
