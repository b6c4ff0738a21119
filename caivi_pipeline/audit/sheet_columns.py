"""The review sheet's columns, and the sheets that explain them."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

from xlsxwriter.utility import xl_range_abs

from caivi_pipeline.audit.sheet_text import fit_row, lines_of, write_text
from caivi_pipeline.profile import Profile
from caivi_pipeline.profile.vocabulary import (
    AUDIT_COLUMNS,
    AUTOMATIC,
    GRADES,
    NO_ERRORS,
    NOT_REVIEWED,
    SAMPLE_SPELLINGS,
)

AWAITING = NOT_REVIEWED.replace("_", " ")
TEXT = {"num_format": "@"}  # so that 007 and 1.10 stay as typed
HEADING = {"bold": True, "bg_color": "#1F3A5F", "font_color": "#FFFFFF"}
WRAPPED = {"text_wrap": True, "valign": "top"}
SEVERITIES = dict(
    zip(
        GRADES,
        (
            "It would hardly matter to the patient.",
            "It could cause brief harm, or call for extra care.",
            "It could cause lasting harm, or a stay in hospital.",
            "It could kill, or disable for good.",
        ),
        strict=True,
    )
)
_INSTRUCTIONS_WIDTH = 80
_DEFINITION_WIDTHS = (20, 70, 45)
_INSTRUCTIONS = (
    "Give a verdict in the Reviews sheet for each output that you read.",
    f"If you found no error, choose {NO_ERRORS} under errors. A row with nothing there never counts as clean.",
    "For more errors, use error 2 and error 3, or type a list such as: {example}. Name a class once for each error.",
    "Grade each error in the severity column beside it. An error with no grade counts in full.",
    "The Classes sheet says what each class and each grade means.",
    "Leave out patients' names and record numbers. What you write under notes is not stored.",
)


class Column(NamedTuple):
    """A column of the Reviews sheet. `hint` shows when one of its cells is chosen."""

    header: str
    hint: str
    width: int = 16
    style: Mapping[str, Any] = TEXT
    allowed: Mapping[str, Any] = {"validate": "any"}


def review_columns(book: Any, profile: Profile) -> list[Column]:
    """The columns of a blank sheet. Their drop-down lists are written to `book`."""
    lists = _write_lists(book, profile)
    errors = {**lists["Verdicts"], "error_type": "information", "error_message": "Separate several classes with ;"}
    a_date = {"validate": "date", "criteria": ">=", "value": date(2000, 1, 1)}
    how_bad = "How bad the error to the left is. Leave it blank if there is none."
    further = [
        column
        for number in (2, 3)
        for column in (
            Column(f"error {number}", "Another error in the same output.", 17, allowed=lists["Further"]),
            Column(f"severity {number}", how_bad, 11, allowed=lists["Grades"]),
        )
    ]
    ratings = [
        Column(f"rating_{name}", f"From {worst:g} (worst) to {best:g} (best).", 16, {}, _between(worst, best))
        for name, (worst, best) in profile.rating_scales.items()
    ]
    return [
        Column("tool", "The AI tool. Fill it in on every row, or on none.", 14),
        Column("release", "Required: the tool's version.", 12),
        Column("output_id", "Required: the ID of the note or answer.", 16),
        Column("setting", "Required: where the patient was seen.", 11, allowed=lists["Settings"]),
        Column("reviewer", "Your name or code. If it is blank, the file's name is used."),
        Column("role", "The role in which you review.", 14, allowed=lists["Roles"]),
        Column("errors", f"Required: a class, or {NO_ERRORS} if you found no error.", 17, allowed=errors),
        Column("severity", how_bad, 11, allowed=lists["Grades"]),
        *further,
        *ratings,
        Column("reviewed_at", "The day of your review.", 14, {"num_format": "yyyy-mm-dd"}, a_date),
        *(Column(name, "The patient's group.") for name in profile.cohorts if name not in AUDIT_COLUMNS),
        Column("cluster", "A pseudonym for the patient or encounter, if outputs share one.", 12),
        Column("sample", "targeted if the output was pulled after an incident.", 12, allowed=lists["Samples"]),
        Column("notes", "For you. It is not stored.", 40),
    ]


def write_instructions(book: Any, profile: Profile, preface: Sequence[str]) -> None:
    """Add the Instructions sheet, which starts with what is particular to this workbook."""
    sheet = book.add_worksheet("Instructions")
    sheet.set_column(0, 0, _INSTRUCTIONS_WIDTH, book.add_format(WRAPPED))
    sheet.write_string(0, 0, "How to fill in this workbook", book.add_format(HEADING))
    example = "; ".join(list(profile.classes)[:2])
    for number, line in enumerate([*preface, *(each.format(example=example) for each in _INSTRUCTIONS)], start=1):
        write_text(sheet, number, 0, line)
        fit_row(sheet, number, len(lines_of(line, _INSTRUCTIONS_WIDTH)))


def write_definitions(book: Any, profile: Profile) -> None:
    """Add the Classes sheet, with the grades under the classes."""
    sheet, heading = book.add_worksheet("Classes"), book.add_format(HEADING)
    for position, width in enumerate(_DEFINITION_WIDTHS):
        sheet.set_column(position, position, width, book.add_format(WRAPPED))
    classes = [(name, spec.description, ", ".join(spec.aliases)) for name, spec in profile.classes.items()]
    rows = [("Name", "Definition", "Also called"), *classes, (), ("Severity", "Definition", ""), *SEVERITIES.items()]
    for number, row in enumerate(rows):
        for position, text in enumerate(row):
            write_text(sheet, number, position, text, heading if number in (0, len(classes) + 2) else None)
        fit_row(sheet, number, max(map(len, map(lines_of, row, _DEFINITION_WIDTHS, strict=False)), default=0))
    sheet.fit_to_pages(1, 0)


def _between(*ends: float) -> dict[str, Any]:
    return {"validate": "decimal", "criteria": "between", "minimum": min(ends), "maximum": max(ends)}


def _write_lists(book: Any, profile: Profile) -> dict[str, dict[str, Any]]:
    """The drop-down lists go on a hidden sheet, since one written into a rule may have only 255 characters."""
    lists = {
        "Verdicts": [NO_ERRORS, *profile.classes, AWAITING],
        "Further": list(profile.classes),
        "Grades": list(GRADES),
        "Settings": list(profile.acuity),
        "Roles": [role for role in dict.fromkeys(profile.role_spellings.values()) if role != AUTOMATIC],
        "Samples": list(SAMPLE_SPELLINGS),
    }
    sheet, rules = book.add_worksheet("Lists"), {}
    sheet.hide()
    for position, (title, choices) in enumerate(lists.items()):
        for number, text in enumerate([title, *choices]):
            write_text(sheet, number, position, text)
        rules[title] = {"validate": "list", "source": f"=Lists!{xl_range_abs(1, position, len(choices), position)}"}
    return rules
