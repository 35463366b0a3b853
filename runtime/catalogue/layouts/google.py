"""A Google Merchant Center feed, as text or XML."""

import re
from collections.abc import Mapping, Sequence

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.feed import Feed
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, label_of, read_label
from runtime.catalogue.layouts.google_attributes import GOOGLE_ATTRIBUTES, GoogleAttribute
from runtime.catalogue.layouts.shop import Shop, formula_refusal
from runtime.catalogue.names import as_code, name_key
from runtime.catalogue.product import Product
from runtime.pipeline.jobs import Allowed

_OWN_COLUMN = re.compile(
    r"id|(structured_|short_)?(title|description)|summary|content|guid|pub_date|updated|published|author|category|"
    r"(.*_)?(link|date|price|destination|country|time|label)(_.*)?|availability|cost_of_goods_sold|unit_pricing_.*|"
    r"installment|subscription_cost|loyalty_.*|google_product_category|product_(type|detail|highlight)s?|gtin|"
    r"identifier_exists|adult|multipack|is_bundle|certification|.*energy_efficiency_class|item_group_.*|"
    r"variant_option|product_(length|width|height|weight)|(ads|adwords|display_ads)_.*|promotion_id|pause|"
    r"external_seller_id|(free_)?shipping.*|tax.*|pickup_.*|store_code|quantity.*|.*_quantity|inventory"
)
_BY_KEY = {name_key(name): name for name in GOOGLE_ATTRIBUTES}
_NO_SUCH_ATTRIBUTE = Allowed({}, "Google has no such attribute")


class GoogleFeed(Shop):
    description = "a Google Merchant Center feed"

    @staticmethod
    def fits(table: Table) -> bool:
        codes = set(map(_code, table.columns))
        is_marked = codes & {"image_link", "google_product_category", "item_group_id"}
        has_marks = is_marked or {"link", "availability"} <= codes
        return isinstance(table, Feed) or bool({"id", "title"} <= codes and has_marks)

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self._columns = {_code(column): column for column in reversed(table.columns)}
        super().__init__(table, choice)
        used = {*self.text_columns, self.category_column}
        others = [column for column in table.columns if column not in used]
        self.left_out = {column: "the feed's own" for column in others if _OWN_COLUMN.fullmatch(_code(column))}
        self._attributes = {
            column: self.names.attribute(column if self.names.knows(column) else _bare(column))
            for column in others
            if column not in self.left_out
        }
        self._homes = {self.names.key(name): column for column, name in reversed(self._attributes.items())}

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        codes = ("title", "description", "summary", "content")
        found = [self._columns[code] for code in codes if code in self._columns]
        return found if found and not choice.text else super()._find_text_columns(choice)

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        if choice.category is not None:
            return super()._find_category_column(choice)
        found = [self._columns[code] for code in ("product_type", "google_product_category") if code in self._columns]
        in_use = (it for it in found if any(not is_blank(row.cells.get(it)) for row in self.table.rows()))
        return next(in_use, None)

    def _find_id_columns(self) -> list[str]:
        return [self._columns["id"]] if "id" in self._columns else []

    def product(self, row: Row) -> Product:
        text, labels = self.text(row), {}
        for column, attribute in self._attributes.items():
            label, rules = read_label(cell := self.cell(row, column), text), _rules(column)
            if label.is_known:
                labels[attribute] = label_of(rules.values(as_text(cell))) if rules and label.has_value else label
        return Product(text, self.category(row), labels, self.product_id(row))

    def attribute_aliases(self) -> dict[str, str]:
        return {name: attribute for column, attribute in self._attributes.items() for name in (column, attribute)}

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        return [name for name in attributes if is_blank(self.cell(row, self.column_for(name) or ""))]

    def column_for(self, attribute: str) -> str | None:
        if column := self._homes.get(self.names.key(attribute)):
            return column
        # Of two attributes with like names, one has the column.
        code = _BY_KEY.get(name_key(attribute))
        return None if code is None or code in self._columns else code

    def allowed(self, row: Row, attribute: str) -> Allowed | None:
        if (column := self.column_for(attribute)) is None:
            return _NO_SUCH_ATTRIBUTE
        rules = _rules(column)
        return (rules and rules.allowed) or super().allowed(row, attribute)

    def refusal(self, row: Row, attribute: str, value: str) -> str | None:
        rules = _rules(self.column_for(attribute) or "")
        return (rules and rules.refusal(value)) or formula_refusal(value) or super().refusal(row, attribute, value)

    def cut(self, attribute: str, values: Sequence[str]) -> str | None:
        return rules.cut(values) if (rules := _rules(self.column_for(attribute) or "")) else None

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        cells = {}
        for attribute, value in values.items():
            if value and (column := self.column_for(attribute)):
                cells[column] = rules.cell(value.values) if (rules := _rules(column)) else " ".join(value.cell.split())
        return self._note_added(cells)


def _bare(column: str) -> str:
    return column.removeprefix("g:")


def _code(column: str) -> str:
    """Google reads "Age group" and "g:age_group" as "age_group"."""
    return as_code(_bare(column))


def _rules(column: str) -> GoogleAttribute | None:
    return GOOGLE_ATTRIBUTES.get(_BY_KEY.get(name_key(_bare(column)), ""))
