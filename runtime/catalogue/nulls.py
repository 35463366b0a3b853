"""The words that databases and programs export in place of a blank."""

from functools import cached_property
from typing import Any

from runtime.catalogue.formats.table import Table, is_blank

_MARKERS = frozenset(
    ["NULL", "null", "Null", "(null)", "(NULL)", "<null>", "[NULL]", "\\N", "nan", "NaN", "<NA>", "NaT", "undefined"]
)
# Python, R and Ruby write these for a null, but people also write them as values.
_AMBIGUOUS = frozenset(["None", "NA", "nil"])


def is_null_marker(cell: Any) -> bool:
    return isinstance(cell, str) and cell.strip() in _MARKERS


class Nulls:
    """Tells which of a table's cells are null markers."""

    def __init__(self, table: Table) -> None:
        self._table = table

    def is_null(self, cell: Any, column: str) -> bool:
        if not isinstance(cell, str) or not self._table.has_null_markers:
            return False
        word = cell.strip()
        return word in _MARKERS or (word in _AMBIGUOUS and column not in self._plain_columns)

    @cached_property
    def _plain_columns(self) -> set[str]:
        """The columns whose blanks are all empty cells. No program wrote markers there, so "None" is a value."""
        with_empty, with_marker = set(), set()
        for row in self._table.rows():
            for column in () if row.problem else self._table.columns:
                if is_blank(cell := row.cells.get(column)):
                    with_empty.add(column)
                elif is_null_marker(cell):
                    with_marker.add(column)
        return with_empty - with_marker
