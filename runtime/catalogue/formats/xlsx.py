"""Excel workbooks. The table is the first sheet that has a header."""

import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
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
    IsHeader,
    Row,
    Table,
    as_text,
    column_names,
    find_header,
    to_row,
    widest_row,
)
from runtime.catalogue.formats.xlsx_patch import patch_sheet
from runtime.errors import DataError

_MOST_ROWS = 1_048_576
_MOST_CHARACTERS = 32_767
_DAMAGE = (zipfile.BadZipFile, KeyError, ParseError, OSError, ValueError)


class Workbook(Table):
    suffixes = (".xlsx",)

    def __init__(self, path: Path, is_header: IsHeader, encoding: str | None) -> None:
        self._path = path
        try:
            with path.open("rb") as file, closing(_load(file, data_only=True)) as book:
                sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
                starts = [[list(map(as_text, row)) for row in islice(_values(s), HEADER_SEARCH_ROWS)] for s in sheets]
        except _DAMAGE as error:
            raise DataError(f"The file is not a readable xlsx workbook: {error}") from error
        found = ((at, find_header(rows, is_header)) for at, rows in enumerate(starts))
        at, header = next(((at, header) for at, header in found if header is not None), (0, None))
        header = widest_row(starts[at]) if header is None else header
        self._sheet = sheets[at].title
        self._part: str = sheets[at]._worksheet_path
        self._header_number = header + 1
        self.columns = column_names(starts[at][header])

    def rows(self) -> Iterator[Row]:
        # A formula with an empty result is not a blank to fill, so the formulas are read beside the values.
        with (
            self._path.open("rb") as file,
            closing(_load(file, data_only=True)) as values,
            closing(_load(file, data_only=False)) as formulas,
        ):
            both = zip(_values(values[self._sheet]), _values(formulas[self._sheet]), strict=True)
            try:
                for number, (results, typed) in islice(enumerate(both, 1), self._header_number, None):
                    cells = [
                        form if result in (None, "") else result for result, form in zip(results, typed, strict=True)
                    ]
                    if row := to_row(number, self.columns, cells):
                        yield row
            except _DAMAGE as error:
                raise DataError(f"The workbook is damaged: {error}") from error

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        positions = {column: at for at, column in enumerate([*self.columns, *added], 1)}

        def cells(number: int) -> dict[int, str]:
            new = {name: name for name in added} if number == self._header_number else changes(number)
            return {positions[column]: _storable(value) for column, value in new.items()}

        patch_sheet(self._path, out, self._part, len(positions), cells)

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


def _values(sheet: Any) -> Iterator[tuple[Any, ...]]:
    sheet.reset_dimensions()  # Some programs record a size that is too small.
    rows: Iterator[tuple[Any, ...]] = sheet.iter_rows(values_only=True)
    return rows


def _storable(text: str) -> str:
    if len(text) > _MOST_CHARACTERS:
        raise DataError(f"A cell of a worksheet holds {_MOST_CHARACTERS:,} characters. Write CSV or Parquet instead.")
    return ILLEGAL_CHARACTERS_RE.sub(" ", text.encode(errors="replace").decode())
