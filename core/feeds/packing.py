"""Compressed files, and what a file is if it is not the text that a feed expects."""

import codecs
import io
from pathlib import PurePath

import pyarrow as pa

COMPRESSIONS = {".gz": "gzip", ".zst": "zstd"}
_UNPACKED_BLOCK = 2**20
# By a file's first bytes: what it is, and how to read it.
_FORMATS = {
    b"PK\x03\x04": (
        "an Excel workbook or another zip archive",
        "Read a workbook with `kind: excel`. Unpack an archive.",
    ),
    b"\xd0\xcf\x11\xe0": (
        "an old Excel workbook (.xls), or one with a password",
        "Save it as .xlsx without a password, and read it with `kind: excel`.",
    ),
    b"\x1f\x8b": ("a file that gzip has compressed", "Let its name end in .gz."),
    b"\x28\xb5\x2f\xfd": ("a file that Zstandard has compressed", "Let its name end in .zst."),
    b"PAR1\x15": ("a Parquet file", "Read it with `kind: parquet`."),
}
UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def plain_name(name: str) -> str:
    """`a.csv` for `a.csv.gz`."""
    suffix = PurePath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in COMPRESSIONS else name


def unpacked(stream: io.BufferedReader, file: PurePath) -> io.BufferedReader:
    """By the file's suffix. Reading a damaged file raises OSError."""
    if compression := COMPRESSIONS.get(file.suffix.lower()):
        return io.BufferedReader(pa.CompressedInputStream(stream, compression), _UNPACKED_BLOCK)
    return stream


def binary_format(start: bytes) -> tuple[str, str] | None:
    """What a file that begins so is, and a remedy. None if it may be text."""
    return next((words for mark, words in _FORMATS.items() if start.startswith(mark)), None)
