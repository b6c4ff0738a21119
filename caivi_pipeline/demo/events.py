"""Synthetic safety events: a follow-up of every output in a sample, at four hospitals that do not exist."""

import datetime as dt

import numpy as np
import polars as pl

from caivi_pipeline.profile.vocabulary import DEFAULT_ACUITY, NO_ERRORS

EVENTS_FILE = "synthetic-follow-up.csv"
EVENTS_PROFILE = f'[events]\ncomplete = ["{EVENTS_FILE}"]\n'  # what a profile needs to get interception rates from it

_OUTPUTS = 12_000
_DAYS = 180
_SITES = [f"synthetic-site-{number}" for number in range(1, 5)]
_SETTING_SHARES = {"outpatient": 0.45, "inpatient": 0.3, "icu_ed": 0.15, "pediatric": 0.1}
# Each class's share of outputs, harm and interception. They are not the defaults, so there is something to find.
_TRUTH = {
    NO_ERRORS: (0.72, 0.0, 0.03),
    "omission": (0.09, 0.09, 0.12),
    "dose": (0.05, 0.06, 0.68),
    "fabrication": (0.05, 0.07, 0.2),
    "minor_inaccuracy": (0.06, 0.003, 0.15),
    "wrong_therapy": (0.02, 0.1, 0.4),
    "reasoning": (0.009, 0.18, 0.25),
    "allergy": (0.001, 0.1, 0.6),
}


def synthetic_events(seed: int, today: dt.date) -> pl.DataFrame:
    """A row for each output that was followed up, with its error or none."""
    random = np.random.default_rng(seed)
    shares, harm, intercept = np.array(list(_TRUTH.values())).T
    classes = random.choice(len(_TRUTH), _OUTPUTS, p=shares)
    settings = random.choice(list(_SETTING_SHARES), _OUTPUTS, p=list(_SETTING_SHARES.values()))
    acuity = np.array([DEFAULT_ACUITY[setting] for setting in settings])
    intercepted = random.random(_OUTPUTS) < intercept[classes]
    harmed = ~intercepted & (random.random(_OUTPUTS) < harm[classes] * acuity)
    days = np.sort(random.integers(_DAYS, size=_OUTPUTS)).astype("timedelta64[D]")
    columns = {
        "date": np.datetime64(today - dt.timedelta(_DAYS)) + days,
        "site": random.choice(_SITES, _OUTPUTS),
        "setting": settings,
        "class": np.array(list(_TRUTH))[classes],
        "intercepted": np.where(intercepted, "yes", "no"),
        "harmed": np.where(harmed, "yes", "no"),
    }
    return pl.DataFrame(columns).with_columns(origin=pl.lit("synthetic"))
