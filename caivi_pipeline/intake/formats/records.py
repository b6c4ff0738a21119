"""JSON and JSON Lines."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import msgspec

from caivi_pipeline.common.names import name_key
from caivi_pipeline.intake import limits
from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.formats.flat import (
    KEPT_BYTES,
    TOO_DEEP,
    Batch,
    Numbered,
    Record,
    Tool,
    one_by_one,
    record_table,
    tool_table,
)
from caivi_pipeline.intake.formats.label_studio import LabelStudio, is_label_studio
from caivi_pipeline.intake.formats.prodigy import Prodigy, is_prodigy
from caivi_pipeline.intake.formats.text import utf8_blocks
from caivi_pipeline.intake.table import Request, Table
from caivi_pipeline.profile.vocabulary import AUDIT_COLUMNS

Texts = Sequence[bytes | msgspec.Raw]
Undecoded = Iterable[tuple[Sequence[int], Texts]]  # batches of records, and the line or the place of each

_decode = msgspec.json.Decoder(float_hook=str).decode  # a float stays as written, so that 1.10 is not 1.1
_decode_record = msgspec.json.Decoder(Record, float_hook=str).decode
_SHAREABLE = set(AUDIT_COLUMNS) - {"errors"}
_BATCH_RECORDS = 10_000
_TOO_LONG = f"is longer than the limit of {limits.ROW_BYTES >> 20} MB"
_TOOLS: dict[str, tuple[Callable[[Record], bool], Callable[[Iterable[Numbered], Request], Tool]]] = {
    "label_studio": (is_label_studio, LabelStudio),
    "prodigy": (is_prodigy, Prodigy),
}


def read_records(path: Path, request: Request) -> Table:
    """A record's keys are the columns."""
    faults, chosen = request.faults, request.source.format
    by_line = _has_a_record_a_line(path, faults)
    faults.unit = "line" if by_line else "record"
    document, shared = ([], {}) if by_line else _document(path, faults)
    records = _Records(lambda: _lines(path, faults) if by_line else document, shared, faults)
    keep = path.stat().st_size <= KEPT_BYTES
    name = chosen if chosen in _TOOLS else None if chosen else records.tool()
    if name is None:
        return record_table("JSON Lines" if by_line else "JSON", records.batches, faults, keep=keep)
    tool = _TOOLS[name][1](one_by_one(records.batches()), request)
    return tool_table(tool, records.batches, faults, keep=keep)


@dataclass(frozen=True)
class _Records:
    undecoded: Callable[[], Undecoded]
    shared: Record  # columns that are given once for all
    faults: Faults

    def tool(self) -> str | None:
        """The labelling tool that wrote any of the first records."""
        numbered = chain.from_iterable(zip(*batch, strict=True) for batch in self.undecoded())
        first = [self._decoded(number, text) for number, text in islice(numbered, 100)]
        return next((tool for tool, (wrote, _) in _TOOLS.items() if any(map(wrote, first))), None)

    def batches(self) -> Iterator[Batch]:
        """Records, and the number of the line or the place that each came from."""
        for numbers, texts in self.undecoded():
            records = self._all_decoded(numbers, texts)
            yield numbers, [self.shared | record for record in records] if self.shared else records

    def _all_decoded(self, numbers: Sequence[int], texts: Texts) -> list[Record]:
        """All at once, and one by one only to say which is at fault."""
        if max(map(len, texts), default=0) <= limits.ROW_BYTES:
            with suppress(msgspec.DecodeError, RecursionError):
                return list(map(_decode_record, texts))
        return list(map(self._decoded, numbers, texts, strict=True))

    def _decoded(self, number: int, text: bytes | msgspec.Raw) -> Record:
        if len(text) > limits.ROW_BYTES:
            raise self.faults.refusal(_TOO_LONG, row=number)
        try:
            return _decode_record(text)
        except RecursionError:
            raise self.faults.refusal(TOO_DEEP, row=number) from None
        except msgspec.ValidationError:
            raise self.faults.refusal("is not an object whose keys are the columns", row=number) from None
        except msgspec.DecodeError as error:
            raise self.faults.refusal(f"is not valid JSON{_where(error)}", row=number) from None


def _where(error: msgspec.DecodeError) -> str:
    """msgspec's messages give a position, and no text from the file."""
    return f": {str(error).removeprefix('JSON is malformed: ')}"


def _has_a_record_a_line(path: Path, faults: Faults) -> bool:
    """True if the first line is a whole object, unless it is alone and only wraps the list of records."""
    first = rest = start = b""
    for block in utf8_blocks(path, faults):
        start = (start + block).lstrip()
        first, _, rest = start.partition(b"\n")
        if rest.strip() or len(first) > limits.ROW_BYTES or first.startswith(b"["):
            break
    is_named_so = path.suffix.lower() in (".jsonl", ".ndjson")
    if first.startswith(b"{") and (first.rstrip().endswith(b"}") or len(first) > limits.ROW_BYTES):
        return bool(rest.strip()) or is_named_so
    return first.startswith(b'{"') and rest.startswith(b'{"')


def _lines(path: Path, faults: Faults) -> Undecoded:
    number, rest = 0, b""
    for block in chain(utf8_blocks(path, faults), [b"\n"]):
        *lines, rest = (rest + block).split(b"\n")
        filled = [index for index, line in enumerate(lines) if line and not line.isspace()]
        yield from _in_batches([number + 1 + index for index in filled], [lines[index] for index in filled])
        number += len(lines)
        if len(rest) > limits.ROW_BYTES:
            raise faults.refusal(_TOO_LONG, row=number + 1)


def _document(path: Path, faults: Faults) -> tuple[Undecoded, Record]:
    """A list of records, an object that holds one such list and any columns they share, or a single record."""
    if path.stat().st_size > limits.WHOLE_FILE_BYTES:
        raise faults.refusal(
            f"it is larger than the limit of {limits.WHOLE_FILE_BYTES >> 20} MB. Save it as JSON Lines"
        )
    text = b"".join(utf8_blocks(path, faults))
    try:
        top = msgspec.json.decode(text, type=list[msgspec.Raw] | dict[str, msgspec.Raw])
    except RecursionError:
        raise faults.refusal(TOO_DEEP) from None
    except msgspec.DecodeError as error:
        raise faults.refusal(f"it is not a valid JSON list or object{_where(error)}") from None
    if isinstance(top, list):
        return _in_batches(range(1, len(top) + 1), top), {}
    lists = [value for value in top.values() if re.match(rb"\[\s*\{", memoryview(value))]
    if not lists or top.keys() >= {"data", "annotations"}:  # the second is one task of Label Studio's
        return [([1], [text])], {}
    if len(lists) > 1:
        raise faults.refusal("it holds more than one list of records. Save the reviews as a file of their own")
    shared = {key: _decode(value) for key, value in top.items() if name_key(key) in _SHAREABLE}
    listed = msgspec.json.decode(lists[0], type=list[msgspec.Raw])
    return _in_batches(range(1, len(listed) + 1), listed), shared


def _in_batches(numbers: Sequence[int], texts: Texts) -> Undecoded:
    starts = range(0, len(texts), _BATCH_RECORDS)
    return [(numbers[start : start + _BATCH_RECORDS], texts[start : start + _BATCH_RECORDS]) for start in starts]
