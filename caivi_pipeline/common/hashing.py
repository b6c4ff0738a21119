"""Hashes that are stored, and so must not depend on any library's version."""

import hashlib
import json
from pathlib import Path

_BLOCK_BYTES = 2 << 20  # smaller ones wait for the interpreter's lock more often, and larger ones leave the cache


def sha256_of(content: bytes) -> str:
    """The SHA-256 of some bytes, in hexadecimal."""
    return hashlib.sha256(content).hexdigest()


def fingerprint(value: object) -> str:
    """The SHA-256 of plain data, whatever the order of its keys."""
    return sha256_of(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())


def file_sha256(path: str | Path) -> str:
    """The SHA-256 of a file's bytes."""
    digest = hashlib.sha256()
    with Path(path).open("rb") as file:
        while block := file.read(_BLOCK_BYTES):
            digest.update(block)
    return digest.hexdigest()
