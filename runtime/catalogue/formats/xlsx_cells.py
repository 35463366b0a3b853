"""Reading a workbook's cells with openpyxl, and making text fit to be stored in one."""

import re
import warnings
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from runtime.catalogue.formats.table import as_text
from runtime.catalogue.formats.xlsx_features import Range
from runtime.errors import DataError

_MAX_CHARACTERS = 32_767
# Excel stores a carriage return as "_x000D_", and so too the other control characters.
_ESCAPE = re.compile("_x(00[01][0-9A-F]|005F)_", re.IGNORECASE)
_REFERENCE = re.compile(r"(?:'?(.+?)'?!)?((?:\$?[A-Z]{1,3}\$?\d+:?){1,2}|\$?[A-Z]+:\$?[A-Z]+|\$?\d+:\$?\d+)")


@contextmanager
def open_book(path: Path, *, formulas: bool = False) -> Iterator[Any]:
    """The workbook for streaming, with either the formulas or their results."""
    try:
        with path.open("rb") as file:
            with warnings.catch_warnings(action="ignore"):
                book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
            with closing(book):
                yield book
    except DataError:
        raise
    except (zipfile.BadZipFile, zlib.error, LookupError, ParseError, OSError, TypeError, ValueError) as error:
        raise DataError(f"The file is not a readable xlsx workbook: {error}") from error


def sheet_rows(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs record a size that is too small.
    rows = sheet.iter_rows()
    while True:
        # openpyxl warns of the parts that it would drop on saving, and this reading saves nothing.
        with warnings.catch_warnings(action="ignore"):
            row = next(rows, None)
        if row is None:
            return
        yield row


def shown(cell: Any) -> Any:
    """A cell's value as Excel shows it, with the leading zeros of its format."""
    value = cell.value
    if isinstance(value, str):
        return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), value)
    if isinstance(value, int) and re.fullmatch("00+", cell.number_format):
        return str(value).zfill(len(cell.number_format))
    return value


def look_up(book: Any, title: str, formula: str) -> list[str]:
    """The values in a range or a named range. Any other formula gives none, since only Excel can compute it."""
    formula = formula.removeprefix("=")
    if name := book[title].defined_names.get(formula) or book.defined_names.get(formula):
        formula = name.value
    match = _REFERENCE.fullmatch(formula)
    if not match or (title := (match[1] or title).replace("''", "'")) not in book:
        return []
    left, top, right, bottom = Range.parse(match[2])
    rows = zip(range(1, bottom + 1), sheet_rows(book[title]), strict=False)
    return [as_text(shown(cell)) for number, row in rows if number >= top for cell in row[left - 1 : right]]


def storable(text: str) -> str:
    if len(text) > _MAX_CHARACTERS:
        raise DataError(f"A cell of a worksheet holds {_MAX_CHARACTERS:,} characters. Write CSV or Parquet instead.")
    return ILLEGAL_CHARACTERS_RE.sub(" ", text.encode(errors="replace").decode())
