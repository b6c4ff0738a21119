"""Choosing the reader. A file's first bytes decide, since its extension is often wrong."""

import re
from pathlib import Path

from caivi_pipeline.common.names import name_key
from caivi_pipeline.common.system import exists
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.formats.delimited import read_delimited
from caivi_pipeline.intake.formats.frames import read_parquet
from caivi_pipeline.intake.formats.text import utf8_blocks
from caivi_pipeline.intake.table import FLAT_EXPORT, Request, Table

_SIGNATURES = {b"PK\x03\x04": "xlsx", b"\xd0\xcf\x11\xe0": "xls", b"PAR1": "parquet"}
_JSON_START = re.compile(rb'\s*(\[\s*[\[\]{]|\{\s*["}])')
_NOT_TABLES = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|....ftyp(hei|avi)": "a picture",
    rb"\x1f\x8b|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|Rar!\x1a": "compressed",
    rb"(?i)(\xef\xbb\xbf)?\s*(<\?xml|<!doctype|<html|<table)": "a web page or XML",
    rb"\{\\rtf": "a word processor's document",
}


def read_file(path: Path, request: Request) -> Table:
    """A file as a table of text."""
    faults = request.faults
    if exists(path) and not path.is_file():
        raise faults.refusal("it is not an ordinary file")
    if path.stat().st_size > limits.FILE_BYTES:
        raise faults.refusal(f"it is larger than the limit of {limits.FILE_BYTES >> 30} GB. Split it")
    chosen = request.source.format
    match _recognise(path, request) if chosen in (None, "label_studio") else chosen:
        case "csv":
            return _as_exported(read_delimited(path, request), path, request)
        case "tsv":
            return _as_exported(read_delimited(path, request, separators="\t"), path, request)
        case "parquet":
            return read_parquet(path, request)
        case "xlsx" | "xls" | "ods":
            from caivi_pipeline.intake.formats.workbook import read_workbook

            return read_workbook(path, request)
        case _:
            from caivi_pipeline.intake.formats.records import read_records

            return read_records(path, request)


def _as_exported(table: Table, path: Path, request: Request) -> Table:
    """Label Studio's CSV has rules of its own, unless the [[source]] asks for a plain one."""
    if not {
        name_key(text[: limits.NAME_CHARACTERS]) for text in table.header
    } >= FLAT_EXPORT or request.source.format in ("csv", "tsv"):
        return table
    from caivi_pipeline.intake.formats.label_studio import from_flat_table

    return from_flat_table(table, request, size=path.stat().st_size)


def _recognise(path: Path, request: Request) -> str:
    with path.open("rb") as file:
        start = file.read(64)
    if start[:4] in _SIGNATURES:
        return _SIGNATURES[start[:4]]
    for signature, kind in _NOT_TABLES.items():
        if re.match(signature, start, re.DOTALL):
            raise request.faults.refusal(f"it is {kind}. Send the table itself, as CSV, Excel, JSON or Parquet")
    text = next(utf8_blocks(path, request.faults, 4096), b"")
    named_json = path.suffix.lower() in (".json", ".jsonl", ".ndjson") and b"{" in text
    return "json" if named_json or _JSON_START.match(text) else "csv"
