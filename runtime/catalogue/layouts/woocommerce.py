"""WooCommerce's product export.

Values go into free `Attribute N` columns, as attributes local to the product, which its importer reads.
Variations are never written to: a blank there means "any".
"""

import re
from collections.abc import Mapping, Sequence
from itertools import count

from runtime.catalogue.columns import ColumnChoice, named, plain
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Layout
from runtime.catalogue.product import Product
from runtime.schema import fold_name
from runtime.text.document import Text

_SLOT_NAME = re.compile(r"attribute (\d+) name")
_SLOT_PARTS = ("name", "value(s)", "visible", "global")
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")


class WooCommerce(Layout):
    description = "a WooCommerce export"
    knows_its_categories = False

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
        self._slots = sorted(int(match[1]) for match in map(_SLOT_NAME.fullmatch, self._columns) if match)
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
            parts = _UNESCAPED_COMMA.split(as_text(row.cells.get(self._column(slot, "value(s)"))))
            if values := tuple(part.strip().replace("\\,", ",") for part in parts if part.strip()):
                labels[name] = values
        return Product(self.text(row), self.category(row), labels)

    def is_writable(self, row: Row) -> bool:
        return "variation" not in as_text(row.cells.get(self._columns["type"])).casefold()

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {fold_name(name) for name in self._attributes(row).values()}
        return [attribute for attribute in attributes if fold_name(attribute) not in known]

    def place(self, row: Row, values: Mapping[str, str | None]) -> dict[str, str]:
        # The export's own slots are left alone, since their order is that of the variations' attributes.
        found = [(attribute, value) for attribute, value in values.items() if value is not None]
        cells = {}
        for (attribute, value), slot in zip(found, count(max(self._slots, default=0) + 1), strict=False):
            for part, cell in zip(_SLOT_PARTS, (attribute, value.replace(",", "\\,"), "1", "0"), strict=True):
                cells[self._column(slot, part)] = cell
        self._added.update(dict.fromkeys(column for column in cells if plain(column) not in self._columns))
        return cells

    def added_columns(self) -> list[str]:
        return list(self._added)

    def _attributes(self, row: Row) -> dict[int, str]:
        names = {slot: row.cells.get(self._column(slot, "name")) for slot in self._slots}
        return {slot: as_text(name).strip() for slot, name in names.items() if not is_blank(name)}

    def _column(self, slot: int, part: str) -> str:
        name = f"Attribute {slot} {part}"
        return self._columns.get(plain(name), name)
