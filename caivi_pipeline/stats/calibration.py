"""Harm and interception fitted to followed-up errors, and how well the fit predicts errors that it did not see."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaincinv, gammaincinv

from caivi_pipeline.common.figures import Estimate
from caivi_pipeline.stats.indices import MAX_INTERCEPTION, Floats, residual_risk
from caivi_pipeline.stats.rates import Z

PRIOR_WORTH = 20.0  # observations
FOLDS = 5
_FOLD_SEED = 9
_SMALLEST_PARAMETER = 0.5
_FEWEST_BINS, _MOST_BINS, _HARMS_PER_BIN = 3, 8, 10

Ints = NDArray[np.int64]
Gain = Literal["better", "unclear", "no better"]


def _sum_by(keys: Ints, values: Floats, size: int = 0) -> Floats:
    return np.bincount(keys, values, minlength=size).astype(np.float64)


class Tally(NamedTuple):
    """The evidence on some classes, or in some groups of errors."""

    caught: Floats  # this and `missed` count only errors from a sample that was followed up whole
    missed: Floats
    exposure: Floats  # acuity, summed over the errors that reached a patient and whose outcome is known
    harms: Floats

    def summed(self, keys: Ints, size: int = 0) -> Tally:
        """The total for each key."""
        return Tally(*(_sum_by(keys, each, size) for each in self))

    def at(self, keys: Ints) -> Tally:
        """The figures of these keys."""
        return Tally(*(each[keys] for each in self))


@dataclass(frozen=True)
class Values:
    """h and c for some classes, with the vigilance that they are used under."""

    harm: Floats
    intercept: Floats
    vigilance: float

    def at(self, keys: Ints) -> Values:
        """The values of these classes."""
        return Values(self.harm[keys], self.intercept[keys], self.vigilance)

    @property
    def risk(self) -> Floats:
        """r, the chance of harm from one error at an acuity of 1."""
        return residual_risk(self.harm, self.intercept, self.vigilance)


@dataclass(frozen=True)
class Posterior:
    """A Beta posterior for each class. The class's value is the Beta variable over `scale`, and at most 1."""

    alpha: Floats
    beta: Floats
    estimable: NDArray[np.bool_]
    scale: float = 1.0

    def mean_or(self, prior: Floats) -> Floats:
        """The posterior mean, or `prior` where the events say nothing."""
        return np.where(self.estimable, np.minimum(1, self.alpha / (self.alpha + self.beta) / self.scale), prior)

    def estimate(self, key: int) -> Estimate | None:
        """One class's mean and 95% interval, for which each parameter is floored at 0.5."""
        if not self.estimable[key]:
            return None
        alpha, beta = self.alpha[key], self.beta[key]
        ends = betaincinv(max(alpha, _SMALLEST_PARAMETER), max(beta, _SMALLEST_PARAMETER), [0.025, 0.975])
        value, low, high = np.minimum(1, np.array([alpha / (alpha + beta), *ends]) / self.scale).tolist()
        return Estimate(value, min(low, value), max(high, value))  # the floor can move the interval off the mean


def harm_posterior(prior: Values, tally: Tally) -> Posterior:
    """Beta(20 h + harms, 20 (1 - h) + A - harms), where A is the summed acuity of the errors that reached a patient."""
    alpha = PRIOR_WORTH * prior.harm + tally.harms
    return Posterior(alpha, PRIOR_WORTH + tally.exposure - alpha, tally.exposure > 0)


def intercept_posterior(prior: Values, tally: Tally) -> Posterior:
    """q = c v has Beta(20 q + caught, 20 (1 - q) + missed). c cannot be told from q if v is 0 or q is at its cap."""
    q = prior.intercept * prior.vigilance
    estimable = (tally.caught + tally.missed > 0) & (q < MAX_INTERCEPTION) & (prior.vigilance > 0)
    alpha, beta = PRIOR_WORTH * q + tally.caught, PRIOR_WORTH * (1 - q) + tally.missed
    return Posterior(alpha, beta, estimable, prior.vigilance or 1.0)


def fitted(prior: Values, tally: Tally) -> Values:
    """The posterior means."""
    harm, intercept = harm_posterior(prior, tally), intercept_posterior(prior, tally)
    return Values(harm.mean_or(prior.harm), intercept.mean_or(prior.intercept), prior.vigilance)


def held_out(prior: Values, groups: Tally, *, classes: Ints, folds: Ints) -> Values:
    """For each group of errors, its class's values as fitted without the group's own fold."""
    _, class_in_fold = np.unique(folds * len(prior.harm) + classes, return_inverse=True)
    everything, own = groups.summed(classes).at(classes), groups.summed(class_in_fold).at(class_in_fold)
    return fitted(prior.at(classes), Tally(*np.subtract(everything, own)))


def deal(counts: Ints) -> Ints:
    """Each count split among the folds, as if every error drew its own. An even split would flatter the fit."""
    return np.random.default_rng(_FOLD_SEED).multinomial(counts, np.full(FOLDS, 1 / FOLDS))


def brier(predicted: Floats, errors: Floats, harms: Floats) -> float:
    """The mean squared difference between the predicted chance of harm and the outcome, 1 or 0."""
    return float((harms @ (1 - predicted) ** 2 + (errors - harms) @ predicted**2) / errors.sum())


def judge(before: Floats, after: Floats, errors: Floats, harms: Floats) -> Gain:
    """Better only if the Brier score falls by more than chance explains.

    The variance comes from the predictions. That of the outcomes is zero while no harm has been seen, which would
    make any lowering of risk look certain.
    """
    gain = (brier(before, errors, harms) - brier(after, errors, harms)) * errors.sum()
    spread = np.maximum(before * (1 - before), after * (1 - after))
    chance = Z * math.sqrt(errors @ (4 * (after - before) ** 2 * spread))
    return "no better" if gain <= 0 else "better" if gain > chance else "unclear"


def curve(predicted: Floats, errors: Floats, harms: Floats) -> list[tuple[float, int, int]]:
    """The mean prediction, errors and harms in bins that expect about as many harms each, lowest prediction first."""
    levels, level = np.unique(predicted, return_inverse=True)
    errors, harms = _sum_by(level, errors), _sum_by(level, harms)
    expected = levels * errors
    wanted = np.clip(expected.sum() // _HARMS_PER_BIN, _FEWEST_BINS, _MOST_BINS)
    bins = (wanted * (expected.cumsum() - expected / 2) / (expected.sum() or 1)).astype(np.int64)
    sums = zip(*(_sum_by(bins, each).tolist() for each in (expected, errors, harms)), strict=True)
    return [(total / size, round(size), round(harmed)) for total, size, harmed in sums if size]


def observed_over_expected(observed: int, expected: float) -> Estimate:
    """A ratio of counts, with Garwood's exact Poisson interval."""
    low = float(gammaincinv(observed, 0.025)) if observed else 0.0
    return Estimate(observed / expected, low / expected, float(gammaincinv(observed + 1, 0.975)) / expected)
