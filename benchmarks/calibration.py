"""Checks calibration on events drawn with known values, times `caivi calibrate`, and prints Markdown tables.

Usage: python -m benchmarks.calibration [coverage] [speed]
"""

import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from benchmarks.speed import CAIVI, MILLION, line, table, timed
from caivi_pipeline.calibrate.evidence import Events
from caivi_pipeline.calibrate.fit import calibrate
from caivi_pipeline.intake.events import read_events
from caivi_pipeline.profile import Profile

CLASSES = ["allergy", "dose", "wrong_therapy", "omission", "negation", "fabrication"]


class Truth(NamedTuple):
    """The real harm and interception of `CLASSES`."""

    harm: np.ndarray
    intercept: np.ndarray

    @staticmethod
    def the_defaults(random: np.random.Generator) -> Truth:
        classes = Profile().classes
        return Truth(*np.array([(classes[name].harm, classes[name].intercept) for name in CLASSES]).T)

    @staticmethod
    def off_the_defaults(random: np.random.Generator) -> Truth:
        """Harm from 0.4 to 2.5 times its default, and interception within 0.2 of its own."""
        harm, intercept = Truth.the_defaults(random)
        return Truth(harm * 2.5 ** random.uniform(-1, 1, len(harm)), intercept + random.uniform(-0.2, 0.2, len(harm)))


def draw_events(truth: Truth, errors: int, vigilance: float, random: np.random.Generator) -> pl.DataFrame:
    """A complete follow-up, at five sites and in every default setting."""
    settings = Profile().acuity
    kind, setting = random.integers(len(CLASSES), size=errors), random.integers(len(settings), size=errors)
    intercepted = random.random(errors) < truth.intercept[kind] * vigilance
    harmed = ~intercepted & (random.random(errors) < truth.harm[kind] * np.array(list(settings.values()))[setting])
    columns = {
        "class": pl.Series(CLASSES)[kind],
        "setting": pl.Series(list(settings))[setting],
        "intercepted": intercepted,
        "harmed": harmed,
        "site": random.integers(5, size=errors),
        "date": np.datetime64("2026-01-01") + random.integers(365, size=errors).astype("timedelta64[D]"),
    }
    return pl.DataFrame(columns).with_row_index("output_id")


class Shares(NamedTuple):
    """Of the intervals, then of the trials."""

    harm_covered: float
    intercept_covered: float
    brier_fell: float
    called_better: float
    told_to_adopt: float


def simulate(
    draw_truth: Callable[[np.random.Generator], Truth], *, errors: int, vigilance: float, trials: int
) -> Shares:
    random, profile = np.random.default_rng(0), Profile(vigilance=vigilance)
    harms, intercepts, fell, better, adopt = [], [], [], [], []
    for _ in range(trials):
        truth = draw_truth(random)
        rows = read_events(draw_events(truth, errors, vigilance, random), profile, name="events")
        result = calibrate([Events("events", rows, complete=True)], profile)
        for fit, harm, intercept in zip(map(result.classes.get, CLASSES), *truth, strict=True):
            harms += [fit.harm.low <= harm <= fit.harm.high] if fit.harm else []
            intercepts.append(fit.intercept.low <= intercept <= fit.intercept.high)
        fell.append(result.validation.after.brier < result.validation.before.brier)
        better.append(result.validation.verdict == "better")
        adopt.append(result.advice.startswith("adopt"))
    return Shares(*(float(np.mean(each)) for each in (harms, intercepts, fell, better, adopt)))


def coverage() -> None:
    table("Truth", "Errors", "Vigilance", "Harm covered", "Intercept covered", "Brier fell", "Called better", "Adopt")
    cases = [("off the defaults", Truth.off_the_defaults, errors) for errors in (200, 2000, 20_000)]
    for name, truth, errors in [*cases, ("the defaults", Truth.the_defaults, 2000)]:
        for vigilance in (0.6, 1.3):
            shares = simulate(truth, errors=errors, vigilance=vigilance, trials=200)
            line(name, f"{errors:,}", vigilance, *(f"{share:.0%}" for share in shares))


def speed() -> None:
    random = np.random.default_rng(0)
    table("Events", "`calibrate --complete`, with the report and the profile")
    for errors in (200, MILLION):
        with tempfile.TemporaryDirectory() as folder:
            draw_events(Truth.off_the_defaults(random), errors, 1, random).write_csv(Path(folder, "events.csv"))
            command = "calibrate events.csv --complete --report report.html --output proposed.toml".split()
            line(f"{errors:,}", timed(Path(folder), CAIVI, *command, repeats=3))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["coverage", "speed"]:
        {"coverage": coverage, "speed": speed}[part]()
