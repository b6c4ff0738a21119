"""How far reviewers agree beyond chance."""

from functools import lru_cache

import numpy as np

from caivi_pipeline.common.figures import Estimate, Kappa
from caivi_pipeline.stats.bootstrap import resample, share_estimate
from caivi_pipeline.stats.draws import Counts, Draws, exponential, gamma, lower_end, upper_end
from caivi_pipeline.stats.indices import Floats
from caivi_pipeline.stats.patterns import Patterns, Sample
from caivi_pipeline.stats.rates import wilson

Table = tuple[int, int, int, int]  # both, first only, second only, neither


@lru_cache(maxsize=4096)
def cohens_kappa(table: Table, *, with_interval: bool = True) -> Kappa:
    """Kappa for a 2x2 table, with positive agreement: 2 both / (2 both + first only + second only).

    For the interval each cell is drawn from Gamma(count), and E from Exponential(1). The lower end adds E/2 to each
    disagreeing cell, and the upper end adds E to the smaller agreeing cell.
    """
    both, first, second, neither = table
    flags = 2 * both + first + second
    positive = 2 * both / flags if flags else None
    if sum(table) in (both, neither):
        answer = "flagged every output" if both else "flagged nothing" if neither else "assessed no output in common"
        return Kappa(None, None, None, table, positive, f"the two sides {answer}")
    kappa = _kappa(float(both), float(first), float(second), float(neither))
    if not with_interval:
        return Kappa(kappa, None, None, table, positive, None)

    a, b, c, d = (gamma(count, slot=slot) for slot, count in enumerate(table))
    extra = exponential()
    half = extra * np.float32(0.5)
    low = lower_end(_kappa(a, b + half, c + half, d))
    high = upper_end(_kappa(a + extra, b, c, d) if both <= neither else _kappa(a, b, c, d + extra))
    return Kappa(kappa, max(-1.0, min(kappa, low)), min(1.0, max(kappa, high)), table, positive, None)


def _kappa[Cell: (float, Draws)](both: Cell, first: Cell, second: Cell, neither: Cell) -> Cell:
    chance = (both + first) * (first + neither) + (both + second) * (second + neither)
    return 2 * (both * neither - first * second) / chance


def weighted_kappa(first: Floats, second: Floats, counts: Counts) -> float | None:
    """Quadratic-weighted kappa for pairs of ratings, with distances on the scale itself. None if nothing varies."""
    if np.ptp([first, second]) == 0:
        return None
    share = counts / counts.sum()
    mean_first, mean_second = share @ first, share @ second
    by_chance = (
        share @ (first - mean_first) ** 2 + share @ (second - mean_second) ** 2 + (mean_first - mean_second) ** 2
    )
    return float(1 - share @ (first - second) ** 2 / by_chance)


def krippendorffs_alpha(raters: Counts, flags: Counts, outputs: Counts) -> float | None:
    """Nominal alpha, where `outputs[i]` outputs were each flagged by `flags[i]` of their `raters[i]` reviewers.

    Every output needs two reviewers or more. None if nothing varies.
    """
    verdicts, flagged = int(outputs @ raters), int(outputs @ flags)
    if flagged in (0, verdicts):
        return None
    disagreement = float(outputs @ (flags * (raters - flags) / (raters - 1)))
    return 1 - (verdicts - 1) * disagreement / (flagged * (verdicts - flagged))


def stratified_share(hits: Counts, misses: Counts, weights: Floats) -> Estimate | None:
    """hits / (hits + misses), where each stratum's outputs stand for `weights` outputs each. None with no outputs."""
    used = hits + misses > 0
    if not used.any():
        return None
    if np.ptp(weights[used]) == 0:
        return wilson(int(hits.sum()), int((hits + misses).sum()))
    counts = np.concatenate([hits, misses])
    totals, sizes = np.concatenate([weights, 0 * weights]), np.concatenate([weights, weights])
    (drawn,) = resample([Sample(Patterns(totals[counts > 0], sizes[counts > 0], counts[counts > 0]), worst=1.0)])
    return share_estimate(drawn)
