"""Reading text files so that writing them again loses no byte."""

import codecs
import re
from itertools import dropwhile
from pathlib import Path
from typing import TextIO

import chardet

from runtime.errors import DataError

# What shops and spreadsheets save. Left to choose among all, the detector takes a lone "®" for a DOS code page.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1250", "cp1251", "cp1252", "cp1253", "cp1254", "cp932", "cp949", "gb18030", "big5"),
)
_BLOCK = 1 << 16
_UNDECODED = re.compile("[\udc80-\udcff]")


def choose_encoding(path: Path, given: str | None) -> str:
    """The given encoding, or the one detected where the file is first more than ASCII."""
    if given:
        try:
            "".encode(given)
            return codecs.lookup(given).name
        except LookupError as error:
            raise DataError(f"Unknown encoding {given!r}.") from error
    with path.open("rb") as file:
        blocks = dropwhile(lambda block: block.isascii() and b"\0" not in block, iter(lambda: file.read(_BLOCK), b""))
        sample = next(blocks, b"") + file.read(2 * _BLOCK)
    found = chardet.detect(sample, include_encodings=_ENCODINGS)["encoding"]
    if found is None:
        raise DataError("The file is not text. If it is, name its encoding with --encoding.")
    return codecs.lookup(found).name


def open_text(path: Path, encoding: str, mode: str = "r") -> TextIO:
    file: TextIO = path.open(mode, encoding=encoding, errors="surrogateescape", newline="")  # type: ignore[assignment]
    return file


def encoding_problem(raw: str, encoding: str) -> str | None:
    if raw.isascii() or not _UNDECODED.search(raw):
        return None
    return f"it has bytes that are not {encoding} (name the right encoding with --encoding)"
