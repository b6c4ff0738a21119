"""Label Studio's three exports, and Prodigy's binary tasks."""

import csv
import io
import json

import pytest

from caivi_pipeline.intake.faults import FileRefusedError
from tests.intake.forms import column, json_lines, read, refusal

DATA = {"release": "2.10", "setting": "ICU", "text": "Give 50 mg. Allergy: none known."}
TIME = "2026-05-04T15:35:51Z"


def control(name, kind, region=None, **value):
    place = {"start": 5, "end": 10} if region else {}
    return {"id": region, "from_name": name, "type": kind, "value": place | value}


def choices(name, *chosen, region=None):
    return control(name, "choices", region, choices=list(chosen))


def span(label, region):
    return control("span", "labels", region, labels=[label])


def tasks_of(*results, **data):
    """A task for each result, and one that nobody opened."""
    annotations = [[{"id": 1, "completed_by": 1, "updated_at": TIME, "result": each}] for each in results]
    return [
        {"id": number, "data": DATA | {"output_id": f"{number:03}"} | data, "annotations": each}
        for number, each in enumerate([*annotations, []], 1)
    ]


def short_form(regions):
    """As Label Studio's converter gives it: one choice or one entry is only its text."""
    key = {"choices": "choices", "textarea": "text"}.get(regions[0]["type"])
    values = [each["value"][key][0] if key and len(each["value"][key]) == 1 else each["value"] for each in regions]
    return values[0] if key and len(values) == 1 else values


def flat_rows(tasks):
    for task in tasks:
        for annotation in task["annotations"] or [{}]:
            result = annotation.get("result", [])
            names = dict.fromkeys(each["from_name"] for each in result)
            yield (
                task["data"]
                | {"id": task["id"]}
                | {name: short_form([each for each in result if each["from_name"] == name]) for name in names}
                | {"annotator": annotation.get("completed_by"), "annotation_id": annotation.get("id")}
                | {"updated_at": annotation.get("updated_at"), "lead_time": None}
            )


def as_json_min(tasks):
    return json.dumps(list(flat_rows(tasks)))


def as_csv(tasks):
    rows, file = list(flat_rows(tasks)), io.StringIO()
    writer = csv.DictWriter(file, sorted({key for row in rows for key in row}), quoting=csv.QUOTE_NONNUMERIC)
    writer.writeheader()
    for row in rows:
        writer.writerow({key: json.dumps(each) if isinstance(each, list | dict) else each for key, each in row.items()})
    return file.getvalue()


any_export = pytest.mark.parametrize("export", [json.dumps, as_json_min, as_csv])
CLEAN = [choices("errors", "None")]


@any_export
@pytest.mark.parametrize(
    ("result", "errors"),
    [
        ([choices("errors", "Dose", "Omission")], "dose;omission"),
        ([choices("errors", "Omission"), span("Allergy", "a")], "allergy;omission"),
        ([choices("medication", "Dose", "Allergy")], "allergy;dose"),
        ([control("kind", "taxonomy", taxonomy=[["Allergy", "Penicillin"], ["Medication", "Dose"]])], "allergy;dose"),
        ([control("kind", "taxonomy", taxonomy=[["Allergy", "Omission"]])], "allergy;omission"),
        ([control("kind", "taxonomy", taxonomy=[["Dose", "Wrong dose"]])], "dose"),
        ([control("errors", "textarea", text=["allergy", "dose"])], "allergy;dose"),
        ([span("Dose", "a"), control("why", "textarea", "a", text=["the dose is too high"])], "dose"),
        ([span("Dose", "a"), control("sure", "rating", "a", rating=4)], "dose"),
        ([span("Dose", "a"), choices("severity", "Major", region="a")], "dose|major"),
        (
            [
                span("Dose", "a"),
                choices("severity", "Minor", region="a"),
                span("Allergy", "b"),
                choices("severity", "Death", region="b"),
            ],
            "allergy|critical;dose|minor",
        ),
    ],
)
def test_every_export_gives_the_same_reviews(export, result, errors):
    tasks = tasks_of(CLEAN, result, reviewer="physician-1", role="physician")
    assert read(export(tasks)).reviews.select("release", "output_id", "reviewer", "role", "errors").rows() == [
        ("2.10", "001", "physician-1", "physician", "none"),
        ("2.10", "002", "physician-1", "physician", errors),
        ("2.10", "003", "physician-1", "physician", None),
    ]


@any_export
@pytest.mark.parametrize(
    "result",
    [
        [control("comment", "textarea", text=["allergy"])],
        [control("comment", "textarea", text=["see the second line", "allergy"])],
        [control("allergy", "number", number=1)],
        [choices("allergy", "Yes")],
        [choices("second_look", "Allergy")],
    ],
)
def test_a_finding_in_any_other_control_is_counted_or_refused(export, result):
    try:
        errors = column("errors", export(tasks_of(CLEAN, result)), 'blank = "clean"')
    except FileRefusedError:
        return
    assert errors == ["none", "allergy", None]


@any_export
def test_a_control_for_each_class(export):
    results = [
        [choices("dose", said), control("allergy", "number", number=count)] for said, count in (("No", 0), ("Yes", 2))
    ]
    assert column("errors", export(tasks_of(*results))) == ["none", "allergy;allergy;dose", None]


@any_export
def test_what_a_task_shows_is_no_verdict(export):
    shown = {"options": [{"value": "Dose"}], "hint": "allergy", "predicted": [{"start": 0, "labels": ["Dose"]}]}
    tasks = tasks_of(CLEAN, **shown)
    tasks[0]["predictions"] = [{"result": [choices("errors", "Dose")]}]
    assert column("errors", export(tasks), 'blank = "clean"') == ["none", None]


@any_export
def test_two_people_on_one_assigned_task_stay_two(export):
    tasks = tasks_of(CLEAN, reviewer="physician-1")[:1]
    tasks[0]["annotations"].append({"id": 2, "completed_by": 2, "result": [choices("errors", "Dose")]})
    assert read(export(tasks)).reviews.select("reviewer", "errors").rows() == [("1", "none"), ("2", "dose")]


@any_export
def test_a_control_that_is_named_or_ignored_counts_once_or_never(export):
    tasks = tasks_of(CLEAN, [choices("errors", "Omission"), span("Dose", "a")])
    assert column("errors", export(tasks), 'columns.errors = ["errors", "span"]')[1] == "dose;omission"
    assert column("errors", export(tasks), 'ignore = ["span"]')[1] == "omission"


def relation(*labels):
    return {"type": "relation", "from_id": "a", "to_id": "b", "direction": "right", "labels": list(labels)}


@pytest.mark.parametrize(
    ("relations", "source", "errors"),
    [
        ([relation("Allergy")], "", "allergy;dose;omission"),
        ([relation("Dose")], "", "dose;omission"),
        ([relation("refers to"), relation(), relation("None")], "", "dose;omission"),
        ([relation("clashes with")], 'labels = { "clashes with" = "allergy" }', "allergy;dose;omission"),
        ([relation("Dose")], 'ignore = ["span"]', "dose"),
        ([relation("Allergy")], 'ignore = ["relation"]', "dose;omission"),
    ],
)
def test_a_class_on_a_relation_counts_once(relations, source, errors):
    tasks = tasks_of(CLEAN, [*relations, span("Dose", "a"), span("Omission", "b")])
    assert column("errors", json.dumps(tasks), source) == ["none", errors, None]


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (relation("Alergy"), "seems to name dose and allergy"),
        (relation("Life-threatening"), "critical grade"),
        (span("Omission", "b") | {"meta": {"text": ["allergy"]}}, "left out"),
    ],
)
def test_what_else_a_relation_or_a_region_s_note_says_is_not_lost(extra, cause):
    assert cause in str(refusal(json.dumps(tasks_of(CLEAN, [span("Dose", "a"), extra]))))


@any_export
@pytest.mark.parametrize("name", ["choice", "sentiment"])
def test_a_lone_choice_under_a_template_s_name(export, name):
    beside = [control("sure", "rating", rating=4), control("why", "textarea", text=["see line 2"])]
    tasks = tasks_of([choices(name, "None")], [choices(name, "Dose"), *beside])
    assert column("errors", export(tasks)) == ["none", "dose", None]
    assert column("errors", export(tasks), f'columns.errors = "{name}"') == ["none", "dose", None]
    misspelt = tasks_of([choices(name, "None")], [choices(name, "Unsafe")])
    assert "is not a class" in str(refusal(export(misspelt)))


@pytest.mark.parametrize("export", [as_json_min, as_csv])
@pytest.mark.parametrize("rival", [span("Dose", "a"), choices("label", "Dose"), choices("second_look", "Dose")])
def test_a_choice_that_is_not_alone(export, rival):
    tasks = tasks_of([choices("choice", "None")], [choices("choice", "Allergy"), rival])
    assert "left out" in str(refusal(export(tasks), 'blank = "clean"'))


@pytest.mark.parametrize("export", [as_json_min, as_csv])
def test_a_task_s_own_choice_is_no_control(export):
    assert "no such column" in str(refusal(export(tasks_of([], [], choice="none"))))


def binary(*answers):
    return json_lines(
        {"_input_hash": output, "_task_hash": task, "_timestamp": 1777629600 + task, "label": label, "answer": answer}
        | {"meta": {"release": "v1", "setting": "ICU", "score": task}}
        for task, (output, label, answer) in enumerate(answers)
    )


def test_prodigys_reject_is_a_verdict_on_its_label_alone():
    drop = read(binary((1, "dose", "accept"), (2, "dose", "reject"), (3, "dose", "ignore")))
    assert drop.reviews["errors"].to_list() == ["dose", "none", None]
    assert drop.reading.assessed == ("dose",)


def test_prodigys_questions_about_one_output_make_one_review():
    answers = {1: ("accept", "reject"), 2: ("accept", "accept"), 3: ("reject", "reject"), 4: ("reject",)}
    tasks = [(output, *each) for output in answers for each in zip(("dose", "allergy"), answers[output], strict=False)]
    assert column("errors", binary(*tasks)) == ["dose", "allergy;dose", "none", None]


def test_rejecting_none_is_not_clean():
    assert "line 2" in str(refusal(binary((1, "none", "accept"), (2, "none", "reject")), 'blank = "clean"'))


def test_prodigys_choices_and_spans():
    answers = [
        {"answer": "accept", "accept": ["dose"], "spans": [{"label": "ALLERGY"}]},
        {"answer": "accept", "accept": []},
        {"answer": "ignore", "accept": []},
        {"answer": "reject", "accept": ["dose"]},
    ]
    offered = {
        "options": [{"id": "dose", "text": "Dose"}],
        "meta": {"release": "v1", "setting": "ICU", "guess": "dose"},
    }
    export = json_lines(each | offered | {"_input_hash": -number} for number, each in enumerate(answers))
    assert column("errors", export) == ["allergy;dose", "none", None, None]
    assert "left out" in str(refusal(export, 'columns.errors = "accept"'))
    assert column("errors", export, 'columns.errors = ["accept", "errors"]') == ["allergy;dose", "none", None, None]


def test_a_class_on_a_prodigy_relation_is_not_lost():
    task = {"answer": "accept", "_input_hash": 1, "meta": DATA, "spans": []}
    assert "left out" in str(
        refusal(json_lines([task | {"relations": [{"head": 0, "child": 2, "label": "DOSE"}]}] * 2))
    )


def test_a_prodigy_span_keeps_its_severity():
    task = {"answer": "accept", "_input_hash": 1, "meta": DATA, "spans": [{"label": "dose", "severity": "death"}]}
    assert column("errors", json_lines([task] * 2)) == ["dose|critical"] * 2


def test_label_studios_own_ids_blanks_and_cancelled_annotations():
    found = [choices("errors", "Dose"), span("Allergy", "a"), choices("role", "RN")]
    annotations = [
        [{"completed_by": 1, "result": found}, {"completed_by": {"id": 2, "email": "b@example.org"}, "result": []}],
        [{"completed_by": 1, "result": found, "was_cancelled": True}],
    ]
    export = json.dumps([{"id": 10 + n, "data": DATA, "annotations": each} for n, each in enumerate(annotations)])
    assert "blank" in str(refusal(export))
    assert read(export, 'blank = "clean"').reviews.select("output_id", "reviewer", "role", "errors").rows() == [
        ("10", "1", "nurse", "allergy;dose"),
        ("10", "b@example.org", "other", "none"),
        ("11", "1", "other", None),
    ]
    one_control = 'blank = "clean"\ncolumns.errors = "result.errors"'
    assert "left out" in str(refusal(export, one_control))
    assert column("errors", export, one_control + '\nignore = ["span"]') == ["dose", "none", None]
