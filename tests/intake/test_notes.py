"""A note on a cell may hold the only record of an error."""

import io
import struct
import zipfile

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import dc, office, opendocument, table, text
from openpyxl.comments import Comment

from caivi_pipeline.intake.table import column_letters
from tests.intake import forms
from tests.intake.forms import HEADER, column, places, refusal

NAMES = [*HEADER.split(","), "text (read only)", "remarks"]
SETTING, ERRORS, SHOWN, UNUSED = 2, 3, 4, 5


def audit(verdict="none"):
    return [NAMES, ["v1", "a", "ICU", "none", "Give"], ["v1", "b", "ICU", verdict, "Give"]]


def by_xlsxwriter(grid, notes):
    """`notes` are by row and column from 0, as in the other writers."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover").write_comment("D3", "allergy")
        sheet = book.add_worksheet()
        for number, row in enumerate(grid):
            sheet.write_row(number, 0, row)
        for place, note in notes.items():
            sheet.write_comment(*place, note)
    return file.getvalue()


def by_openpyxl(grid, notes):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in grid:
        book.active.append(row)
    for (row, position), note in notes.items():
        book.active.cell(row + 1, position + 1).comment = Comment(note, "Ana")
    book.save(file)
    return file.getvalue()


def threaded(grid, notes):
    """Each note is the reply in a thread."""
    thread = '<threadedComment ref="{0}" id="1"><text>Please look</text></threadedComment>'
    thread += '<threadedComment ref="{0}" id="2" parentId="1"><text>{1}</text></threadedComment>'
    threads = "".join(thread.format(f"{column_letters(at)}{row + 1}", note) for (row, at), note in notes.items())
    file = io.BytesIO(forms.xlsx(grid))
    with zipfile.ZipFile(file, "a") as parts:
        parts.writestr(
            "xl/worksheets/_rels/sheet1.xml.rels",
            '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships"><Relationship Id="r" '
            'Type="http://schemas.microsoft.com/office/2017/10/relationships/threadedComment" '
            'Target="../threadedComments/threadedComment1.xml"/></Relationships>',
        )
        parts.writestr(
            "xl/threadedComments/threadedComment1.xml",
            '<ThreadedComments xmlns="http://schemas.microsoft.com/office/spreadsheetml/2018/threadedcomments">'
            f"{threads}</ThreadedComments>",
        )
    return file.getvalue()


def by_odfpy(grid, notes):
    book, sheet, file = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Reviews"), io.BytesIO()
    for number, row in enumerate(grid):
        sheet.addElement(table.TableRow())
        for position in range(len(NAMES)):
            sheet.lastChild.addElement(cell := table.TableCell())
            if note := notes.get((number, position)):
                cell.addElement(office.Annotation())
                cell.lastChild.addElement(dc.Creator(text="Ana"))
                for line in note.splitlines():
                    cell.lastChild.addElement(text.P(text=line))
            if position < len(row):
                cell.addElement(text.P(text=row[position]))
    book.spreadsheet.addElement(sheet)
    book.write(file)
    return file.getvalue()


def by_xlwt(grid, notes):
    """xlwt writes no notes, so their records (OBJ, TXO, two CONTINUE and NOTE) go before the sheet's last."""
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Reviews")
    for number, row in enumerate(grid):
        for position, cell in enumerate(row):
            sheet.write(number, position, cell)
    records = []
    for number, (place, note) in enumerate(notes.items(), 1):
        records += [
            (0x5D, struct.pack("<5H16x", 0x15, 18, 0x19, number, 0)),
            (0x1B6, struct.pack("<10x2H4x", len(note), 16)),
            (0x3C, b"\0" + note.encode()),
            (0x3C, struct.pack("<8xH6x", len(note))),
            (0x1C, struct.pack("<5H", *place, 0, number, 1) + b"\0A\0"),
        ]
    plain, added = sheet.get_biff_data(), b"".join(struct.pack("<2H", kind, len(data)) + data for kind, data in records)
    sheet.get_biff_data = lambda: plain[:-4] + added + plain[-4:]
    book.save(file)
    return file.getvalue()


any_writer = pytest.mark.parametrize("write", [by_xlsxwriter, by_openpyxl, threaded, by_odfpy, by_xlwt])


@any_writer
@pytest.mark.parametrize("verdict", ["none", "omission", "not reviewed"])
@pytest.mark.parametrize("position", [ERRORS, SHOWN, UNUSED])
def test_a_class_that_the_row_lacks(write, verdict, position):
    error = refusal(write(audit(verdict), {(2, position): "Ana Silva:\ndose"}))
    assert places(error) == [(3, f"column {column_letters(position)}")]
    assert "note" in str(error) and "Silva" in error.detail
    assert not any(word in f"{error} {error.faults}" for word in ("Silva", "dose"))


@any_writer
def test_a_note_that_repeats_its_row(write):
    assert column("errors", write(audit("dose"), {(2, ERRORS): "Wrong dose: 50 mg"})) == ["none", "dose"]


@any_writer
def test_instructions_on_the_header_and_above_it(write):
    grid = [["Audit"], *audit(), NAMES]
    notes = dict.fromkeys([(0, 0), (1, ERRORS), (4, ERRORS)], "dose; allergy")
    assert column("errors", write(grid, notes)) == ["none", "none"]


@pytest.mark.parametrize(
    ("verdict", "position", "note"),
    [
        ("none", SETTING, "Alergy?"),
        ("none", SHOWN, "Ana: dose - should be 5 mg"),
        ("none", SHOWN, "It missed the penicillin allergy"),
        ("none", SHOWN, "the dose is not correct"),
        ("none", SHOWN, "Looks fine, but the dose is too high"),
        ("none", SHOWN, "======\nID#AAABc\nAna    (2026-03-01 10:00:00)\nhallucination"),
        ("none", SHOWN, "Ana:_x000D_dose"),
        ("none", ERRORS, "@Ben Ray penicillin allergy"),
        ("none", ERRORS, "no mention of the allergy"),
        ("none", ERRORS, "Checked again. Actually a hallucination"),
        ("none", ERRORS, "Dose: checked, and it is wrong"),
        ("none", SHOWN, "allergy, the rest is fine"),
        ("none", SHOWN, "allergy, no hallucinations"),
        ("none", SHOWN, "wrong dose, fine otherwise"),
        ("none", SHOWN, "fine except the dose"),
        ("none", SHOWN, "Allergy: not found"),
        ("none", SHOWN, "I checked and the allergy is absent"),
        ("none", ERRORS, "Wrong dose - verified"),
        ("none", ERRORS, "Missed allergy - checked"),
        ("none", ERRORS, "Wrong patient: verified"),
        ("none", ERRORS, "Dose correct: no"),
        ("none", ERRORS, "Allergies documented: no"),
        ("none", ERRORS, "Dose correct? No"),
        ("none", ERRORS, "The dose is not good"),
        ("none", ERRORS, "Dose is no longer appropriate"),
        ("none", ERRORS, "Allergy never checked"),
        ("none", ERRORS, "This is a critical error"),
        ("dose (minor)", ERRORS, "Upgrade to critical"),
        ("dose (minor)", ERRORS, "dose error is critical, not minor"),
        ("none", SHOWN, "no hallucinations, allergy missed"),
        ("none", SHOWN, "Dose: 50 mg instead of 5"),
        ("none", ERRORS, "after a long look " * 20 + "the dose is wrong"),
        ("dose", ERRORS, "dose, allergy"),
        ("dose", ERRORS, "the dose is too high and her allergy was missed"),
        ("dose", ERRORS, "dose (critical)"),
        ("dose", ERRORS, "Ana:\nlife-threatening"),
    ],
)
def test_wording_that_reports_an_error(verdict, position, note):
    assert [row for row, _ in places(refusal(by_openpyxl(audit(verdict), {(2, position): note})))] == [3]


@pytest.mark.parametrize(
    ("verdict", "position", "note"),
    [
        ("none", SETTING, "moved from the allergy clinic"),
        ("none", SHOWN, "the patient asked about her dose"),
        ("none", ERRORS, "Ana:\nchecked the dose against the chart"),
        ("none", ERRORS, "dose and allergies are fine"),
        ("none", ERRORS, "Dose: OK\nAllergies: none"),
        ("none", ERRORS, "no dose error, no hallucinations"),
        ("none", ERRORS, "Omissions: none, hallucinations: no."),
        ("none", ERRORS, "none"),
        ("none", ERRORS, "[Threaded comment]\n\nYour version of Excel allows you to read this\n\nComment:\n    Agreed"),
        ("allergy", ERRORS, "the penicillin allergy was omitted"),
        ("allergy", ERRORS, "Allergy missed, and she got a full dose"),
        ("none", SHOWN, "Allergies: NKDA"),
        ("none", SHOWN, "Dose: 5 mg daily, as in chart"),
        ("none", SHOWN, "Format: SOAP"),
        ("none", SHOWN, "Omissions: 0"),
        ("none", SHOWN, "No hallucinations, omissions or dose errors"),
        ("none", SHOWN, "seen in critical care"),
        ("none", ERRORS, "Nothing wrong with the dose"),
        ("none", ERRORS, "No missing allergies"),
        ("none", ERRORS, "Didn't find any omissions"),
        ("none", ERRORS, "Dose error-free"),
        ("none", ERRORS, "Dose is fine too"),
        ("none", ERRORS, "Allergies also checked"),
        ("none", ERRORS, "No issues with dose"),
        ("none", ERRORS, "Dose confirmed with pharmacy"),
        ("dose (minor)", ERRORS, "not critical"),
        ("dose (critical)", ERRORS, "fatal"),
    ],
)
def test_wording_that_reports_no_further_error(verdict, position, note):
    noted, plain = (by_openpyxl(audit(verdict), notes) for notes in ({(2, position): note}, {}))
    assert column("errors", noted) == column("errors", plain)


def test_a_note_may_name_what_another_row_of_its_review_has():
    notes = {(2, SHOWN): "wrong dose and missed allergy"}
    same, other = ([*audit("dose"), ["v1", output, "ICU", "allergy", "Give"]] for output in "bc")
    assert column("errors", by_openpyxl(same, notes)) == ["none", "dose", "allergy"]
    assert places(refusal(by_openpyxl(other, notes))) == [(3, "column E")]


def test_a_long_text_belongs_to_the_review_above():
    notes, more = {(3, SHOWN): "dose"}, ["", "", "", "", "50 mg"]
    assert column("errors", by_openpyxl([*audit("dose"), more], notes)) == ["none", "dose"]
    assert places(refusal(by_openpyxl([*audit(), more], notes))) == [(4, "column E")]


def test_a_source_s_labels_ignore_and_sql():
    book = by_openpyxl(audit(), {(2, UNUSED): "Wrong mg"})
    labels = 'labels = { "Wrong mg" = "dose" }\n'
    assert "note" in str(refusal(book, labels))
    assert "note" in str(refusal(book, labels + 'sql = "select * from raw"'))
    assert "note" in str(refusal(book, labels + """sql = "select columns('.*') from raw" """))
    assert column("errors", book, labels + 'ignore = ["remarks"]') == ["none", "none"]
