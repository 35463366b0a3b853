"""Shopify's product export.

A product's first row has its title. The rows that continue it, with variants and images, are never written
to, nor are options or metafields: there a blank has a meaning, and a metafield has a type that we cannot see.
"""

import re
from collections.abc import Sequence

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import read_label
from runtime.catalogue.layouts.wide import Wide
from runtime.catalogue.names import plain
from runtime.catalogue.product import Product
from runtime.values.labels import Label

_OWN_COLUMN = re.compile(
    r"(url )?handle|title|body html|description|(product )?category|((custom|standardized) product )?type|tags|"
    r"published.*|status|option\d.*|variant .*|(product )?image .*|gift card|seo .*|google shopping .*|cost per item|"
    r"included .*|(compare at )?price.*|sku|barcodes?|charge tax|tax code|unit price .*|inventory .*|"
    r"continue selling .*|weight (value|unit) .*|requires shipping|fulfillment service|collection|.* metafields .*"
)
_READ_ONLY_ATTRIBUTE = re.compile(r"(.+) \(product\.metafields\..*\)|Google Shopping / (Gender|Age Group)", re.I)


class Shopify(Wide):
    description = "a Shopify export"

    @staticmethod
    def fits(columns: Sequence[str]) -> bool:
        marks = ({"handle", "url handle"}, {"title"}, {"option1 name", "body html", "variant sku"})
        return all(named(columns, names) for names in marks)

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        super().__init__(table, choice)
        columns = {plain(column): column for column in table.columns}
        self._title = columns["title"]
        self._handle = named(table.columns, {"handle", "url handle"})[0]
        options = [(columns.get(f"option{n} name"), columns.get(f"option{n} value")) for n in (1, 2, 3)]
        self._options = [(name, value) for name, value in options if name and value]
        matches = filter(None, map(_READ_ONLY_ATTRIBUTE.fullmatch, table.columns))
        self._read_only = {match[0]: match[1] or match[2] for match in matches}
        own = [column for column in table.columns if _OWN_COLUMN.fullmatch(plain(column))]
        used = {*self._reserved, *self._read_only, *(column for option in self._options for column in option)}
        self.left_out = {column: "Shopify's own" for column in own if column not in used}
        self._reserved.update(own)
        self._first = Row(0, {})

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        if choice.text:
            return super()._find_text_columns(choice)
        return named(self.table.columns, {"title"})[:1] + named(self.table.columns, {"body html", "description"})[:1]

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        return ColumnChoice(category=choice.category).category_column(self.table.columns, ["type"])

    def _find_id_columns(self) -> list[str]:
        """A SKU belongs to a variant."""
        return named(self.table.columns, {"handle", "url handle"})[:1]

    def product(self, row: Row) -> Product:
        product = super().product(self._first_row(row))
        for name, cell in self._own_attributes(row, self._first):
            if values := read_label(cell, product.text).values:
                product.labels[name] = Label.of(*product.label(name).values, *values)
        return product

    def is_writable(self, row: Row) -> bool:
        return self._first_row(row) is row and not is_blank(row.cells.get(self._title))

    def _first_row(self, row: Row) -> Row:
        handle = row.cells.get(self._handle)
        if is_blank(handle) or handle != self._first.cells.get(self._handle):
            self._first = row
        return self._first

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        known = {self.names.key(name) for name, cell in self._own_attributes(row, row) if not is_blank(cell)}
        return [attribute for attribute in super().blanks(row, attributes) if self.names.key(attribute) not in known]

    def _own_attributes(self, row: Row, first: Row) -> list[tuple[str, object]]:
        """Only a product's first row names its options. "Title" is the option of a product that has none."""
        options = [(as_text(first.cells.get(name)).strip(), self.cell(row, value)) for name, value in self._options]
        fields = [(name, self.cell(row, column)) for column, name in self._read_only.items()]
        return [(self.names.attribute(name), cell) for name, cell in options + fields if name not in ("", "Title")]
