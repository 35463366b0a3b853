"""What the layouts that a shop's importer reads have in common."""

from abc import abstractmethod
from collections.abc import Collection, Mapping
from typing import Any

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.delimited import defuse
from runtime.catalogue.formats.table import Changes, Row, Table, is_blank
from runtime.catalogue.layouts.base import Layout
from runtime.errors import DataError


class Shop(Layout):
    """It gains a column only where a value needs one, since an importer takes a blank as "clear this"."""

    @staticmethod
    @abstractmethod
    def fits(table: Table) -> bool:
        """Whether the table has this layout."""

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self._added: dict[str, None] = {}

    def added_columns(self) -> list[str]:
        return list(self._added)

    def _note_added(self, cells: dict[str, str]) -> dict[str, str]:
        self._added.update(dict.fromkeys(column for column in cells if column not in self.table.columns))
        return cells

    def _key_columns(self, changes: Changes) -> Collection[str]:
        return self.id_columns

    def _import_cells(self, row: Row, new: Mapping[str, str]) -> dict[str, Any]:
        if all(is_blank(self.cell(row, column)) for column in self.id_columns):
            names = " or ".join(self.id_columns) or "id"
            raise DataError(f"Row {row.number} has no {names}, so the importer could not tell which product to change.")
        return super()._import_cells(row, new)


def formula_refusal(value: str) -> str | None:
    """For an importer that would keep the apostrophe that makes such a value safe in CSV."""
    return "a spreadsheet would run it as a formula" if defuse(value) != value else None
