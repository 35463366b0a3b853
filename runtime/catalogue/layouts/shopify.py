"""Shopify's product export.

A product's first row has its title, and gets its values: in its metafields, Vendor, Type and the Google Shopping
columns. The importer takes no other new column than a metafield's, so an attribute with no column becomes one.
The rows that continue a product, with variants and images, are never written to, nor are its options.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Changes, Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, read_label
from runtime.catalogue.layouts.shop import Shop, formula_refusal
from runtime.catalogue.layouts.shopify_fields import Field, custom_field, find_fields
from runtime.catalogue.names import name_key, plain
from runtime.catalogue.product import Product
from runtime.pipeline.jobs import Allowed
from runtime.tabulating import counted
from runtime.values.labels import Label

_OWN_COLUMN = re.compile(
    r"(url )?handle|title|body html|description|(product )?category|((custom|standard(ized)?) product )?type|tags|"
    r"published.*|status|option\d.*|variant .*|(product )?image .*|gift card|seo .*|google shopping .*|cost per item|"
    r"included .*|(compare at )?price.*|sku|barcodes?|charge tax|tax code|unit price .*|inventory .*|packed product .*|"
    r"continue selling .*|weight (value|unit) .*|requires shipping|fulfillment service|collection|.* metafields .*"
)
_CATEGORIES = {"product category", "standardized product type", "standard product type"}
_NO_CATEGORY = Allowed({}, "the product has no Product Category")
_OTHER_CATEGORY = Allowed({}, "no product of its Product Category has this metafield")


@dataclass
class _Option:
    name: str
    value: str
    link: str


class Shopify(Shop):
    description = "a Shopify export"

    @staticmethod
    def fits(table: Table) -> bool:
        marks = named(table.columns, {"option1 name", "body html", "variant sku", "url handle"})
        is_marked = marks or any("product.metafields." in column for column in table.columns)
        return bool(is_marked and all(named(table.columns, names) for names in ({"handle", "url handle"}, {"title"})))

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self._taxonomy = next(iter(named(table.columns, _CATEGORIES)), "")
        super().__init__(table, choice)
        self._title, self._handle = named(table.columns, {"title"})[0], self.id_columns[0]
        self._options = [self._option(number) for number in (1, 2, 3)]
        self._first = Row(0, {})
        self._omitted: dict[str, list[str]] = {}
        """The handles that `changed_only` left out, each with its linked attributes."""
        used = {*self.text_columns, self.category_column}
        self._fields = find_fields([column for column in table.columns if column not in used])
        self._survey()
        self._attributes = self._name_fields()
        self._homes = {self.names.key(self._attributes[it.column]): it for it in self._fields}
        used |= {*self._attributes, *(column for it in self._options for column in (it.name, it.value))}
        others = [column for column in table.columns if column not in used]
        self.left_out = {column: "Shopify's own" for column in others if _OWN_COLUMN.fullmatch(plain(column))}
        self._foreign = [column for column in others if column not in self.left_out]
        """Columns that someone added. They are learned from, but the importer would not take a value there."""
        self.left_out |= {it.column: it.never for it in self._fields if it.never}

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        if choice.text:
            return super()._find_text_columns(choice)
        return named(self.table.columns, {"title"})[:1] + named(self.table.columns, {"body html", "description"})[:1]

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        return (self._taxonomy or None) if choice.category is None else super()._find_category_column(choice)

    def _find_id_columns(self) -> list[str]:
        """A SKU belongs to a variant."""
        return named(self.table.columns, {"handle", "url handle"})[:1]

    def _option(self, number: int) -> _Option:
        found = [named(self.table.columns, {f"option{number} {part}"})[:1] for part in ("name", "value", "linked to")]
        return _Option(*("".join(columns) for columns in found))

    def _survey(self) -> None:
        """An export has no types or definitions, so each field's are told from its cells."""
        handles = set()
        for row in self.table.rows():
            if not row.problem:
                handles.add(as_text(row.cells.get(self._handle)))
                for it in self._fields:
                    if cell := self._value(row, it.column):
                        it.see(cell, self._product_category(row))
        for it in self._fields:
            it.settle(handles)

    def _name_fields(self) -> dict[str, str]:
        """Each field's attribute: one that the model knows, else its short name, else its whole header."""
        short_names = Counter(name_key(it.name) for it in self._fields if not it.is_google_column)
        attributes: dict[str, str] = {}
        taken = {self.names.key(it.column) for it in self._fields}
        for it in self._fields:
            free = [name for name in it.short_names if self.names.key(name) not in taken]
            known = [name for name in (it.column, *free) if self.names.knows(name)]
            is_clear = it.name in free and not it.is_google_column and short_names[name_key(it.name)] == 1
            attributes[it.column] = self.names.attribute(known[0]) if known else it.name if is_clear else it.column
            taken.add(self.names.key(attributes[it.column]))
        return attributes

    def _home(self, attribute: str) -> Field:
        if (key := self.names.key(attribute)) not in self._homes:
            free = (it for it in self._fields if not self.names.knows(self._attributes[it.column]))
            found = next((it for it in free if key in map(self.names.key, it.short_names)), None)
            self._homes[key] = found or custom_field(attribute, {it.path for it in self._homes.values()})
        return self._homes[key]

    def attribute_aliases(self) -> dict[str, str]:
        short = {name: self._attributes[it.column] for it in self._fields[::-1] for name in [*it.short_names, it.path]}
        return short | self._attributes | {name: name for name in self._attributes.values()}

    def category(self, row: Row) -> str | None:
        return None if (category := super().category(row)) == "Uncategorized" else category

    def product(self, row: Row) -> Product:
        first = self._first_row(row)
        text, labels = self.text(first), dict[str, Label]()
        for it in self._fields:
            if not it.never and (label := it.label(self._value(first, it.column), text)).is_known:
                labels[self._attributes[it.column]] = label
        # A linked option repeats its metafield.
        unlinked = [option for option in self._options if not self._value(first, option.link)]
        for name, cell in self._other_cells(row, first, unlinked):
            home = self._homes.get(self.names.key(name))
            # Among a category metafield's handles, an option's "Navy Blue" would be a misspelling.
            if not (home and home.is_category) and (label := read_label(cell, text)).is_known:
                attribute = self._attributes.get(home.column, name) if home and not home.never else name
                old = labels.get(attribute)
                labels[attribute] = Label.of(*dict.fromkeys(old.values + label.values)) if old else label
        return Product(text, self.category(first), labels, self.product_id(first))

    def is_writable(self, row: Row) -> bool:
        return self._first_row(row) is row and not is_blank(row.cells.get(self._title))

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {
            self.names.key(name) for name, cell in self._other_cells(row, row, self._options) if not is_blank(cell)
        }
        links = self._links(row)
        return [
            name
            for name in attributes
            if self.names.key(name) not in known
            and (home := self._home(name)).path not in links
            and is_blank(self.cell(row, home.column))
        ]

    def also_asked(self, attributes: Sequence[str]) -> list[str]:
        return [name for name in attributes if self._home(name).is_category]

    def column_for(self, attribute: str) -> str:
        return self._home(attribute).column

    def allowed(self, row: Row, attribute: str) -> Allowed | None:
        home, category = self._home(attribute), self._product_category(row)
        if home.is_category and not home.never and category not in home.categories:
            return _OTHER_CATEGORY if category else _NO_CATEGORY
        return home.allowed or super().allowed(row, attribute)

    def refusal(self, row: Row, attribute: str, value: str) -> str | None:
        return self._home(attribute).refusal(value) or formula_refusal(value) or super().refusal(row, attribute, value)

    def cut(self, attribute: str, values: Sequence[str]) -> str | None:
        return self._home(attribute).cut(values)

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        found = [(self._home(name), value) for name, value in values.items() if value]
        return self._note_added({home.column: home.cell(*value) for home, value in found if not home.never})

    def import_notes(self) -> list[str]:
        notes = []
        if self._omitted:
            linked = ", ".join(sorted({name for names in self._omitted.values() for name in names}))
            notes.append(
                f"Left out of the file: {counted(len(self._omitted), 'filled product')}, such as "
                f"{next(iter(self._omitted))}, with an option linked to {linked}. Importing such a product with that "
                f"column could reset its variants. Write a second file for them, with --attributes that lack {linked}."
            )
        if new := [it for it in self._homes.values() if it.column in self._added]:
            notes.append(
                "Before importing, create these definitions in Settings > Metafields and metaobjects > Products, "
                "each of the type Single line text:"
            )
        return [*notes, *(f"  {it.name}: {it.path}" for it in new)]

    def _import_columns(self, changed: Collection[str]) -> Collection[str]:
        # Without Status and Published, the importer would put drafts on sale.
        needed = named(self.table.columns, {"status", "published", "published on online store"})
        has_category = any(it.is_category and it.column in changed for it in self._fields)
        return [self._title, *needed, *([self._taxonomy] if has_category else [])]

    def changed_only(self, changes: Changes) -> tuple[list[str], Iterator[Mapping[str, Any]]]:
        """Shopify takes a linked metafield's column only with the option columns, which rewrite the variants.

        So a product that is linked to one of the file's columns is left out.
        """
        columns, rows = super().changed_only(changes)
        paths = {it.path: it.column for it in self._fields if it.column in columns}
        for row in self.table.rows():
            if changes(row.number) and (links := paths.keys() & self._links(row)):
                linked = sorted(self._attributes[paths[it]] for it in links)
                self._omitted[as_text(row.cells.get(self._handle))] = linked
                self.omitted_rows[row.number] = f"the product is left out: its option is linked to {', '.join(linked)}"
        return columns, (row for row in rows if as_text(row.get(self._handle)) not in self._omitted)

    def _first_row(self, row: Row) -> Row:
        handle = row.cells.get(self._handle)
        if is_blank(handle) or handle != self._first.cells.get(self._handle):
            self._first = row
        return self._first

    def _value(self, row: Row, column: str) -> str:
        """The exporter puts an apostrophe before a number, so that spreadsheets keep it as it is."""
        return re.sub(r"^'(?=[\d=+@-])", "", as_text(self.cell(row, column)).strip())

    def _product_category(self, row: Row) -> str:
        category = as_text(self.cell(row, self._taxonomy)).strip()
        return "" if category == "Uncategorized" else category

    def _links(self, row: Row) -> set[str]:
        """The metafields that the product's options are linked to."""
        cells = (self._value(row, option.link) for option in self._options)
        return {cell.lower().removeprefix("product.metafields.") for cell in cells if cell}

    def _other_cells(self, row: Row, first: Row, options: Sequence[_Option]) -> list[tuple[str, object]]:
        """Only a product's first row names its options. "Title" is the option of a product that has none."""
        chosen = [(self._value(first, it.name), self._value(row, it.value)) for it in options]
        added = [(column.removesuffix(" (extracted)"), self.cell(first, column)) for column in self._foreign]
        return [(self.names.attribute(name), cell) for name, cell in chosen + added if name not in ("", "Title")]
