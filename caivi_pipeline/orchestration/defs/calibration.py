"""The calibration asset, which the files in events/ feed, and its checks. SciPy is loaded only when it runs."""

from typing import TYPE_CHECKING, Any

import dagster as dg

from caivi_pipeline.common.errors import RefusedError
from caivi_pipeline.orchestration.defs.metadata import links
from caivi_pipeline.orchestration.defs.reports import scorecard
from caivi_pipeline.orchestration.defs.resource import Caivi, discreet
from caivi_pipeline.orchestration.defs.values import IO_MANAGER
from caivi_pipeline.orchestration.runs.checks import PANDERA, bullets
from caivi_pipeline.project.events import ProjectEvents

if TYPE_CHECKING:
    from caivi_pipeline.calibrate.types import Calibration

PANDERA_CHECK = PANDERA.name
PREDICTION_CHECK = "predicts_better"
EVIDENCE_CHECK = "lower_risk_is_supported"
_CHECKS = {
    PANDERA_CHECK: "Every row of every file in events/ fits the pandera schema. Until then nothing is proposed.",
    PREDICTION_CHECK: "Out of sample, the proposed values have a lower Brier score, by more than chance explains.",
    EVIDENCE_CHECK: "No fitted value had to be kept back because it would lower risk on weak evidence.",
}


@dg.asset(
    deps=[scorecard],
    group_name="calibration",
    kinds={"scipy", "html"},
    io_manager_key=IO_MANAGER,
    check_specs=[dg.AssetCheckSpec(name, asset="calibration", description=about) for name, about in _CHECKS.items()],
)
@discreet
def calibration(caivi: Caivi) -> dg.MaterializeResult[None]:
    """Harm and interception values fitted to the files in events/, as a report and a proposed profile."""
    from caivi_pipeline.calibrate.advice import headline
    from caivi_pipeline.calibrate.files import refresh_calibration
    from caivi_pipeline.calibrate.types import Calibration

    result = refresh_calibration(caivi.project, quiet_seconds=caivi.quiet_seconds)
    if isinstance(result, Calibration):
        events = ProjectEvents(caivi.project)
        caivi.session.notes.append(f"Calibrated on events/. {headline(result)} Open {events.report}")
        return dg.MaterializeResult(metadata=_metadata(result, events), check_results=_checks(result))
    why = [line.strip() for line in str(result or "There are no files in events/.").splitlines()]
    if isinstance(result, RefusedError):
        caivi.session.events_refusal = result.detail
    nothing = ["Nothing was proposed."]
    checks = [_check(PANDERA_CHECK, result is None, why), _check(PREDICTION_CHECK, False, nothing)]
    return dg.MaterializeResult(check_results=[*checks, _check(EVIDENCE_CHECK, True, nothing)])


def _checks(result: Calibration) -> list[dg.AssetCheckResult]:
    from caivi_pipeline.calibrate import words

    better = result.validation is not None and result.validation.verdict == "better"
    return [
        _check(PANDERA_CHECK, True, [words.sources(result)]),
        _check(PREDICTION_CHECK, better, [words.verdict(result)]),
        _check(EVIDENCE_CHECK, not result.doubts, words.doubts(result)),
    ]


def _check(name: str, passed: bool, reasons: list[str]) -> dg.AssetCheckResult:
    severity = dg.AssetCheckSeverity.ERROR if name == PANDERA_CHECK else dg.AssetCheckSeverity.WARN
    metadata = {"reasons": bullets(reasons)} if reasons else {}
    return dg.AssetCheckResult(check_name=name, passed=passed, severity=severity, metadata=metadata)


def _metadata(result: Calibration, events: ProjectEvents) -> dict[str, Any]:
    from caivi_pipeline.calibrate import words
    from caivi_pipeline.calibrate.advice import headline

    judged = result.validation
    summary = [
        headline(result),
        *words.gate_changes(result),
        *words.tier_changes(result),
        *words.interception(result),
        *words.notes(result),
    ]
    return {
        "summary": bullets(summary),
        **links(events.project, events.report),
        "proposed_profile": dg.MetadataValue.path(events.proposal),
        "events": sum(each.rows for each in result.files),
        "classes_calibrated": sum(bool(fit.provenance) for fit in result.classes.values()),
        "advice": result.advice,
        "gate_changes": len(result.gate_changes),
        "tier_changes": len(result.tier_changes),
    } | ({"brier_before": judged.before.brier, "brier_after": judged.after.brier} if judged else {})
