"""Rows, quotation marks and encodings in CSV and TSV."""

import hashlib

import pytest

from caivi_pipeline.intake import limits
from caivi_pipeline.intake.formats import text
from tests.intake.forms import HEADER, column, places, read, refusal, with_column


def test_rows_are_numbered_as_a_spreadsheet_does():
    content = f'Audit\n\n{HEADER},note\nv1,a,ICU,none,"two\nlines"\n\n,,\n , ,,,\nv1,b,ICU,dose,\n'
    content += f"{HEADER},note\nv1,c,ICU,dose,"
    assert column("row_number", content) == [4, 8, 10]


def test_the_hash_is_that_of_the_bytes():
    content = with_column("errors", "dose")
    assert read(content).origin.sha256 == hashlib.sha256(content.encode()).hexdigest()


def test_a_short_row_and_a_long_one_do_not_cancel_out():
    error = refusal(f"{HEADER},note\nv1,a,ICU,dose\nv1,b,ICU,dose,allergy,\nv1,c,hallway,none,\n")
    assert places(error) == [(2, None), (3, None), (4, "setting")]
    assert "4 cells where the header has 5" in str(error)


@pytest.mark.parametrize("note", ['"Hi," he said', 'a "b" c', '5" tall', '"a" and "b"', '""', '"a""b"'])
def test_quotation_marks_that_enclose_no_cell_are_harmless(note):
    content = f"note,{HEADER}\n".replace(",", "\t") + f"{note}\tv1\ta\tICU\tdose\n{note}\tv1\tb\tICU\tnone\n"
    assert column("errors", content) == ["dose", "none"]


def test_stray_marks_in_a_used_cell_stay_as_typed():
    assert column("output_id", f'{HEADER}\nv1,a"1,ICU, "dose, allergy" \nv1,"b"2,ICU,none') == ['a"1', '"b"2']


@pytest.mark.parametrize("later", ["ok", '"a, b"', '5"', '""'])
def test_an_open_quotation_mark_is_refused_whatever_follows(later):
    content = f'{HEADER},note\nv1,a,ICU,none,"see\nv1,b,ICU,allergy,ok\nv1,c,ICU,none,{later}\n'
    error = refusal(content)
    assert (error.faults[0].row, 'quote = ""' in str(error)) == (2, True)
    if "," not in later:
        assert column("errors", content, 'quote = ""') == ["none", "allergy", "none"]


def with_notes(place, *notes):
    rows = [HEADER.split(","), *(["v1", f"n{number}", "ICU", "dose"] for number in range(len(notes)))]
    lines = ([*row[:place], note, *row[place:]] for row, note in zip(rows, ["note", *notes], strict=True))
    return "".join(",".join(line) + "\n" for line in lines)


@pytest.mark.parametrize("place", range(5))
@pytest.mark.parametrize("notes", [('"', ',"'), ('"see above, again', 'tall, thin, 6ft 2"')])
def test_a_row_between_two_stray_marks_is_refused_though_its_note_has_commas(place, notes):
    assert "quotation mark opens" in str(refusal(with_notes(place, *notes)))


@pytest.mark.parametrize("place", range(5))
def test_a_note_may_list_like_lines_with_many_commas(place):
    note = '"aspirin, 81 mg, oral, with food, daily\nmetoprolol, 25 mg, oral, in the morning, 30 days, daily"'
    assert column("errors", with_notes(place, note, "ok")) == ["dose", "dose"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_far_down_the_file(encoding, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_BYTES", 100_000)
    assert column("reviewer", with_column("reviewer", *["a"] * 9000, "Zoë").encode(encoding))[-1] == "Zoë"


def test_an_open_quotation_mark_in_a_title():
    assert "quotation mark" in str(refusal('"Audit\n' + with_column("errors", "dose")))


def test_a_header_that_was_sorted_into_the_rows():
    assert places(refusal(f"v1,a,ICU,allergy\n{HEADER}\nv1,b,ICU,none\n")) == [(1, None)]


def test_a_file_with_no_header_does_not_leak_its_first_row():
    error = refusal("Pat Doe,v1,ICU,dose\nSam Roe,v1,ICU,none\n")
    assert "Doe" in error.detail
    assert "Doe" not in f"{error}{error.faults}"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b"\n \n", "empty"),
        (HEADER, "no rows"),
        (f"{HEADER}\n,,,\n", "no rows"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\x89PNG\r\n\x1a\n\0\0", "picture"),
        (b"\x1f\x8b\x08\0", "compressed"),
        (b"<html><table>", "web page"),
        (bytes(range(256)) * 4, "not text"),
        (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        ("," * limits.COLUMNS + HEADER, "columns"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 12 else "",
)
def test_what_is_no_audit_gets_one_line(content, cause):
    message = refusal(content).detail
    assert cause in message
    assert "\n" not in message


def test_limits_on_length():
    assert "limit" in str(refusal(with_column("note", "x" * limits.ROW_BYTES)))
    assert "limit" in str(refusal(with_column("errors", "dose;" * limits.CELL_CHARACTERS)))
    assert "limit" in str(refusal(with_column("release", "v" * (limits.NAME_CHARACTERS + 1))))
    assert read(with_column("note", "x" * 1_000_000)).reviews.height == 1


def test_a_header_that_ends_in_a_comment_which_no_row_has():
    assert column("errors", f"{HEADER},# one row a note\nv1,a,ICU,dose\nv1,b,ICU,none\n") == ["dose", "none"]
    assert "cells where" in str(refusal(f"{HEADER},comment\nv1,a,ICU,dose\nv1,b,ICU,dose,allergy\n"))
    assert "cells where" in str(refusal(f"{HEADER},reviewer\nv1,a,ICU,dose\n"))


def test_a_row_between_two_stray_marks_is_refused_though_only_the_marked_cell_repeats():
    content = f'{HEADER},note\nv1,a,ICU,none,"as before\nv2,b,outpatient,allergy,as before"\n'
    assert "quotation mark opens" in str(refusal(content))
