"""WooCommerce's product export.

Values go into free `Attribute N` columns, as attributes local to the product, which its importer reads.
Variations are never written to: a blank there means "any".

The importer replaces all of a product's attributes with those in its row, unless the row has none. So a value is
added only where the row can be trusted to list the product's other attributes.
"""

import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import count

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, Layout, label_of
from runtime.catalogue.names import plain
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.text.document import Text

_SLOT_COLUMN = re.compile(r"attribute (\d+) (?:name|value s|visible|global|default)")
_SLOT_PARTS = ("name", "value(s)", "visible", "global")
_EXPORT_AGAIN = 'Export again with "Attributes" among the columns, or with all columns.'
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")


class WooCommerce(Layout):
    description = "a WooCommerce export"

    @staticmethod
    def fits(columns: Sequence[str]) -> bool:
        marks = (
            {"type"},
            {"name"},
            {"attribute 1 value s", "visibility in catalog", "visibility in catalogue"},
        )
        return all(named(columns, names) for names in marks)

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        self._columns = {plain(column): column for column in table.columns}
        self._slots = sorted({int(match[1]) for match in map(_SLOT_COLUMN.fullmatch, self._columns) if match})
        self._added: dict[str, None] = {}
        used = {*self.text_columns, self.category_column}
        used.update(self._column(slot, part) for slot in self._slots for part in _SLOT_PARTS[:2])
        self.left_out = {column: "WooCommerce's own" for column in table.columns if column not in used}

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        usual = ("name", "short description", "description")
        if choice.text:
            return super()._find_text_columns(choice)
        return [column for name in usual for column in named(self.table.columns, {name})[:1]]

    def text(self, row: Row) -> Text:
        """The exporter spells a line break as a backslash and "n". Two characters replace it, so offsets hold."""
        text = super().text(row)
        if isinstance(text, str):
            return text.replace("\\n", " \n")
        return {name: part and part.replace("\\n", " \n") for name, part in text.items()}

    def product(self, row: Row) -> Product:
        labels = {}
        for slot, name in self._attributes(row).items():
            parts = _UNESCAPED_COMMA.split(as_text(self.cell(row, self._column(slot, "value(s)"))))
            if (label := label_of([part.replace("\\,", ",") for part in parts])).is_known:
                labels[self.names.attribute(name)] = label
        return Product(self.text(row), self.category(row), labels, self.product_id(row))

    def check_fillable(self) -> None:
        slots = range(1, max(self._slots, default=1) + 1)
        needed = (self._column(slot, part) for slot in slots for part in _SLOT_PARTS[:2])
        if missing := next((column for column in needed if column not in self.table.columns), None):
            raise DataError(
                f"This WooCommerce export has no column {missing!r}, so importing a filled copy would delete "
                f"attributes that the products have now. {_EXPORT_AGAIN} If no product has any attribute yet, add "
                "the empty columns 'Attribute 1 name' and 'Attribute 1 value(s)'."
            )

    def is_writable(self, row: Row) -> bool:
        return "variation" not in self._type(row)

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {self.names.key(self.names.attribute(name)) for name in self._attributes(row).values()}
        if not known and "variable" in self._type(row):
            raise DataError("it is a variable product that lists no attributes, so a new one would replace its own")
        return [attribute for attribute in attributes if self.names.key(attribute) not in known]

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        # The export's own slots are left alone, since their order is that of the variations' attributes.
        found = [(self._shop_names.get(self.names.key(name), name), value) for name, value in values.items() if value]
        cells = {}
        for (attribute, value), slot in zip(found, count(max(self._slots, default=0) + 1), strict=False):
            listed = ", ".join(each.replace(",", "\\,") for each in value.values)
            for part, cell in zip(_SLOT_PARTS, (attribute, listed, "1", "0"), strict=True):
                cells[self._column(slot, part)] = cell
        self._added.update(dict.fromkeys(column for column in cells if plain(column) not in self._columns))
        return cells

    def added_columns(self) -> list[str]:
        return list(self._added)

    @cached_property
    def _shop_names(self) -> dict[str, str]:
        """The shop's own name for each attribute, by key."""
        rows = (row for row in self.table.rows() if not row.problem)
        return {self.names.key(name): name for row in rows for name in self._attributes(row).values()}

    def _type(self, row: Row) -> str:
        return as_text(row.cells.get(self._columns["type"])).casefold()

    def _attributes(self, row: Row) -> dict[int, str]:
        names = {slot: self.cell(row, self._column(slot, "name")) for slot in self._slots}
        return {slot: as_text(name).strip() for slot, name in names.items() if not is_blank(name)}

    def _column(self, slot: int, part: str) -> str:
        name = f"Attribute {slot} {part}"
        return self._columns.get(plain(name), name)
