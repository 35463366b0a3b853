"""Excel workbooks. The table is on the sheet that has a header."""

import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import date, time
from decimal import Decimal
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import openpyxl
from openpyxl.cell import WriteOnlyCell
from openpyxl.utils.cell import get_column_letter

from runtime.catalogue.formats.header import HEADER_SEARCH_ROWS, filled_width, find_header, widest_row
from runtime.catalogue.formats.table import Changes, Grid, Hints, Row, Table, as_text
from runtime.catalogue.formats.xlsx_cells import look_up, open_book, sheet_rows, shown, storable
from runtime.catalogue.formats.xlsx_features import MAX_COLUMNS, MAX_ROWS, Range, read_features
from runtime.catalogue.formats.xlsx_patch import patch_sheet
from runtime.errors import DataError
from runtime.text.document import value_key

_COLUMN_TOTAL = re.compile(r"=(?:SUM\(|SUBTOTAL\(\d+, ?)\$?([A-Z]+)\$?\d+:\$?\1\$?(\d+)\)")


class Workbook(Grid):
    suffixes = (".xlsx",)

    def __init__(self, path: Path, hints: Hints) -> None:
        super().__init__(path, hints)
        with open_book(path) as book, zipfile.ZipFile(path) as parts:
            self._sheet, start = _choose_sheet(book, hints)
            self._part: str = book[self._sheet]._worksheet_path
            self._features = read_features(parts, self._part, cache(partial(look_up, book, self._sheet)))
        at = find_header(start, hints.match_header)
        self._header_number = 1 + (widest_row(start) if at is None else at)
        header = start[self._header_number - 1]
        self._set_header(header[: filled_width(header)])
        self._dropdowns = [(cells, {value_key(it): it for it in listed}) for cells, listed in self._features.dropdowns]

    def origin(self) -> str:
        return f" Sheet: {self._sheet}."

    def rows(self) -> Iterator[Row]:
        waiting = sorted(self._features.merges, key=lambda merge: -merge.top)
        merged: dict[Range, Any] = {}
        for number, cells, is_totals in self._lines():
            while waiting and waiting[-1].top <= number:
                if (merge := waiting.pop()).top > self._header_number:
                    merged[merge] = cells[merge.left - 1] if merge.left <= len(cells) else None
            merged = {merge: value for merge, value in merged.items() if merge.bottom >= number}
            allowed = {
                name: values
                for place, values in self._dropdowns
                if place.top <= number <= place.bottom
                for name in self.columns[place.left - 1 : place.right]
            }
            # A merged cell's value stands for every cell that it covers, so none of them can take a value of its own.
            for merge, value in merged.items():
                for at in range(merge.left - 1, min(merge.right, len(self.columns))):
                    cells[at], allowed[self.columns[at]] = value, {}
            if (row := self._to_row(number, cells)) and not is_totals:
                yield replace(row, allowed=allowed) if allowed else row

    def _lines(self) -> Iterator[tuple[int, list[Any], bool]]:
        """The number and the cells of each row below the header, and whether it is a row of totals."""
        totals = {
            place.bottom for _, place, has_totals in self._features.tables if has_totals and self._has_header(place)
        }
        with open_book(self.path) as results, open_book(self.path, formulas=True) as formulas:
            both = zip(sheet_rows(results[self._sheet]), sheet_rows(formulas[self._sheet]), strict=True)
            for number, (values, typed) in islice(enumerate(both, 1), self._header_number, None):
                # A formula with no result is not a blank to fill.
                cells = [shown(b if a.value in (None, "") else a) for a, b in zip(values, typed, strict=True)]
                cells += [None] * (len(self.columns) - len(cells))
                yield number, cells, number in totals or any(map(_sums_cells_above, typed[: len(self.columns)]))

    def _has_header(self, place: Range) -> bool:
        return place.top == self._header_number

    def copy(self, out: Path, added: Sequence[str], changes: Changes) -> None:
        features, top = self._features, self._header_number
        for place in chain(features.merges, (table.cells for table in features.tables)):
            if place.bottom >= top:
                self._used.update(range(place.left - 1, place.right))
        positions = {column: at + 1 for column, at in self._positions(added).items()}
        width = max(positions.values())
        if width > MAX_COLUMNS:
            raise DataError("The sheet has no room for the new columns. Write CSV or Parquet instead.")

        def cells(number: int) -> dict[int, str]:
            new = {name: name for name in added} if number == top else changes(number)
            return {positions[column]: storable(value) for column, value in new.items()}

        tables = self._growing_table([*self._header, *added], width) if added else {}
        header = Range(1, top, width, top) if added else None
        patch_sheet(self.path, out, self._part, self._sheet, cells, header, tables)

    def _growing_table(self, header: list[str], width: int) -> dict[str, list[str]]:
        """The part of the Excel table that holds the products, with the names of the columns that it gains."""
        tables = [table for table in self._features.tables if self._has_header(table.cells)]
        if not tables:
            return {}
        part, place, _ = min(tables, key=lambda table: table.cells.left)
        gained = header[place.right :]
        if len(tables) > 1 or width > len(header) or not all(map(str.strip, gained)):
            raise DataError(
                f"The Excel table ends at column {get_column_letter(place.right)}, and the cells to its right are in "
                "the way of its new columns. Move them to another sheet, or write CSV."
            )
        return {part: [storable(name) for name in gained]}

    @staticmethod
    def write(out: Path, columns: Sequence[str], rows: Iterable[Mapping[str, Any]], like: Table | None) -> None:
        book = openpyxl.Workbook(write_only=True)
        sheet = book.create_sheet()

        def cell(value: Any) -> Any:
            if value is None or isinstance(value, float | bool) or (isinstance(value, int) and abs(value) < 10**15):
                return value
            if isinstance(value, Decimal) and value == Decimal(f"{float(value):.15g}"):
                return float(value)
            if isinstance(value, date | time) and getattr(value, "tzinfo", None) is None:
                return value
            text = WriteOnlyCell(sheet, storable(as_text(value)))
            text.data_type = "s"  # not a formula, whatever it begins with
            return text

        lines = chain([columns], ([row.get(column) for column in columns] for row in rows))
        for number, line in enumerate(lines, 1):
            if number > MAX_ROWS:
                raise DataError(f"A worksheet holds {MAX_ROWS:,} rows. Write CSV or Parquet instead.")
            sheet.append([cell(value) for value in line])
        book.save(out)


def _choose_sheet(book: Any, hints: Hints) -> tuple[str, list[list[str]]]:
    """The sheet's title and its first rows."""
    sheets = {s.title: s for s in book.worksheets if s.title == hints.sheet or s.sheet_state == "visible"}
    if not sheets:
        raise DataError('No sheet can be read. If it is Strict Open XML, save it as "Excel Workbook (.xlsx)" or CSV.')
    starts = {title: _first_rows(sheet) for title, sheet in sheets.items()}
    with_header = [title for title, rows in starts.items() if find_header(rows, hints.match_header) is not None]
    fitting = [hints.sheet] if hints.sheet else with_header
    if len(fitting) > 1 or not sheets.keys() >= {*fitting}:
        raise DataError(f"Choose the sheet with --sheet NAME. The sheets are: {', '.join(map(repr, sheets))}.")
    title = next(iter(fitting or sheets))
    return title, starts[title]


def _first_rows(sheet: Any) -> list[list[str]]:
    rows = [[as_text(shown(cell)) for cell in row] for row in islice(sheet_rows(sheet), HEADER_SEARCH_ROWS)]
    width = max(map(filled_width, rows), default=0)
    return [(row + [""] * width)[:width] for row in rows]


def _sums_cells_above(cell: Any) -> bool:
    match = _COLUMN_TOTAL.fullmatch(str(cell.value)) if cell.data_type == "f" else None
    return bool(match and match[1] == cell.column_letter and int(match[2]) < cell.row)
