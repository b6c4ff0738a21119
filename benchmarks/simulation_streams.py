"""Synthetic audits as they grow, reviewed by people who miss errors.

A stream holds every output that an audit will ever have. A look sees those that were listed for review by then.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np
import polars as pl

from benchmarks.simulation_audits import CLASSES, PROFILE, RISKS, SCALE, USUAL, difficulty, validated
from caivi_pipeline.profile import Profile
from caivi_pipeline.warehouse.lookups import class_values

SETTINGS = list(PROFILE.acuity)
ACUITY = np.array(list(PROFILE.acuity.values()))
SERIOUS = class_values(PROFILE, "weight") >= 0.25
LABELS = ("clean", "minor", "serious", "unlabelled")
FIRST_DAY = np.datetime64("2026-01-01")
NEVER = np.iinfo(np.int64).max

# One sentinel finding fails a release by itself, which would hide what the other rules do.
_NO_SENTINELS = {name: rate for name, rate in USUAL.mix.items() if not PROFILE.classes[name].sentinel}
_LABELLER_FINDS, _LABELLER_INVENTS = 0.7, 0.003
_LABELLED_FOR_EACH_REVIEW = 4
_FLAGS_FAVOURED = 5
_BIG_PATIENT, _BIG_PATIENTS_SHARE = 50, 0.05


@dataclass(frozen=True)
class Study:
    """How errors arise, how outputs are chosen and how well they are reviewed. Every setting has the same true CRI."""

    name: str
    mix: Mapping[str, float] = field(default_factory=lambda: _NO_SENTINELS)  # the classes' relative rates
    settings: Mapping[str, float] = field(default_factory=lambda: {"outpatient": 1.0})  # shares of the use
    sample: Literal["random", "declared", "steered"] = "random"  # the last two have a [use] table
    patients: Literal["unnamed", "whole", "returning", "rare"] = "unnamed"
    visits: int = 5  # outputs for each patient who could return
    labeller: bool = False
    at_once: int = 1  # errors that always come together
    finds: float = 0.75  # of the errors, for each reviewer
    doubled: float = 0.0  # the share of the outputs that a second clinician reads
    misses_correlate: float = 0.0
    skipped: float = 0.0  # of all outputs
    worst_skipped: float = 0.0  # of those with an error of the worst class
    outputs: int = 5000  # listed for review, at most
    days: int | None = None  # over which they come, if they have dates
    step: int = 50  # outputs between looks

    @property
    def profile(self) -> Profile:
        """The defaults, with the tool's use if the study declares it."""
        return PROFILE if self.sample == "random" else Profile(use={"simulated": dict(self.settings)})

    @property
    def shares(self) -> np.ndarray:
        """Each setting's share of the use."""
        return np.array([self.settings.get(name, 0.0) for name in SETTINGS])


@dataclass(frozen=True)
class Stream:
    """Arrays with a row for each output, in the order in which they are listed for review.

    An output `arrives` and is `listed` at a time, which is counted in outputs.
    """

    study: Study
    arrives: np.ndarray
    listed: np.ndarray
    setting: np.ndarray
    patient: np.ndarray | None
    automatic: np.ndarray | None  # errors by class, as are the next two
    first: np.ndarray
    second: np.ndarray
    doubled: np.ndarray
    skipped: np.ndarray

    @property
    def looks(self) -> range:
        """The times at which the gate is asked."""
        return range(self.study.step, self.study.outputs + 1, self.study.step)

    def listed_by(self, time: int) -> slice:
        """The outputs that have been listed."""
        return slice(int(np.searchsorted(self.listed, time, side="right")))

    @cached_property
    def risk(self) -> np.ndarray:
        """The risk in each output's label."""
        return np.maximum(self.first, self.second) @ RISKS * ACUITY[self.setting] * ~self.skipped

    @cached_property
    def stratum(self) -> np.ndarray:
        """Numbered by setting, and then by automatic label."""
        if self.automatic is None:
            return self.setting * len(LABELS) + LABELS.index("unlabelled")
        return self.setting * len(LABELS) + self.automatic.any(axis=1) + self.automatic[:, SERIOUS].any(axis=1)

    @cached_property
    def day(self) -> np.ndarray | None:
        """The day on which each output was made."""
        if not self.study.days:
            return None
        days = (self.arrives - 1) * self.study.days // self.study.outputs
        return FIRST_DAY + days.astype("timedelta64[D]")

    def reviews(self, time: int, release: int) -> pl.DataFrame:
        """What an audit file would hold by then, validated."""
        listed = self.listed <= time
        parts = [
            self._rows("physician-1", "physician", self.first, listed),
            self._rows("physician-2", "physician", self.second, listed & self.doubled),
        ]
        if self.automatic is not None:
            parts.append(self._rows("labeller", "automatic", self.automatic, self.arrives <= time))
        return validated(pl.concat(parts).with_columns(release=release))

    def _rows(self, reviewer: str, role: str, errors: np.ndarray, chosen: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame(errors[chosen], CLASSES, orient="row").with_columns(
            output_id=np.flatnonzero(chosen),
            reviewer=pl.lit(reviewer),
            role=pl.lit(role),
            setting=pl.Series(SETTINGS).gather(self.setting[chosen]),
            cluster=pl.lit(None if self.patient is None else self.patient[chosen], pl.Int64),
            output_date=pl.lit(None if self.day is None else self.day[chosen], pl.Date),
            skipped=self.skipped[chosen] & (role != "automatic"),
        )


def draw_stream(study: Study, cri: float | np.ndarray, rng: np.random.Generator) -> Stream:
    """A new audit of a tool with this true CRI, which may be given for each output in turn."""
    size = study.outputs * (_LABELLED_FOR_EACH_REVIEW if study.labeller else 1)
    chances = study.shares * ACUITY if study.sample == "steered" else study.shares
    setting = rng.choice(len(SETTINGS), size, p=chances / chances.sum())
    patient, hardness = _patients(study, size, rng)
    risk = np.array([SCALE.risk_at(each) for each in np.atleast_1d(cri)])
    errors = _errors(study, risk * hardness / ACUITY[setting], rng)
    automatic = _found(errors, _LABELLER_FINDS, rng) + _inventions(study, size, rng) if study.labeller else None
    arrives, listed = _times(study, automatic, rng)

    first, second = _found(errors, study.finds, rng), _found(errors, study.finds, rng)
    second = np.where(rng.random((size, 1)) < study.misses_correlate, first, second)
    skipped = rng.random(size) < np.where(
        errors[:, RISKS.argmax()], study.worst_skipped or study.skipped, study.skipped
    )
    doubled = (rng.random(size) < study.doubled) & ~skipped
    order = np.argsort(listed, kind="stable")
    columns = arrives, listed, setting, patient, automatic, first, second * doubled[:, None], doubled, skipped
    return Stream(study, *(None if column is None else column[order] for column in columns))


def _patients(study: Study, size: int, rng: np.random.Generator) -> tuple[np.ndarray | None, np.ndarray]:
    """Each output's patient, and how much likelier than usual it is to have an error."""
    match study.patients:
        case "whole":  # five outputs on average, all reviewed together
            patient = np.cumsum(rng.random(size) < 1 / 5)
            return patient, difficulty(4, size + 1, rng)[patient]
        case "returning":  # a tenth of the patients are five times as hard, and come ten times as often
            is_frequent = np.arange(size // study.visits) < size // study.visits // 10
            visits, hardness = np.where(is_frequent, 10.0, 1.0), np.where(is_frequent, 5.0, 1.0)
            patient = rng.choice(len(visits), size, p=visits / visits.sum())
            return patient, hardness[patient] / np.average(hardness, weights=visits)
        case "rare":  # the rest have one output each, and never an error
            odds = _BIG_PATIENTS_SHARE / _BIG_PATIENT / (1 - _BIG_PATIENTS_SHARE)
            is_big = rng.random(size) < odds / (1 + odds)
            patient = np.arange(size).repeat(np.where(is_big, _BIG_PATIENT, 1))[:size]
            return patient, is_big[patient] / _BIG_PATIENTS_SHARE
    return None, np.ones(size)


def _errors(study: Study, risk: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each output's errors by class, given its expected risk before acuity. They come singly, or `at_once`."""
    mix = np.array([study.mix.get(name, 0.0) for name in CLASSES])
    chance = np.outer(risk, mix / (mix @ RISKS) / study.at_once)
    whole = np.floor(chance)  # only the hardest patients' minor errors come more than once an output
    return study.at_once * (whole + (rng.random(chance.shape) < chance - whole)).astype(np.int16)


def _found(errors: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    found, at = np.zeros_like(errors), errors.nonzero()
    found[at] = rng.binomial(errors[at], share)
    return found


def _inventions(study: Study, size: int, rng: np.random.Generator) -> np.ndarray:
    return (rng.random((size, len(CLASSES))) < _LABELLER_INVENTS) & np.isin(CLASSES, list(study.mix))


def _times(study: Study, automatic: np.ndarray | None, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """When each output arrives, and when it is listed for review."""
    if automatic is None:
        return np.arange(1, study.outputs + 1), np.arange(1, study.outputs + 1)
    size, is_flagged = len(automatic), automatic.any(axis=1)
    if not study.days:  # the labeller has read them all, and clinicians favour its flags
        queue = rng.exponential(size=size) / np.where(is_flagged, _FLAGS_FAVOURED, 1)
        return np.zeros(size, np.int64), queue.argsort().argsort() + 1
    # Half of the flags are checked on the day, and a fifth of the rest up to two months later.
    arrives, batch = np.arange(size) // _LABELLED_FOR_EACH_REVIEW + 1, study.outputs * 60 // study.days
    listed = np.where(is_flagged, arrives, (arrives // batch + 1) * batch)
    return arrives, np.where(rng.random(size) < np.where(is_flagged, 0.5, 0.2), listed, NEVER)
