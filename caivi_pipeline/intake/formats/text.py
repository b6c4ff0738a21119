"""A text file as blocks of UTF-8, whatever it was saved in."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

from caivi_pipeline.intake.faults import Faults
from caivi_pipeline.intake.limits import MB

BLOCK_BYTES = 4 * MB  # the arrays made from a larger one fall out of the cache, and smaller ones take more calls
NOT_TEXT = "it is not text, nor a workbook or a Parquet file"

_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_BEYOND_ASCII = re.compile(rb"[^\x01-\x7f]")
_SAMPLE_BYTES = 64 * 1024


def utf8_blocks(path: Path | bytes, faults: Faults, size: int | None = None) -> Iterator[bytes]:
    """The file in blocks, which may end anywhere and hold no NUL. Bytes are such text already."""
    if isinstance(path, bytes):
        step = size or BLOCK_BYTES
        yield from (path[start : start + step] for start in range(0, len(path), step))
        return
    decoder = None
    with path.open("rb") as file:
        while block := file.read(size or BLOCK_BYTES):
            # ASCII reads the same in every encoding, so the first block that has more decides.
            if decoder is None and block.isascii() and b"\0" not in block:
                yield block
                continue
            if decoder is None:
                block += file.read(_SAMPLE_BYTES)  # the block may end inside the very first such character
                decoder = _decoder(block, faults)
            try:
                block = decoder.decode(block, final=not file.peek(1)).encode()
            except UnicodeError:
                raise faults.refusal("it mixes text encodings, or has an unusual one. Save it as CSV UTF-8") from None
            if b"\0" in block:
                raise faults.refusal(NOT_TEXT)
            yield block


def _decoder(block: bytes, faults: Faults) -> codecs.IncrementalDecoder:
    import chardet

    first = _BEYOND_ASCII.search(block)
    start = max(0, first.start() - 1024) if first else 0
    encoding = chardet.detect(block[start : start + _SAMPLE_BYTES], include_encodings=_ENCODINGS)["encoding"]
    if encoding is None:
        raise faults.refusal(NOT_TEXT)
    return codecs.getincrementaldecoder(encoding)()
