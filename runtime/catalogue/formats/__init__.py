"""The file formats. A file is known by its content, and one to be written by its suffix."""

import shutil
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from runtime.catalogue.formats.delimited import Delimited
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
    with ExitStack() as stack:
        path = Path(source)
        if str(source) == "-" or not path.is_file():
            # A pipe cannot be read twice.
            pipe = sys.stdin.buffer if str(source) == "-" else stack.enter_context(path.open("rb"))
            path = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="ave-")), "input")
            with path.open("wb") as spool:
                shutil.copyfileobj(pipe, spool)
        try:
            yield _format_of(path)(path, hints)
        except (DataError, UnicodeError) as error:
            raise DataError(f"{'standard input' if str(source) == '-' else source}: {error}") from error


def format_for(out: Path) -> type[Table]:
    """The format that a new file's suffix asks for."""
    suffix = out.suffix.lower()
    if suffix == ".xlsx":
        return _workbook()
    if suffix in (".parquet", ".pq"):
        return _parquet()
    for known in (Delimited, JsonLines, JsonDocument):
        if suffix in known.suffixes:
            return known
    raise DataError(
        f"Cannot tell a format from the name {out}. End it in .csv, .tsv, .xlsx, .parquet, .json or .jsonl."
    )


def import_reader(source: Path) -> None:
    """Import the library that reads a file, so that a missing extra stops a run before it starts."""
    with suppress(DataError, OSError):
        if source.is_file():
            _format_of(source)


def writes_json_lines(source: Path, out: Path) -> bool:
    """Some programs, such as Spark, give JSON Lines the suffix .json. Then so does their output."""
    if source.suffix.lower() == out.suffix.lower() == ".json" and source.is_file():
        with suppress(DataError, OSError):
            return _format_of(source) is JsonLines
    return format_for(out) is JsonLines


def _format_of(path: Path) -> type[Table]:
    with path.open("rb") as file:
        start = file.read(1 << 16)
    if start.startswith(b"PAR1"):
        return _parquet()
    if start.startswith(b"PK\x03\x04"):
        return _workbook()
    if start.startswith(_OLD_EXCEL):
        raise DataError("This is an old or password-protected Excel file. Save it as .xlsx or CSV.")
    if start.startswith(_GZIP):
        raise DataError("The file is compressed. Unpack it first.")
    bare = start.replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n")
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
