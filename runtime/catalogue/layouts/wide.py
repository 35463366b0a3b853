"""A row for each product, and a column for each attribute or an `attributes` object."""

from collections.abc import Mapping, Sequence
from typing import Any

from runtime.catalogue.columns import ColumnChoice, named, require
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, Layout, label_of, read_label
from runtime.catalogue.names import plain
from runtime.catalogue.nulls import is_null_marker
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.schema import fold_name
from runtime.values.labels import ABSENT, Label

EXTRACTED = " (extracted)"
PREDICTIONS, FILLED = "predictions", "filled"


class Wide(Layout):
    description = "a table with a column for each attribute"

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self._reserved = {*self.text_columns, self.category_column, PREDICTIONS, PREDICTIONS + EXTRACTED}
        if table.is_nested:
            self._reserved |= {FILLED, FILLED + EXTRACTED}
        self._columns: dict[str, list[str]] = {}
        # In the other layouts a mapped name may be in the rows.
        for column in choice.mapped if type(self) is Wide else ():
            require(table.columns, column, "--attribute-column ATTRIBUTE=NAME")

    def product(self, row: Row) -> Product:
        text, labels = self.text(row), {}
        for column, cell in row.cells.items():
            # Most cells of a wide table are empty, so that test comes first.
            is_attribute = cell != "" and column not in self._reserved and column.strip()
            if is_attribute and (label := read_label(self.cell(row, column), text)).is_known:
                labels[self.names.attribute(column.removesuffix(EXTRACTED))] = label
        return Product(text, self.category(row), labels, self.product_id(row))

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        return [
            name
            for name in attributes
            if not [it for it in self._homes(name) if row.cells.get(it, "") != "" and not is_blank(self.cell(row, it))]
        ]

    def column_for(self, attribute: str) -> str:
        return self._homes(attribute)[-1]

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        return {self.column_for(attribute): value.cell for attribute, value in values.items() if value is not None}

    def reserve(self, attributes: Sequence[str]) -> list[str]:
        return [self.column_for(attribute) for attribute in attributes]

    def added_columns(self) -> list[str]:
        return [homes[-1] for homes in self._columns.values() if homes[-1] not in self.table.columns]

    def _homes(self, attribute: str) -> list[str]:
        """The columns in which the attribute's value may stand. Ours goes in the last."""
        if attribute not in self._columns:
            self._columns[attribute] = self._find_homes(attribute)
        return self._columns[attribute]

    def _find_homes(self, attribute: str) -> list[str]:
        taken = {*self._reserved, *(column for homes in self._columns.values() for column in homes)}
        key = self.names.key(attribute)
        homes = [column for column in self.table.columns if column not in taken and self.names.key(column) == key]
        # Of several, the first with the very name gets our value, else the first of all.
        homes.reverse()
        homes.sort(key=lambda column: fold_name(column) == fold_name(attribute))
        if not homes:
            is_taken = plain(attribute) in {plain(column) for column in self._reserved if column}
            return [attribute + EXTRACTED if is_taken or attribute in self.table.columns else attribute]
        for column in homes:
            self.names.attribute(column)  # The user is told of a column that has another name.
        return homes if self.table.takes_text(homes[-1]) else [*homes, homes[-1] + EXTRACTED]


class Native(Wide):
    """`{"text": …, "category": …, "attributes": {"Brand": "Crocs", "Color": ["Navy"], "Material": null}}`"""

    description = "labelled products"

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        """In this format `text` is the whole text, and any other key is the user's own."""
        own = [] if choice.text else named(self.table.columns, {"text"})
        return own[:1] or super()._find_text_columns(choice)

    def product(self, row: Row) -> Product:
        labels = {self.names.attribute(name): _read_native(name, label) for name, label in self._labels(row).items()}
        known = {name: label for name, label in labels.items() if label.is_known}
        return Product(self.text(row), self.category(row), known, self.product_id(row))

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {self.names.key(name) for name, label in self._labels(row).items() if not _is_unknown(label)}
        return [attribute for attribute in super().blanks(row, attributes) if self.names.key(attribute) not in known]

    def _labels(self, row: Row) -> dict[str, Any]:
        labels = row.cells.get("attributes")
        if labels is None:
            return {}
        if not isinstance(labels, dict) or not all(isinstance(name, str) and name.strip() for name in labels):
            raise DataError(f"'attributes' must map names to values, and is {labels!r:.60}")
        # A Parquet struct has every key in every row, so its nulls are blanks.
        return labels if self.table.has_true_nulls else {k: v for k, v in labels.items() if v is not None}


def _is_unknown(label: Any) -> bool:
    return label is not None and (is_blank(label) or is_null_marker(label))


def _read_native(attribute: str, label: Any) -> Label:
    if label is None:
        return ABSENT
    items = label if isinstance(label, list) else [label]
    if any(isinstance(item, list | dict) for item in items):
        raise DataError(f"the label of {attribute!r} must be a string, a list of strings or null, not {label!r:.60}")
    return label_of([as_text(item) for item in items if item is not None and not _is_unknown(item)])
