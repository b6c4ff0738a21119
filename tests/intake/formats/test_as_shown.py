"""A workbook is read as it shows, whichever program wrote its XML."""

import io
import re
import zipfile
from datetime import date

import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import office, opendocument, style, table, text

from caivi_pipeline.intake.formats.number_formats import NumberFormat
from tests.intake.forms import HEADER, column, places, read, refusal

NAMES = HEADER.split(",")
CLEAN = 'blank = "clean"'


def workbook(fill, names=NAMES, rows=(("v1", "a", "ICU", "none"), ("v1", "b", "ICU", "none")), **options):
    """A small audit, which `fill(book, sheet)` changes."""
    file = io.BytesIO()
    with xlsxwriter.Workbook(file, options) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([names, *rows]):
            sheet.write_row(number, 0, row)
        fill(book, sheet)
    return file.getvalue()


def rewritten(book, change):
    copy = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(book)) as parts, zipfile.ZipFile(copy, "w") as changed:
        for name in parts.namelist():
            xml = parts.read(name).decode()
            changed.writestr(name, change(xml) if "spreadsheetml/2006/main" in xml or name == "content.xml" else xml)
    return copy.getvalue()


WRITERS = {
    "plain": lambda xml: xml,
    "prefixed": lambda xml: re.sub(r"<(/?)(?=\w+[ />])", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
    "apostrophes": lambda xml: re.sub(r' ([rst])="(\w+)"', r"  \1='\2'", xml),
    "indented": lambda xml: re.sub(r">(?=</?(c|v|f|row)\b[ >]<?)(?<!<v>)", ">\n  ", xml),
    "no addresses": lambda xml: re.sub(r' r="[A-Z]*\d+"', "", xml),
}
any_writer = pytest.mark.parametrize("writer", WRITERS.values(), ids=WRITERS)


@pytest.mark.parametrize(
    ("code", "stored", "shown"),
    [  # as LibreOffice shows them, but for the last five, where the stored digits stand
        ("0.00", "1.1000000000000001", "1.10"),
        ("000", "7", "007"),
        ("000", "12345", "12345"),
        ('"ICU-"000', "7", "ICU-007"),
        (r"\v0.0#", "2", "v2.0"),
        ('"v"General', "2.4", "v2.4"),
        ('"2026-"0', "17", "2026-17"),
        ("000-00-0000", "1234567", "001-23-4567"),
        ('0"."0"."0', "123", "1.2.3"),
        ('[Red]00" a;b"', "3", "03 a;b"),
        ('"Yes";;"No"', "0", "No"),
        ('[=1]"dose";[=2]"allergy";"none"', "2", "allergy"),
        ('"v"0.0', "2.25", "v2.25"),
        ('0;-0;"-"', "0", None),
        ("#,##0", "1234", None),
        ("0.00%", "0.5", None),
        ('dd"th" mmm', "46000", None),
    ],
)
def test_number_formats(code, stored, shown):
    assert NumberFormat(code).number(stored) == shown


@any_writer
def test_formats_and_merges_under_any_writer(writer):
    def fill(book, sheet):
        sheet.write(1, 0, 1.1, book.add_format({"num_format": "0.0"}))
        sheet.write(2, 0, 1.1, book.add_format({"num_format": 2}))
        sheet.write(1, 1, 7, book.add_format({"num_format": '"ICU-"000'}))
        sheet.write(2, 1, "7", book.add_format({"num_format": '"ED-"@'}))
        sheet.merge_range(1, 3, 2, 3, "dose")

    reviews = read(rewritten(workbook(fill), writer)).reviews
    assert reviews.select("release", "output_id", "errors").rows() == [
        ("1.1", "ICU-007", "dose"),
        ("1.10", "ED-7", "dose"),
    ]


@any_writer
def test_days_counted_from_1904(writer):
    def fill(book, sheet):
        sheet.write(0, 4, "review date")
        sheet.write_datetime(1, 4, date(2025, 4, 3), book.add_format({"num_format": "dd/mm/yyyy"}))
        sheet.write(2, 4, (date(2025, 4, 3) - date(1904, 1, 1)).days)

    times = column("reviewed_at", rewritten(workbook(fill, date_1904=True), writer))
    assert [time.date() for time in times] == [date(2025, 4, 3)] * 2


WIDE = {"names": [*NAMES[:3], "dose", "allergy"], "rows": [("v1", "a", "ICU", 0, 0), ("v1", "b", "ICU", 0, 0)]}


@any_writer
@pytest.mark.parametrize(
    ("fill", "faulty"),
    [
        (lambda book, sheet: sheet.write_formula("E3", "=1"), [3]),
        (lambda book, sheet: sheet.write_formula("E3", "=1", None, ""), [3]),
        (lambda book, sheet: sheet.write_array_formula("D2:E3", "{=1}"), [2, 2]),
        (lambda book, sheet: (book.set_calc_mode("manual"), sheet.write_formula("D2", "=1")), [2]),
        (lambda book, sheet: sheet.write_formula("E1", '="allergy"'), [1]),
    ],
    ids=["zero", "empty", "array", "manual", "header"],
)
def test_a_formula_that_was_never_calculated(writer, fill, faulty):
    error = refusal(rewritten(workbook(fill, **WIDE), writer), CLEAN)
    assert "never calculated" in str(error) and [row for row, _ in places(error)] == faulty


def test_calculated_formulas_are_read():
    def with_results(book, sheet):
        for cell, result in (("D2", 1), ("D3", 0), ("E2", 0), ("E3", 0)):
            sheet.write_formula(cell, f"={result}", None, result)

    assert column("errors", workbook(with_results, **WIDE)) == ["dose", "none"]
    zeros = workbook(lambda book, sheet: sheet.write_formula("E3", "=0"), **WIDE)
    saved_by_excel = rewritten(zeros, lambda xml: xml.replace(' fullCalcOnLoad="1"', ""))
    assert column("errors", saved_by_excel) == ["none", "none"]


def test_a_formula_or_a_line_in_a_column_that_is_not_used():
    def fill(book, sheet):
        sheet.write_column(0, 4, ["length", "=LEN(B2)"])
        sheet.write(2, 4, "later", book.add_format({"font_strikeout": True}))

    assert column("errors", workbook(fill)) == ["none", "none"]


@any_writer
@pytest.mark.parametrize("part_of_it", [False, True])
def test_a_cell_that_is_struck_through(writer, part_of_it):
    def fill(book, sheet):
        struck = book.add_format({"font_strikeout": True})
        if part_of_it:
            sheet.write_rich_string(2, 3, "dose; ", struck, "allergy")
        else:
            sheet.write(2, 3, "none", struck)
        sheet.write_blank(1, 3, None, struck)

    error = refusal(rewritten(workbook(fill), writer), CLEAN)
    assert "struck" in str(error) and places(error) == [(3, "errors")]


@pytest.mark.parametrize(
    ("change", "outcome"),
    [
        (lambda book, sheet: sheet.write(1500, 1, 7, book.add_format({"num_format": "000"})), "007"),
        (lambda book, sheet: sheet.write(1500, 3, "none", book.add_format({"font_strikeout": True})), "struck"),
        (lambda book, sheet: sheet.write_formula(1500, 3, "=A1", None, "#REF!"), "#REF!"),
        (lambda book, sheet: sheet.write_formula(1500, 3, "=A1"), "never calculated"),
        (lambda book, sheet: sheet.write(1500, 16_000, "x"), "stray cell"),
    ],
)
def test_one_odd_cell_among_many_plain_rows(change, outcome):
    book = workbook(change, rows=[("v1", f"n{number}", "ICU", "none") for number in range(3000)])
    assert outcome in (column("output_id", book) if outcome == "007" else refusal(book, CLEAN).detail)


def with_rule(area, **look):
    def fill(book, sheet):
        rule = {"type": "formula", "criteria": '=$E2="void"', "format": book.add_format(look), "multi_range": area}
        sheet.conditional_format("A1", rule)

    return workbook(fill)


@any_writer
@pytest.mark.parametrize(
    ("area", "faulty"),
    [("D3", [(3, "errors")]), ("G1:G9 C:D", [(2, "setting"), (2, "errors")]), ("D1:D9", [(2, "errors")])],
)
def test_a_rule_that_can_strike_is_one_fault_in_each_column(writer, area, faulty):
    error = refusal(rewritten(with_rule(area, font_strikeout=True), writer))
    assert "conditional formatting" in str(error) and places(error) == faulty


@pytest.mark.parametrize(("area", "strikes"), [("A1:D9", False), ("E1:F9", True), ("A4:D9", True), ("A1:D1", True)])
def test_a_rule_that_can_strike_no_review(area, strikes):
    assert column("errors", with_rule(area, bold=True, font_strikeout=strikes)) == ["none", "none"]


def test_a_rule_that_refers_to_another_sheet():
    def with_extension(area):
        extension = (
            '<extLst><ext xmlns:x14="http://schemas.microsoft.com/office/spreadsheetml/2009/9/main">'
            '<x14:conditionalFormattings xmlns:xm="http://schemas.microsoft.com/office/excel/2006/main">'
            '<x14:conditionalFormatting><x14:cfRule type="expression"><xm:f>Other!A1</xm:f>'
            f"<x14:dxf><font><strike/></font></x14:dxf></x14:cfRule><xm:sqref>{area}</xm:sqref>"
            "</x14:conditionalFormatting></x14:conditionalFormattings></ext></extLst></worksheet>"
        )
        return rewritten(workbook(lambda book, sheet: None), lambda xml: xml.replace("</worksheet>", extension))

    assert places(refusal(with_extension("B2:B3"))) == [(2, "output_id")]
    assert column("errors", with_extension("F2:F3")) == ["none", "none"]


def test_struck_words_in_a_cell_that_holds_its_own_text():
    from openpyxl.cell.rich_text import CellRichText, InlineFont, TextBlock

    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(NAMES)
    book.active.append(["v1", "a", "ICU", CellRichText(TextBlock(InlineFont(strike=True), "dose;"), "omission")])
    book.active.append(["v1", "b", "ICU", CellRichText(TextBlock(InlineFont(strike=False), "dose;"), "omission")])
    book.save(file)
    assert places(refusal(file.getvalue())) == [(2, "errors")]


def test_a_struck_cell_in_an_old_workbook():
    book, file = xlwt.Workbook(), io.BytesIO()
    sheet = book.add_sheet("Reviews")
    for position, (name, cell) in enumerate(zip(NAMES, ["v1", "a", "ICU", "none"], strict=True)):
        sheet.write(0, position, name)
        sheet.write(1, position, cell, xlwt.easyxf("font: struck_out on" if name == "errors" else ""))
    book.save(file)
    assert places(refusal(file.getvalue())) == [(2, "errors")]


def ods_cell(shown=None, **attributes):
    cell = table.TableCell(**attributes or {"valuetype": "string"})
    if shown is not None:
        cell.addElement(text.P(text=shown))
    return cell


def ods(*cells):
    """One row under the header. Its cells may use the styles `struck` and `ruled`."""
    book, sheet, file = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Reviews"), io.BytesIO()
    line = style.Style(name="line", displayname="A line", family="table-cell")
    line.addElement(style.TextProperties(textlinethroughstyle="solid"))
    book.styles.addElement(line)
    book.automaticstyles.addElement(style.Style(name="struck", family="table-cell", parentstylename="line"))
    book.automaticstyles.addElement(ruled := style.Style(name="ruled", family="table-cell"))
    ruled.addElement(style.Map(condition="is-true-formula([.E2])", applystylename="line"))
    for row in (NAMES, cells):
        sheet.addElement(table.TableRow())
        for cell in row:
            sheet.lastChild.addElement(ods_cell(cell) if isinstance(cell, str) else cell)
    book.spreadsheet.addElement(sheet)
    book.write(file)
    return file.getvalue()


@pytest.mark.parametrize(
    ("value", "shown", "text_read"),
    [(7, "ICU-007", "ICU-007"), (1.1, "1,10", "1.10"), (1234, "1,234", "1234"), (2.25, "2.3", "2.25")],
)
def test_numbers_in_opendocument(value, shown, text_read):
    book = ods("v1", ods_cell(shown, valuetype="float", value=value), "ICU", "none")
    assert column("output_id", book) == [text_read]


def test_a_comment_is_no_part_of_its_cell():
    cell = ods_cell("none")
    cell.insertBefore(office.Annotation(), cell.firstChild)
    cell.firstChild.addElement(text.P(text="checked twice"))
    assert column("errors", ods("v1", "a", "ICU", cell)) == ["none"]


@pytest.mark.parametrize(
    ("attributes", "cause"),
    [
        ({"formula": "of:=A1"}, "never calculated"),
        ({"formula": "of:=A1", "valuetype": "float", "value": 0}, "never calculated"),
        ({"shown": "none", "valuetype": "string", "stylename": "struck"}, "struck"),
        ({"shown": "none", "valuetype": "string", "stylename": "ruled"}, "conditional formatting"),
    ],
)
def test_flawed_cells_in_opendocument(attributes, cause):
    assert cause in str(refusal(ods("v1", "a", "ICU", ods_cell(**attributes)), CLEAN))


def test_libreoffice_s_own_record_of_a_rule():
    rules = (
        '<c:conditional-formats xmlns:c="urn:org:documentfoundation:names:experimental:calc:xmlns:calcext:1.0">'
        """<c:conditional-format c:target-range-address="'Week 1.2'.G2:'Week 1.2'.G9 Reviews.D2:Reviews.D9">"""
        '<c:condition c:apply-style-name="A line"/></c:conditional-format></c:conditional-formats></table:table>'
    )
    book = rewritten(ods("v1", "a", "ICU", "none"), lambda xml: xml.replace("</table:table>", rules))
    assert places(refusal(book)) == [(2, "errors")]
