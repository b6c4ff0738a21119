"""The gate's false passes and false fails, and the reviews that a verdict takes."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from benchmarks.simulation_audits import LIMIT, USUAL
from benchmarks.simulation_looks import reviews_until, scorecards
from benchmarks.simulation_streams import Study, draw_stream

Rows = Iterator[dict[str, str]]

_BATCH = 100  # streams in memory at once
_WORST = {"reasoning": 1.0}
_THIN = {"outpatient": 0.99, "inpatient": 0.005, "icu_ed": 0.003, "pediatric": 0.002}
_YEAR = {"outputs": 3000, "days": 365}

ONE_SETTING = Study("one setting")
WORST_CLASS = Study("worst class only", mix=_WORST)
MIXED = Study("mixed settings", settings=USUAL.settings)
STEERED = Study("mixed settings, steered", settings=USUAL.settings, sample="steered")
THIN = Study("thin settings", mix=_WORST, settings=_THIN, sample="declared")
CLUSTERS = Study("clusters", patients="whole")
TWO_PHASES = Study("two phases", labeller=True)
DOUBLED = Study("a fifth reviewed twice", doubled=0.2)
ALL_DOUBLED = Study("all reviewed twice", doubled=1)
SKIPPED = Study("2% skipped", skipped=0.02)
RETURNING = Study("a year, returning patients", patients="returning", **_YEAR)
MIXED_YEAR = replace(STEERED, name="a year, mixed settings", **_YEAR)
LAGGING = Study("a year, two phases", labeller=True, **_YEAR)
STUDIES = (
    ONE_SETTING, WORST_CLASS, MIXED, STEERED, THIN, CLUSTERS, TWO_PHASES, DOUBLED, ALL_DOUBLED, SKIPPED,
    RETURNING, MIXED_YEAR, LAGGING,
)  # fmt: skip
OUTSIDE = (
    Study("Reviewers find 60%", mix=_WORST, finds=0.6),
    Study("The same, up to 100,000 reviews", mix=_WORST, finds=0.6, outputs=100_000, step=1000),
    Study("Reviewers find 50%", mix=_WORST, finds=0.5),
    Study("Two reviewers find 75% each, and their misses correlate at 0.3", doubled=1, misses_correlate=0.3),
    Study("The same, at 60% each", finds=0.6, doubled=1, misses_correlate=0.3),
    *(Study(f"Errors of the worst class come only {n} at once", mix=_WORST, at_once=n, finds=0.63) for n in (2, 3, 6)),
    Study("Whole patients are sampled, and all the risk is in rare ones with 50 outputs", mix=_WORST, patients="rare"),
    Study("Half of the outputs with an error of the worst class are skipped", mix=_WORST, worst_skipped=0.5),
)


def times_to(verdict: str, study: Study, cri: float, audits: int, rng: np.random.Generator) -> np.ndarray:
    """For each of some new audits, the outputs listed by the time that the gate first gives a verdict, or infinity."""
    batches = (min(_BATCH, audits - start) for start in range(0, audits, _BATCH))
    return np.concatenate([reviews_until(verdict, [draw_stream(study, cri, rng) for _ in range(n)]) for n in batches])


def false_verdicts(audits: int, rng: np.random.Generator) -> Rows:
    """A tool at the limit. Reviewers who miss most make a pass likeliest, and those who miss nothing a fail."""
    for study in STUDIES:
        passes, fails = (
            times_to(verdict, replace(study, finds=finds), LIMIT, audits, rng)
            for verdict, finds in (("pass", 0.63), ("fail", 1.0))
        )
        yield {"Study": study.name, "False passes": _share(passes), "False fails": _share(fails)}


def reviews_needed(audits: int, rng: np.random.Generator) -> Rows:
    """The median reviewed outputs until a good tool passes, and until a bad one fails."""
    for study in (ONE_SETTING, MIXED, STEERED, CLUSTERS, TWO_PHASES, DOUBLED, ALL_DOUBLED):
        passes = {cri: times_to("pass", study, cri, audits if cri else audits // 5, rng) for cri in (0, 5, 8)}
        yield {
            "Study": study.name,
            **{f"CRI {cri} passes": _median(times, study) for cri, times in passes.items()},
            "CRI 8 passes within 1,000": f"{np.mean(passes[8] <= 1000):.0%}",
            "CRI 40 fails": _median(times_to("fail", study, 40, audits, rng), study),
        }


def monitoring(years: int, rng: np.random.Generator) -> Rows:
    """A tool at CRI 5, on five random days after its first pass. Then one that goes to CRI 30 after nine months."""
    seldom = replace(RETURNING, name="a year, patients who return less often", visits=1)
    for study in (Study("a year, one setting", **_YEAR), RETURNING, MIXED_YEAR, LAGGING, seldom):
        streams = [draw_stream(study, 5, rng) for _ in range(years)]
        firsts = reviews_until("pass", streams)
        days = [
            (stream, int(time))
            for stream, first in zip(streams, firsts, strict=True)
            if first < study.outputs
            for time in rng.integers(first, study.outputs, 5)
        ]
        passing = [card.gate.verdict == "pass" for card in scorecards(days)]
        yield {
            "Study": study.name,
            "Pass in the year": f"{np.isfinite(firsts).mean():.0%}",
            "Later days that still pass": f"{np.mean(passing):.1%}" if passing else "",
        }


def going_bad(years: int, rng: np.random.Generator) -> Rows:
    """A tool that is at CRI 5 for a year, and then worse. Each cell is the share that passes at that month's end."""
    study = Study("", outputs=4500, days=546)
    for cri in (20, 30, 55):
        streams = [draw_stream(study, np.where(np.arange(study.outputs) < 3008, 5, cri), rng) for _ in range(years)]
        row = {"CRI becomes": f"{cri}"}
        for months in (1, 2, 3):
            end = np.datetime64("2027-01") + np.timedelta64(months, "M")
            cards = scorecards([(stream, int(np.sum(stream.day < end))) for stream in streams])
            row[f"Month {months}"] = f"{np.mean([card.gate.verdict == 'pass' for card in cards]):.0%}"
        yield row


def outside_the_promise(audits: int, rng: np.random.Generator) -> Rows:
    """A tool at the limit, where something that the gate assumes is false."""
    for study in OUTSIDE:
        passes = times_to("pass", study, LIMIT, audits // 4 if study.outputs > 5000 else audits, rng)
        yield {"What is the case": study.name, "False passes": f"{np.isfinite(passes).mean():.0%}"}


def _share(times: np.ndarray) -> str:
    return f"{np.isfinite(times).mean():.1%}"


def _median(times: np.ndarray, study: Study) -> str:
    median = np.quantile(times, 0.5, method="higher")
    return f"{median:,.0f}" if np.isfinite(median) else f"over {study.outputs:,}"
