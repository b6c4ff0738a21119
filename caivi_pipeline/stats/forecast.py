"""How many reviews a pass is likely to take: E itself, worked out on the audit grown at its observed rates."""

import math
from dataclasses import fields, replace

import numpy as np

from caivi_pipeline.stats.evidence import Strata, Terms, Units, would_pass
from caivi_pipeline.stats.indices import Floats

_LARGEST_PRACTICAL = 1_000_000
_EXACT_UP_TO = 5000  # reviews; past it the search stops within 2%


def reviews_to_pass(strata: Strata, units: Units, terms: Terms, *, steered: bool) -> int | None:
    """The reviewed outputs, in all, at which E would reach 40. None if no practical number would do.

    If `steered`, further reviews go to the strata that have the fewest for their share times their acuity, as a draw
    sends them. Otherwise they keep the audit's own mix, or the population's if there is no review yet.

    >>> one = np.ones(1)
    >>> outpatient = Strata(one, one, np.array([0]), detection=0.6289 * one, declared=np.array([True]))
    >>> nothing_yet = supposed_units(outpatient, reviews=0 * one)
    >>> reviews_to_pass(outpatient, nothing_yet, Terms(limit=0.003719, worst=0.105), steered=False)
    232
    """
    reviewed = units.by_stratum(units.reviewed, strata)
    if would_pass(strata, units, terms):
        return math.ceil(float(reviewed.sum()))
    if not len(reviewed):
        return None
    aim = strata.share * strata.acuity if steered else reviewed if reviewed.any() else strata.share
    least = np.maximum(reviewed, 1) if steered else reviewed

    def grown(size: float) -> Units:
        return _grown(strata, units, terms, np.maximum(least, size * aim / aim.sum()))

    low, high = 1.0, max(_LARGEST_PRACTICAL, 10 * reviewed.sum())
    if not would_pass(strata, grown(high), terms):
        return None
    while high / low > (1.00001 if low < _EXACT_UP_TO else 1.02):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if would_pass(strata, grown(middle), terms) else (middle, high)
    enough = grown(high)
    return math.ceil(float(enough.reviewed @ enough.copies))


def supposed_units(strata: Strata, reviews: Floats, *, error_rate: float = 0.0, error_risk: float = 0.0) -> Units:
    """An audit with so many reviews in each stratum, of which a share find one error whose r is `error_risk`."""
    stratum = np.tile(np.arange(len(reviews)), 2)
    return Units(
        unit=np.arange(len(stratum)),
        stratum=stratum,
        reviewed=np.ones(len(stratum)),
        skipped=np.zeros(len(stratum)),
        risk=np.concatenate([np.zeros(len(reviews)), error_risk * strata.acuity]),
        copies=np.concatenate([(1 - error_rate) * reviews, error_rate * reviews]),
    )


def _grown(strata: Strata, units: Units, terms: Terms, wanted: Floats) -> Units:
    """More units like those seen. A stratum with no review is taken to be like the others, but for its acuity."""
    reviewed = units.by_stratum(units.reviewed, strata)
    seen = reviewed > 0
    growth = np.divide(wanted, reviewed, out=np.ones(len(wanted)), where=seen)
    outputs = units.reviewed + units.skipped
    unit_growth = units.by_unit(growth[units.stratum] * outputs) / units.by_unit(outputs)
    more = replace(units, copies=units.copies * unit_growth[units.unit])
    if seen.all():
        return more
    risk = float(strata.share[seen] @ (units.by_stratum(units.risk, strata)[seen] / reviewed[seen]))
    worst = terms.worst * float(strata.share[seen] @ strata.acuity[seen])
    error_rate = min(1.0, risk / worst) if risk else 0.0
    rest = supposed_units(strata, wanted * ~seen, error_rate=error_rate, error_risk=terms.worst)
    rest = replace(rest, unit=rest.unit + len(unit_growth))
    return Units(*(np.concatenate([getattr(more, each.name), getattr(rest, each.name)]) for each in fields(Units)))
