"""Magento 2's product export.

The shop's attributes are packed into one cell, `color=Navy,material=Wool|Silk`, or with "Fields Enclosure"
`color="Navy",material="Wool"|"Silk"`. A value joins the pairs that are there. A row with a store view holds
translations, and is neither learned nor written.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from runtime.catalogue.columns import ColumnChoice, named
from runtime.catalogue.formats.table import Row, Table, as_text, is_blank
from runtime.catalogue.layouts.base import Filled, label_of
from runtime.catalogue.layouts.shop import Shop, formula_refusal
from runtime.catalogue.names import as_code
from runtime.catalogue.product import Product
from runtime.errors import DataError
from runtime.pipeline.jobs import Allowed
from runtime.text.document import value_key

_PACKED = "additional_attributes"
_OWN_CODE = re.compile(
    r"sku(_type)?|name|(short_)?description|store_view_code|attribute_set_code|categories|category_ids|status|"
    r"product_(type|websites|online|options_container)|weight(_type)?|tax_class_.*|visibility|cost|url_.*|meta_.*|"
    r"(.*_)?(price|qty|stock|image|images|skus|position|msrp)(_.*)?|thumbnail.*|(cre|upd)ated_at|news?_(from|to)_date|"
    r"display_product_options_in|map_enabled|gift_?(message|wrapping|card)_.*|custom_(design|layout|options).*|"
    r"page_layout|country_of_manufacture|additional_attributes|use_config_.*|(allow_)?backorders|is_decimal_divided|"
    r"website_id|hide_from_product_page|(bundle|configurable|downloadable|links|samples|ts)_.*|shipment_type|"
    r"(has|required)_options|options_container|is_returnable|(media_)?gallery|save_rewrites_history|old_id"
)
_ENCLOSED_VALUE = r'"(?:[^"]|"")*"'
_ENCLOSED_PAIR = re.compile(rf"(\w+)=({_ENCLOSED_VALUE}(?:\|{_ENCLOSED_VALUE})*)")
_SEPARATOR = re.compile(r"([,;~^])[a-z]\w*=")
_MAX_DISTINCT_SHARE = 0.8
"""An attribute whose values repeat more than this is taken for a dropdown."""
_MAX_LISTED = 10


class Magento(Shop):
    description = "a Magento export"

    @staticmethod
    def fits(table: Table) -> bool:
        """Another table may have a column "Additional attributes" of free text."""
        codes = set(map(as_code, table.columns))
        marks = codes & {_PACKED, "attribute_set_code", "store_view_code"}
        return "sku" in codes and (len(marks) > 1 or not marks.isdisjoint(table.columns))

    def __init__(self, table: Table, choice: ColumnChoice) -> None:
        self._columns = {as_code(column): column for column in reversed(table.columns)}
        super().__init__(table, choice)
        self._packed = self._columns.get(_PACKED, _PACKED)
        used = {*self.text_columns, self.category_column, self._packed}
        others = [column for column in table.columns if column not in used]
        self.left_out = {column: "Magento's own" for column in others if _OWN_CODE.fullmatch(as_code(column))}
        self._unpacked = [column for column in others if column not in self.left_out]
        """The importer also takes an attribute in a column of its own."""
        self._separator, self._is_enclosed = self._find_dialect()
        self._options: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self._multiselects: set[str] = set()
        self._dropdowns = self._survey()
        self._codes = {self.names.key(code): code for code in [*self._options, *self._unpacked]}
        self._new_values: defaultdict[str, dict[str, None]] = defaultdict(dict)

    def _find_text_columns(self, choice: ColumnChoice) -> list[str]:
        found = [self._columns[code] for code in ("name", "short_description", "description") if code in self._columns]
        return found if found and not choice.text else super()._find_text_columns(choice)

    def _find_category_column(self, choice: ColumnChoice) -> str | None:
        """The attribute set decides which attributes a product has."""
        own = self._columns.get("attribute_set_code")
        return own if own and choice.category is None else super()._find_category_column(choice)

    def _find_id_columns(self) -> list[str]:
        return named(self.table.columns, {"sku"})[:1]

    def _find_dialect(self) -> tuple[str, bool]:
        """What stands between the pairs, and whether their values are in quotes."""
        separators, enclosed = Counter({",": 0}), Counter({False: 0})
        for row in self._products():
            if cell := as_text(self.cell(row, self._packed)).strip():
                separators.update(_SEPARATOR.findall(cell)[:1])
                enclosed[bool(_ENCLOSED_PAIR.match(cell)) and cell.endswith('"')] += 1
        return separators.most_common(1)[0][0], enclosed.most_common(1)[0][0]

    def _survey(self) -> dict[str, Allowed]:
        """Count each attribute's values. The export has no input types, so the dropdowns are told by their values."""
        variation_codes = set()
        for row in self._products():
            variation_codes |= self._variation_codes(row)
            with suppress(DataError):
                for code, values in self._values(row).items():
                    self._options[code].update(values)
                    self._multiselects.update([code] if len(values) > 1 else [])
        return {
            code: Allowed({value_key(it): it for it in counts}, "not an option that the shop's products have")
            for code, counts in self._options.items()
            if counts and (code in variation_codes or len(counts) <= _MAX_DISTINCT_SHARE * counts.total())
        }

    def _products(self) -> Iterator[Row]:
        return (row for row in self.table.rows() if not row.problem and self.holds_product(row))

    def holds_product(self, row: Row) -> bool:
        return is_blank(self.cell(row, self._columns.get("store_view_code", "")))

    def is_writable(self, row: Row) -> bool:
        return self.holds_product(row)

    def product(self, row: Row) -> Product:
        labels = {self.names.attribute(code): label_of(values) for code, values in self._values(row).items() if values}
        return Product(self.text(row), self.category(row), labels, self.product_id(row))

    def blanks(self, row: Row, attributes: Sequence[str]) -> list[str]:
        # A configurable product has no value of its own for what its variations differ in.
        codes = {code for code, values in self._values(row).items() if values} | self._variation_codes(row)
        known = set(map(self.names.key, codes))
        return [name for name in attributes if self.names.key(name) not in known and self._code(name) not in codes]

    def allowed(self, row: Row, attribute: str) -> Allowed | None:
        if _OWN_CODE.fullmatch(code := self._code(attribute)):
            return Allowed({}, f"{code} is Magento's own")
        return self._dropdowns.get(code)

    def refusal(self, row: Row, attribute: str, value: str) -> str | None:
        if not self._is_enclosed and (sign := re.search(rf"[=|]|{re.escape(self._separator)}$", value)):
            return f"Magento would split it at {sign[0]!r}"
        if "\\" in value:
            return "Magento would read its backslash as an escape"
        return formula_refusal(value) if self._code(attribute) in self._unpacked else None

    def cut(self, attribute: str, values: Sequence[str]) -> str | None:
        return values[0] if len(values) > 1 and self._code(attribute) not in self._multiselects else None

    def place(self, row: Row, values: Mapping[str, Filled | None]) -> dict[str, str]:
        cells, pairs = {}, {}
        for attribute, value in values.items():
            if value:
                code = self._code(attribute)
                listed = value.values if code in self._multiselects else value.values[:1]
                for new in (it for it in listed if it not in self._options.get(code, ())):
                    self._new_values[code][new] = None
                if code in self._unpacked:
                    cells[code] = "|".join(listed)
                else:
                    pairs[code] = "|".join(map(self._enclose, listed))
        if pairs:
            cells[self._packed] = self._packed_with(as_text(self.cell(row, self._packed)), pairs)
        return self._note_added(cells)

    def _import_cells(self, row: Row, new: Mapping[str, str]) -> dict[str, Any]:
        """The importer keeps the attributes that a row does not name, so only the new ones go in."""
        cells = {
            column: it for column, it in super()._import_cells(row, new).items() if column in [*self.id_columns, *new]
        }
        if self._packed in new:
            old = self._pairs(as_text(self.cell(row, self._packed)))
            pairs = self._pairs(new[self._packed]).items()
            cells[self._packed] = self._separator.join(f"{code}={it}" for code, it in pairs if old.get(code) != it)
        return cells

    def import_notes(self) -> list[str]:
        notes = []
        if codes := [code for code in self._new_values if code not in self._options]:
            notes.append(
                "Before importing, create these attributes as text fields in Stores > Attributes > Product, and add "
                f"them to the attribute sets: {', '.join(codes)}."
            )
        for code, values in self._new_values.items():
            if code not in codes:
                listed = ", ".join(list(values)[:_MAX_LISTED]) + (", …" if len(values) > _MAX_LISTED else "")
                notes.append(f"If {code} is a dropdown, it must have these options before importing: {listed}.")
        return notes + (['Import with "Fields enclosure" ticked.'] if self._is_enclosed else [])

    def _code(self, attribute: str) -> str:
        return self._codes.get(self.names.key(attribute)) or as_code(attribute)

    def _variation_codes(self, row: Row) -> set[str]:
        cell = as_text(row.cells.get(self._columns.get("configurable_variations", "")))
        return set(re.findall(r"(\w+)=", cell)) - {"sku"}

    def _values(self, row: Row) -> dict[str, list[str]]:
        """The values of the shop's own attributes, by code."""
        pairs = self._pairs(as_text(self.cell(row, self._packed)))
        listed = {code: self._split(packed) for code, packed in pairs.items() if not _OWN_CODE.fullmatch(code)}
        for column in self._unpacked:
            listed[column] = listed.get(column) or as_text(self.cell(row, column)).split("|")
        return {code: [it.strip() for it in values if it.strip()] for code, values in listed.items()}

    def _pairs(self, cell: str) -> dict[str, str]:
        """As the importer reads a cell: a part with no "=" continues the value before it."""
        if is_blank(cell):
            return {}
        if not re.match(r"\s*\w+=", cell):
            raise DataError(f"its {self._packed} do not begin with code=value")
        if self._is_enclosed:
            if _ENCLOSED_PAIR.sub("", cell).strip(f"{self._separator} "):
                raise DataError(f"the values of its {self._packed} are not all in quotes, as those of other rows are")
            return {code.lower(): packed for code, packed in _ENCLOSED_PAIR.findall(cell)}
        sign = re.escape(self._separator)
        pairs = (pair.partition("=") for pair in re.split(rf"{sign}(?=[^{sign}]*=)", cell.rstrip(self._separator)))
        return {code.strip().lower(): packed for code, _, packed in pairs}

    def _split(self, packed: str) -> list[str]:
        if self._is_enclosed:
            return [it[1:-1].replace('""', '"') for it in re.findall(_ENCLOSED_VALUE, packed)]
        return packed.split("|")

    def _enclose(self, value: str) -> str:
        return '"{}"'.format(value.replace('"', '""')) if self._is_enclosed else value

    def _packed_with(self, cell: str, pairs: Mapping[str, str]) -> str:
        """The cell as it was, and then the new pairs. Where a code is there with no value, the later pair counts."""
        start = "" if is_blank(cell) else cell if cell.endswith(self._separator) else cell + self._separator
        return start + self._separator.join(f"{code}={packed}" for code, packed in pairs.items())
