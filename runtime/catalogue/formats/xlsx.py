"""Excel workbooks. The table is on the sheet that has a header."""

import re
import warnings
import zipfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from datetime import date, time
from itertools import chain, islice
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE

from runtime.catalogue.formats.table import (
    HEADER_SEARCH_ROWS,
    Changes,
    Hints,
    Row,
    Table,
    as_text,
    column_names,
    find_header,
    to_row,
    widest_row,
)
from runtime.catalogue.formats.xlsx_patch import merged_ranges, patch_sheet
from runtime.errors import DataError

_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767


class Workbook(Table):
    suffixes = (".xlsx",)

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        with _naming_damage(), path.open("rb") as file, closing(_load(file, data_only=True)) as book:
            sheets = {s.title: s for s in book.worksheets if s.title == hints.sheet or s.sheet_state == "visible"}
            starts = {
                title: [[as_text(cell.value) for cell in row] for row in islice(_cells(sheet), HEADER_SEARCH_ROWS)]
                for title, sheet in sheets.items()
            }
        headers = {title: find_header(rows, hints.is_header) for title, rows in starts.items()}
        fitting = [hints.sheet] if hints.sheet else [title for title in sheets if headers[title] is not None]
        if len(fitting) > 1 or not sheets.keys() >= {*fitting}:
            raise DataError(f"Choose the sheet with --sheet NAME. The sheets are: {', '.join(map(repr, sheets))}.")
        self._sheet: str = next(iter(fitting or sheets))
        self._part: str = sheets[self._sheet]._worksheet_path
        header = headers[self._sheet]
        self._header_number = 1 + (widest_row(starts[self._sheet]) if header is None else header)
        self.columns = column_names(starts[self._sheet][self._header_number - 1])

    def origin(self) -> str:
        return f" Sheet: {self._sheet}."

    def rows(self) -> Iterator[Row]:
        with (
            _naming_damage(),
            self.path.open("rb") as file,
            closing(_load(file, data_only=True)) as values,
            closing(_load(file, data_only=False)) as formulas,
        ):
            merges = defaultdict(list)
            for left, top, right, bottom in merged_ranges(self.path, self._part):
                merges[top].append((left, min(right, len(self.columns)), bottom))
            merged: dict[int, tuple[Any, int]] = {}
            both = zip(_cells(values[self._sheet]), _cells(formulas[self._sheet]), strict=True)
            for number, pair in islice(enumerate(both, 1), self._header_number, None):
                cells = list(map(_shown, *pair))
                cells += [None] * (len(self.columns) - len(cells))
                # A merged cell's value stands for every cell that it covers.
                for left, right, bottom in merges.pop(number, ()):
                    merged |= dict.fromkeys(range(left - 1, right), (cells[left - 1], bottom))
                for at, (value, bottom) in merged.items():
                    cells[at] = value if number <= bottom else cells[at]
                if row := to_row(number, self.columns, cells):
                    yield row

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        positions = {column: at for at, column in enumerate([*self.columns, *added], 1)}

        def cells(number: int) -> dict[int, str]:
            new = {name: name for name in added} if number == self._header_number else changes(number)
            return {positions[column]: _storable(value) for column, value in new.items()}

        patch_sheet(self.path, out, self._part, len(positions), cells)

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()

        def cell(value: Any) -> Any:
            if value is None or isinstance(value, float | bool) or (isinstance(value, int) and abs(value) < 10**15):
                return value
            if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
                return value
            text = WriteOnlyCell(sheet, _storable(as_text(value)))
            text.data_type = "s"  # not a formula, whatever it begins with
            return text

        lines = chain([columns], ([row.get(column) for column in columns] for row in rows))
        for number, line in enumerate(lines, 1):
            if number > _MOST_ROWS:
                raise DataError(f"A worksheet holds {_MOST_ROWS:,} rows. Write CSV or Parquet instead.")
            sheet.append([cell(value) for value in line])
        book.save(out)


def _load(file: Any, *, data_only: bool) -> Any:
    # openpyxl warns of the parts that it would drop on saving, and this reading saves nothing.
    with warnings.catch_warnings(action="ignore"):
        return openpyxl.load_workbook(file, read_only=True, data_only=data_only)


@contextmanager
def _naming_damage() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, KeyError, ParseError, OSError, ValueError) as error:
        raise DataError(f"The file is not a readable xlsx workbook: {error}") from error


def _cells(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs record a size that is too small.
    rows: Iterator[tuple[Any, ...]] = sheet.iter_rows()
    return rows


def _shown(result: Any, typed: Any) -> Any:
    """A cell's value, with the leading zeros of its format. A formula with no result is not a blank to fill."""
    if isinstance(result.value, int) and re.fullmatch("00+", result.number_format):
        return str(result.value).zfill(len(result.number_format))
    return typed.value if result.value in (None, "") else result.value


def _storable(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise DataError(f"A cell of a worksheet holds {_MOST_CHARACTERS:,} characters. Write CSV or Parquet instead.")
    return ILLEGAL_CHARACTERS_RE.sub(" ", text.encode(errors="replace").decode())
