"""A long OpenDocument sheet is cut into cells before it is parsed, which must change nothing."""

import io
import zipfile

import pytest

from caivi_pipeline.intake.formats import ods
from tests.intake import forms
from tests.intake.forms import HEADER, column, places, read, refusal

ROWS, ODD = 300, 150
GRID = [HEADER.split(","), *(["v1", f"n{row}", "ICU", "ODD" if row == ODD else "none"] for row in range(2, ROWS + 2))]
TEXT = '<table:table-cell office:value-type="string">{}</table:table-cell>'
DOSE = TEXT.format("<text:p>dose</text:p>")
END, START = "</table:table-row>", "<table:table-row>"
MORE = START + "".join(TEXT.format(f"<text:p>{cell}</text:p>") for cell in ("v1", "more", "ICU", "allergy")) + END


def with_odd_cell(xml, change=lambda content: content):
    """One verdict in the middle of the sheet is this XML."""
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(forms.ods(GRID))) as parts, zipfile.ZipFile(copy, "w") as changed:
        for name in parts.namelist():
            changed.writestr(name, change(parts.read(name).decode().replace(TEXT.format("<text:p>ODD</text:p>"), xml)))
    return copy.getvalue()


@pytest.fixture(params=[1 << 20, 5000, 61], autouse=True)
def any_stretch(request, monkeypatch):
    monkeypatch.setattr(ods, "STRETCH_BYTES", request.param)


@pytest.mark.parametrize(
    ("xml", "flagged"),
    [
        (DOSE, ["dose"]),
        (TEXT.format("<text:p>d&#111;se</text:p><text:p>wrong<text:s/>patient</text:p>"), ["dose;wrong_patient"]),
        (DOSE + "<table:covered-table-cell/>", ["dose"]),
        (DOSE.replace(">", ' table:number-rows-spanned="2">', 1), ["dose", "dose"]),
        (f"{DOSE}{END}<table:table-row-group>{MORE}</table:table-row-group>{START}", ["dose", "allergy"]),
        (f"{DOSE}{END}<table:table-row/>{MORE}{START}", ["dose", "allergy"]),
        (f"{DOSE}{END}<!-- {MORE * 30} -->{START}", ["dose"]),
    ],
    ids=["plain", "markup", "covered", "merged", "group", "empty row", "comment"],
)
def test_one_odd_row_among_many(xml, flagged):
    errors = column("errors", with_odd_cell(xml))
    assert [each for each in errors if each != "none"] == flagged and errors.index(flagged[0]) == ODD - 2


def test_a_fault_keeps_its_row():
    assert places(refusal(with_odd_cell('<table:table-cell table:formula="of:=A1"/>'))) == [(ODD, "errors")]


def test_the_next_sheet_is_no_part_of_it():
    book = with_odd_cell(f'{DOSE}{END}</table:table><table:table table:name="Other">{START}')
    assert len(column("errors", book, 'sheet = "Reviews"')) == ODD - 1


def test_other_prefixes_give_the_same_reviews():
    renamed = with_odd_cell(DOSE, lambda xml: xml.replace("xmlns:text=", "xmlns:t=").replace("text:p", "t:p"))
    assert read(renamed).reviews.equals(read(with_odd_cell(DOSE)).reviews)
