"""One hold for each output that has a sentinel finding."""

import json
from collections.abc import Iterator
from typing import Any

from caivi_pipeline.common.drops import ReleaseName
from caivi_pipeline.common.holds import Raised
from caivi_pipeline.common.reviews import Finding
from caivi_pipeline.common.words import label, listed
from caivi_pipeline.holds.found import Found
from caivi_pipeline.holds.reports import saves_with_news
from caivi_pipeline.warehouse.database import Warehouse


def sentinel_holds(warehouse: Warehouse, name: ReleaseName) -> Iterator[Found]:
    """The subject names what was found, and the saves that reported it, so a further error or report is a new hold."""
    histories = warehouse.named_query("sentinel_findings", name, needs="output_labels")
    if histories.is_empty():
        return
    worded = {
        history: (json.dumps(findings), _reason(findings, setting))
        for history, setting, findings in histories.select("history_key", "setting", "findings").iter_rows()
    }
    errors = {
        history: [Finding(each["class"], "critical" if each["critical"] else None) for each in findings]
        for history, findings in histories.select("history_key", "findings").iter_rows()
    }
    outputs = warehouse.outputs(name).select("output_key", "output_id", "history_key")
    held = outputs.join(histories.select("history_key"), "history_key", maintain_order="left").rows()
    saves = saves_with_news(warehouse, name, {key: errors[history] for key, _, history in held})
    for key, output, history in held:
        what, reason = worded[history]
        yield Found(Raised("sentinel", " ".join([what, *saves[key], output]), reason), [output])


def _reason(findings: list[dict[str, Any]], setting: str) -> str:
    errors = listed(label(each["class"]) + (" graded critical" if each["critical"] else "") for each in findings)
    finding = f"a sentinel error in one {label(setting)} output: {errors}"
    if any(each["by_a_person"] for each in findings):
        return (
            f"A reviewer found {finding}. Look into it and record what was done with `caivi resolve`, "
            "or have an adjudicator overrule it if it is no error."
        )
    return f"The automatic labeller flagged {finding}. Have a clinician review the output, which decides it."
