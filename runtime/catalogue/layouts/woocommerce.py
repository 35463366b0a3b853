"""WooCommerce's product export, in any language.

A value goes into the `Attribute N` slot that names its attribute, else into a free one. It is global and visible if
the shop's attribute is. Variations are never written to: a blank there means "any".

The importer replaces all of a product's attributes with those in its row, unless the row has none. So a value is
added only where the row can be trusted to list the product's other attributes.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import count

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, label_of
from runtime.catalogue.layouts.shop import Shop
from runtime.catalogue.layouts.woocommerce_header import GLOBAL, NAME, VALUES, VISIBLE, Header
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.text.document import Text

_EXPORT_AGAIN = 'Export again with "Attributes" among the columns, or with all columns.'
_UNESCAPED_COMMA = re.compile(r"(?<!\\),")
# The exporter puts an apostrophe before what a spreadsheet would run, and the importer strips it.
_APOSTROPHE = re.compile(r"^'(?=[=+\-@])")


class WooCommerce(Shop):
    description = "a WooCommerce export"

    @staticmethod
    def fits(table: Table) -> bool:
        return Header(table).is_woocommerce

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self._header = Header(table)
        super().__init__(table, choice)
        used = {*self.text_columns, self.category_column}
        used.update(self._header.column(slot, part) for slot in self._header.slots for part in (NAME, VALUES))
        self.left_out = {column: "WooCommerce's own" for column in table.columns if column not in used}

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        return (not choice.text and self._header.text_columns) or super()._find_text_columns(choice)

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        return (choice.category is None and self._header.categories) or super()._find_category_column(choice)

    def _find_id_columns(self) -> list[str]:
        """The ID comes first, since a shop may change a SKU."""
        return self._header.id_columns[::-1]

    def other_ids(self) -> dict[str, str]:
        rows = (row for row in self.table.rows() if not row.problem)
        ids = ([as_text(self.cell(row, column)).strip() for column in self.id_columns] for row in rows)
        return {own[1]: own[0] for own in ids if len(own) == 2 and all(own)}

    def text(self, row: Row) -> Text:
        """The exporter spells a line break as a backslash and "n". Two characters replace it, so offsets hold."""
        text = super().text(row)
        if isinstance(text, str):
            return text.replace("\\n", " \n")
        return {name: part and part.replace("\\n", " \n") for name, part in text.items()}

    def product(self, row: Row) -> Product:
        labels = {}
        for slot, name in self._attributes(row).items():
            parts = _UNESCAPED_COMMA.split(_APOSTROPHE.sub("", self._part(row, slot, VALUES)))
            if (label := label_of([part.replace("\\,", ",") for part in parts])).is_known:
                labels[self.names.attribute(name)] = label
        return Product(self.text(row), self.category(row), labels, self.product_id(row))

    def check_fillable(self) -> None:
        slots = range(1, max(self._header.slots, default=1) + 1)
        needed = (self._header.column(slot, part) for slot in slots for part in (NAME, VALUES))
        if missing := next((column for column in needed if column not in self.table.columns), None):
            raise DataError(
                f"This WooCommerce export has no column {missing!r}, so importing a filled copy would delete "
                f"attributes that the products have now. {_EXPORT_AGAIN} If no product has any attribute yet, add "
                "the empty columns 'Attribute 1 name' and 'Attribute 1 value(s)'."
            )

    def is_writable(self, row: Row) -> bool:
        return "variation" not in self._type(row)

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        named = self._attributes(row)
        if not named and "variable" in self._type(row):
            raise DataError("it is a variable product that lists no attributes, so a new one would replace its own")
        filled = (name for slot, name in named.items() if self._part(row, slot, VALUES))
        known = {self.names.key(self.names.attribute(name)) for name in filled}
        return [attribute for attribute in attributes if self.names.key(attribute) not in known]

    def refusal(self, row: Row, attribute: str, value: str) -> str | None:
        sign = re.search(r'[|\\]|<[a-zA-Z/]|^"', value)
        return f"WooCommerce would not keep its {sign[0][0]!r}" if sign else None

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        own = {self.names.key(name): slot for slot, name in self._attributes(row).items()}
        free, cells = self._free_slots(row), {}
        for attribute, value in values.items():
            if value is None:
                continue
            key = self.names.key(attribute)
            listed = ", ".join(" ".join(each.replace(",", "\\,").split()) for each in value.values)
            parts = {NAME: attribute, VISIBLE: "1", GLOBAL: "0"} | self._shop_attributes.get(key, {}) | {VALUES: listed}
            slot = own[key] if key in own else next(free)
            for part in (NAME, VALUES, VISIBLE, GLOBAL):
                column = self._header.column(slot, part)
                if not self._part(row, slot, part) and (key not in own or column in self.table.columns):
                    cells[column] = parts[part]
        return self._note_added(cells)

    def _import_columns(self, changed: Collection[str]) -> Collection[str]:
        """Every attribute must go with the row, and so must the default choices of a variable product."""
        return self._header.attribute_columns

    def import_notes(self) -> list[str]:
        columns = (self._header.column(slot, GLOBAL) for slot in self._header.slots)
        missing = next((column for column in columns if column not in self.table.columns), None)
        return [f"There is no column {missing!r}, so importing makes that slot's attributes local."] if missing else []

    def _free_slots(self, row: Row) -> Iterator[int]:
        """Those after the row's last, so that its attributes keep their order."""
        slots, parts = self._header.slots, (NAME, VALUES, VISIBLE, GLOBAL)
        last = max((slot for slot in slots if any(self._part(row, slot, part) for part in parts[:2])), default=0)
        for slot in count(last + 1):
            # A column added to a slot would be blank in the rows that use the slot, and a blank means "no".
            is_whole = all(self._header.column(slot, part) in self.table.columns for part in parts)
            if slot not in slots or (is_whole and not any(self._part(row, slot, part) for part in parts)):
                yield slot

    @cached_property
    def _shop_attributes(self) -> dict[str, dict[str, str]]:
        """By key, the name that most products give each attribute, and whether most have it global and visible."""
        seen: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
        for row in self.table.rows():
            for slot, name in () if row.problem or not self.is_writable(row) else self._attributes(row).items():
                for part in (NAME, VISIBLE, GLOBAL):
                    if cell := self._part(row, slot, part):
                        seen[self.names.key(name)][part][cell] += 1
        return {key: {part: it.most_common(1)[0][0] for part, it in parts.items()} for key, parts in seen.items()}

    def _type(self, row: Row) -> str:
        return as_text(row.cells.get(self._header.type or "")).casefold()

    def _attributes(self, row: Row) -> dict[int, str]:
        return {slot: name for slot in self._header.slots if (name := self._part(row, slot, NAME))}

    def _part(self, row: Row, slot: int, part: str) -> str:
        cell = self.cell(row, self._header.column(slot, part))
        return "" if is_blank(cell) else as_text(cell).strip()
