"""A row for each product, and a column for each attribute or an `attributes` object."""

from collections.abc import Mapping, Sequence
from typing import Any

from runtime.catalogue.columns import ColumnChoice, plain
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Layout, cell_values
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.schema import fold_name

_EXTRACTED = " (extracted)"


class Wide(Layout):
    description = "a table with a column for each attribute"

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self._reserved = {*self.text_columns, self.category_column, "predictions"}
        self._columns: dict[str, list[str]] = {}

    def product(self, row: Row) -> Product:
        text = self.text(row)
        cells = ((name, cell) for name, cell in row.cells.items() if name not in self._reserved and name.strip())
        labels = {name.removesuffix(_EXTRACTED): cell_values(cell, text) for name, cell in cells}
        return Product(text, self.category(row), {name: v for name, v in labels.items() if v is not None})

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        cells = row.cells
        return [name for name in attributes if all(is_blank(cells.get(column)) for column in self._homes(name))]

    def place(self, row: Row, values: Mapping[str, str | None]) -> dict[str, str]:
        return {self._homes(attribute)[-1]: value for attribute, value in values.items() if value is not None}

    def reserve(self, attributes: Sequence[str]) -> list[str]:
        return [self._homes(attribute)[-1] for attribute in attributes]

    def added_columns(self) -> list[str]:
        return [homes[-1] for homes in self._columns.values() if homes[-1] not in self.table.columns]

    def _homes(self, attribute: str) -> list[str]:
        """The columns in which the attribute's value may stand. Ours goes in the last."""
        if attribute not in self._columns:
            taken = {column for homes in self._columns.values() for column in homes}
            free = [column for column in self.table.columns if column not in taken]
            # "pack_size" serves "Pack size", unless a column has the very name.
            same = (column for fold in (fold_name, plain) for column in free if fold(column) == fold(attribute))
            own = next(same, attribute)
            if plain(own) in {plain(column) for column in self._reserved if column}:
                self._columns[attribute] = [attribute + _EXTRACTED]
            else:
                self._columns[attribute] = [own] if self.table.takes_text(own) else [own, own + _EXTRACTED]
        return self._columns[attribute]


class Native(Wide):
    """`{"text": …, "category": …, "attributes": {"Brand": "Crocs", "Color": ["Navy"], "Material": null}}`"""

    description = "labelled products"

    def product(self, row: Row) -> Product:
        labels = {name: _values(name, label) for name, label in self._labels(row).items()}
        return Product(self.text(row), self.category(row), {name: v for name, v in labels.items() if v is not None})

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {fold_name(name) for name, label in self._labels(row).items() if not is_blank(label) or label is None}
        return [attribute for attribute in super().blanks(row, attributes) if fold_name(attribute) not in known]

    def _labels(self, row: Row) -> dict[str, Any]:
        labels = row.cells.get("attributes")
        if labels is None:
            return {}
        if not isinstance(labels, dict) or not all(isinstance(name, str) and name.strip() for name in labels):
            raise DataError(f"'attributes' must map names to values, and is {labels!r:.60}")
        # A Parquet struct has every key in every row, so its nulls are blanks.
        return labels if self.table.has_true_nulls else {k: v for k, v in labels.items() if v is not None}


def _values(attribute: str, label: Any) -> tuple[str, ...] | None:
    if label is None:
        return ()
    items = label if isinstance(label, list) else [label]
    if any(isinstance(item, list | dict) for item in items):
        raise DataError(f"the label of {attribute!r} must be a string, a list of strings or null, not {label!r:.60}")
    return tuple(as_text(item).strip() for item in items if not is_blank(item)) or None
