"""The file formats. A file is known by its content, and one to be written by its suffix."""

import gzip
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from io import BufferedIOBase
from pathlib import Path
from typing import BinaryIO

from runtime.catalogue.formats.delimited import Delimited
from runtime.catalogue.formats.feed import Feed
from runtime.catalogue.formats.json_document import JsonDocument
from runtime.catalogue.formats.json_lines import JsonLines
from runtime.catalogue.formats.table import Hints, Table
from runtime.catalogue.formats.triples import SEPARATOR, Triples
from runtime.errors import DataError

_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_GZIP = b"\x1f\x8b"


@contextmanager
def open_table(source: str | Path, hints: Hints) -> Iterator[Table]:
    """Open a file, or standard input for "-". A DataError inside gets the file's name."""
    with plain_file(source) as path:
        yield read_table(path, hints)


def read_table(path: Path, hints: Hints) -> Table:
    """The table in a `plain_file`."""
    return _format_of(path)(path, hints)


@contextmanager
def plain_file(source: str | Path) -> Iterator[Path]:
    """A file that can be read more than once. A pipe or a gzip file is copied to the temporary folder."""
    with ExitStack() as stack:

        def spool(stream: BufferedIOBase | BinaryIO, name: str) -> Path:
            copy = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ave-")), name)
            with copy.open("wb") as file:
                shutil.copyfileobj(stream, file)
            return copy

        path = Path(source)
        if str(source) == "-" or not path.is_file():
            path = spool(sys.stdin.buffer if str(source) == "-" else stack.enter_context(path.open("rb")), "input")
        try:
            if _is_gzip(path):
                with _unpacking(path) as stream:
                    path = spool(stream, unpacked_name(path).name)
                if _is_gzip(path):
                    raise DataError("The file is compressed more than once. Unpack it first.")
            yield path
        except (DataError, UnicodeError) as error:
            raise DataError(f"{'standard input' if str(source) == '-' else source}: {error}") from error


def unpacked_name(path: Path) -> Path:
    return path.with_suffix("") if path.suffix.lower() == ".gz" else path


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(len(_GZIP)) == _GZIP


@contextmanager
def _unpacking(path: Path) -> Iterator[gzip.GzipFile]:
    try:
        with gzip.open(path) as stream:
            yield stream
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        raise DataError(f"The gzip file is damaged: {error}.") from error


def format_for(out: Path) -> type[Table]:
    """The format that a new file's suffix asks for."""
    suffix = out.suffix.lower()
    if suffix == ".xlsx":
        return _workbook()
    if suffix in (".parquet", ".pq"):
        return _parquet()
    for known in (Delimited, JsonLines, JsonDocument, Feed):
        if suffix in known.suffixes:
            return known
    raise DataError(
        f"Cannot tell a format from the name {out}. End it in .csv, .tsv, .xlsx, .parquet, .json, .jsonl or .xml."
    )


def import_reader(source: Path) -> None:
    """Import the library that reads a file, so that a missing extra stops a run before it starts."""
    with suppress(DataError, OSError):
        if source.is_file():
            _format_of(source)


def writes_json_lines(source: Path, out: Path) -> bool:
    """Some programs, such as Spark, give JSON Lines the suffix .json. Then so does their output."""
    if unpacked_name(source).suffix.lower() == out.suffix.lower() == ".json" and source.is_file():
        with suppress(DataError, OSError):
            return _format_of(source) is JsonLines
    return format_for(out) is JsonLines


def _format_of(path: Path) -> type[Table]:
    with _unpacking(path) if _is_gzip(path) else path.open("rb") as file:
        start = file.read(1 << 16)
    path = unpacked_name(path)
    if start.startswith(b"PAR1"):
        return _parquet()
    if start.startswith(b"PK\x03\x04"):
        return _workbook()
    if start.startswith(_OLD_EXCEL):
        raise DataError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    bare = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
    if Feed.begins(bare):
        return Feed
    if JsonDocument.begins(bare):
        return JsonDocument
    first_line = bare.partition(b"\n")[0]
    is_named_json = path.suffix.lower() in (*JsonLines.suffixes, *JsonDocument.suffixes)
    if is_named_json or first_line.startswith(b"{") or not (first_line or path.suffix):
        return JsonLines
    # In UTF-16, letters such as "ł" have a byte 01 too.
    return Triples if first_line.count(SEPARATOR.encode()) == 2 and b"\0" not in start else Delimited


# pyarrow is optional, and it and openpyxl each take longer to import than a model takes to load.
def _parquet() -> type[Table]:
    from runtime.catalogue.formats.parquet import Parquet

    return Parquet


def _workbook() -> type[Table]:
    from runtime.catalogue.formats.xlsx import Workbook

    return Workbook
