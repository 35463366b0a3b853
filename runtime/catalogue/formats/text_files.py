"""Reading text files so that writing them again loses no byte."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from runtime.errors import DataError

# Only Unicode can be told for sure. The byte of a Mac's "é" is the "Ž" of Windows, and chardet is as confident
# when it mistakes one for the other as when it is right.
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be")
_SAMPLE_BYTES = 1 << 16
_BIG_ENDIAN = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}
_UNDECODED = re.compile("[\udc80-\udcff]")


def choose_encoding(path: Path, given: str | None) -> str:
    """The given encoding, or the form of Unicode that the whole file is in. Any other file is refused."""
    if given:
        try:
            "".encode(given)
        except LookupError as error:
            raise DataError(f"Unknown encoding {given!r}.") from error
        name = codecs.lookup(given).name
        return "utf-8-sig" if name == "utf-8" and _starts_with(path, codecs.BOM_UTF8) else name
    with path.open("rb") as file:
        found = chardet.detect(file.read(_SAMPLE_BYTES), include_encodings=_UNICODE, no_match_encoding="utf-8")
    # chardet gives no name to a text with many control characters, such as the U+0001 triples.
    name = codecs.lookup(found["encoding"] or "utf-8").name
    with open_text(path, name) as lines:
        for number, line in enumerate(lines, 1):
            if encoding_problem(line, name):
                raise DataError(
                    f"The encoding is not certain: line {number:,} has bytes that are not UTF-8. Save the file as "
                    "UTF-8, or name its encoding with --encoding: usually cp1252 from Excel on Windows, and mac-roman "
                    "from a Mac. With --encoding utf-8, such lines are bad rows."
                )
    return name


def is_unicode(path: Path) -> bool:
    try:
        choose_encoding(path, None)
    except (DataError, UnicodeError):
        return False
    return True


def _starts_with(path: Path, mark: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(mark)) == mark


def open_text(path: Path, encoding: str, mode: str = "r") -> TextIO:
    file: TextIO = path.open(mode, encoding=encoding, errors="surrogateescape", newline="")  # type: ignore[assignment]
    return file


@contextmanager
def open_copy(out: Path, source: Path, encoding: str) -> Iterator[TextIO]:
    """Open a file to write in the source's encoding. Python's own UTF-16 and UTF-32 would lose its byte order."""
    is_big_endian = encoding in _BIG_ENDIAN and _starts_with(source, _BIG_ENDIAN[encoding])
    with open_text(out, f"{encoding}-be" if is_big_endian else encoding, "w") as file:
        file.write("\ufeff" if is_big_endian else "")
        yield file


def encoding_problem(raw: str, encoding: str) -> str | None:
    if raw.isascii() or not _UNDECODED.search(raw):
        return None
    return f"it has bytes that are not {encoding} (name the right encoding with --encoding)"
