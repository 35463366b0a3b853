"""Reading text files so that writing them again loses no byte."""

import codecs
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

import chardet

from runtime.errors import DataError

# What shops and spreadsheets save. Left to choose among all, the detector takes a lone "®" for a Cyrillic letter.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *(f"cp{page}" for page in (850, 874, 932, 949, 1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257)),
    *("mac-roman", "iso8859-2", "koi8-r", "gb18030", "big5"),
)
_SAMPLE_BYTES = 200_000
# How far the detector's confidence in a rarer encoding must be ahead of the next.
_MIN_LEAD = 1.25
# Characters that are out of place in a word. The detector can take a Mac's "Men’s" for the "MenÕs" of Windows.
_GARBLED_WORD = re.compile(r"[a-zß-öø-ÿ][À-ÖØ-ÞŠŽŒŸ]|[A-Z][À-ÖØ-Þ][a-z]{2}|[A-Za-z][¨¸¯¤‚]|[À-ÿ][─-▓]")
# A few words of any legacy encoding are also valid UTF-8 by chance.
_MAX_UTF8_SHARE = 0.1
_BIG_ENDIAN = {"utf-16": codecs.BOM_UTF16_BE, "utf-32": codecs.BOM_UTF32_BE}
_UNDECODED = re.compile("[\udc80-\udcff]")


def choose_encoding(path: Path, given: str | None) -> str:
    """The given encoding, or the one that chardet finds. A file is refused if that could garble its text."""
    if given:
        try:
            "".encode(given)
        except LookupError as error:
            raise DataError(f"Unknown encoding {given!r}.") from error
        name = codecs.lookup(given).name
        return "utf-8-sig" if name == "utf-8" and _starts_with(path, codecs.BOM_UTF8) else name
    lines = _sample_lines(path)
    guesses = chardet.detect_all(b"".join(lines.values()), include_encodings=_ENCODINGS, ignore_threshold=True)
    confidences = {codecs.lookup(it["encoding"]).name: it["confidence"] for it in guesses if it["encoding"]}
    if not confidences:
        raise DataError("The file is not text. If it is, name its encoding with --encoding.")
    best = next(iter(confidences))
    if best.startswith("utf"):
        return best
    _refuse_mixed(lines)
    # cp1252 is by far the commonest, so it needs no lead, and stands for any encoding that gives the same text.
    if all(line.decode(best, "replace") == line.decode("cp1252", "replace") for line in lines.values()):
        close = ["cp1252"]
    else:
        close = [name for name, confidence in confidences.items() if confidence * _MIN_LEAD >= confidences[best]]
    _refuse_unsure(lines, *close)
    return close[0]


def _sample_lines(path: Path) -> dict[int, bytes]:
    """The header and the lines that are not plain ASCII, by number. UTF-16 and UTF-32 come as one piece."""
    with path.open("rb") as file:
        if b"\0" in (start := file.read(_SAMPLE_BYTES)):
            return {1: start}
    lines, size = {}, 0
    with open_text(path, "latin-1") as text:
        for number, line in enumerate(text, 1):
            if number == 1 or not line.isascii():
                lines[number] = line.encode("latin-1")
                if (size := size + len(line)) > _SAMPLE_BYTES:
                    break
    return {} if all(map(bytes.isascii, lines.values())) else lines


def _refuse_mixed(lines: dict[int, bytes]) -> None:
    words = [
        (number, not _UNDECODED.search(word.decode(errors="surrogateescape")))
        for number, line in lines.items()
        for word in re.split(rb"[\s,;]", line)
        if not word.isascii()
    ]
    if sum(is_utf8 for _, is_utf8 in words) > _MAX_UTF8_SHARE * len(words):
        number = next((number for number, is_utf8 in words if not is_utf8), words[0][0])
        raise DataError(
            f"The file has UTF-8 text, but line {number:,} has bytes that are not UTF-8. Correct that line, or name "
            "the encoding with --encoding. With --encoding utf-8, such lines are bad rows."
        )


def _refuse_unsure(lines: dict[int, bytes], best: str, *others: str) -> None:
    """Refuse if a word looks garbled, or if an encoding that is nearly as likely reads it differently."""
    for number, line in lines.items():
        for word in (word for word in line.split() if not word.isascii()):
            text = word.decode(best, "replace")
            if _GARBLED_WORD.search(text) or any(word.decode(other, "replace") != text for other in others):
                raise DataError(
                    f"The encoding is not certain: line {number:,} reads {text!r:.60} in {best}. Save the file as "
                    "UTF-8, or name its encoding with --encoding, such as cp1252 for Windows or mac-roman."
                )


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
