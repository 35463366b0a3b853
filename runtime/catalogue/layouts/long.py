"""A row for each (text, attribute, value)."""

from collections.abc import Collection, Mapping, Sequence

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, Layout, read_label
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.schema import checked_name
from runtime.values.labels import ABSENT

ATTRIBUTE_COLUMNS = frozenset(["attribute", "attribute name"])
VALUE_COLUMNS = frozenset(["value", "attribute value"])


class Long(Layout):
    description = "a table of text, attribute and value"
    names_what_it_asks = True

    @staticmethod
    def fits(columns: Sequence[str]) -> bool:
        return bool(named(columns, ATTRIBUTE_COLUMNS) and named(columns, VALUE_COLUMNS))

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self._attribute = named(table.columns, ATTRIBUTE_COLUMNS)[0]
        self._value = named(table.columns, VALUE_COLUMNS)[0]
        used = {*self.text_columns, self.category_column, self._attribute, self._value}
        self.left_out = {name: "not text, attribute or value" for name in table.columns if name not in used}

    def product(self, row: Row) -> Product:
        text = self.text(row)
        cell = self.cell(row, self._value)
        label = ABSENT if cell is None and self.table.has_true_nulls else read_label(cell, text)
        if label.has_value and not self.asked(row):
            raise DataError("it has a value and no attribute")
        labels = {self.names.attribute(name): label for name in self.asked(row) if label.is_known}
        return Product(text, self.category(row), labels, self.product_id(row))

    def asked(self, row: Row) -> Sequence[str]:
        name = as_text(self.cell(row, self._attribute)).strip()
        return [checked_name(name)] if name else []

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        return list(attributes) if is_blank(self.cell(row, self._value)) else []

    def column_for(self, attribute: str) -> str:
        return self._value

    def _import_columns(self, changed: Collection[str]) -> Collection[str]:
        return [self._attribute, self._value]

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        value = next(iter(values.values()), None)
        return {} if value is None else {self._value: value.cell}
