"""Which column of a WooCommerce export is which.

The exporter translates its headers, but neither their order nor cells such as "simple" and "visible".
"""

import re
from collections.abc import Collection
from functools import cached_property
from itertools import islice

from runtime.catalogue.columns import named
from runtime.catalogue.formats.table import Table, as_text
from runtime.catalogue.names import plain

NAME, VALUES, VISIBLE, GLOBAL, DEFAULT = _PARTS = ("name", "value(s)", "visible", "global", "default")
_ENGLISH_SLOT = re.compile(r"attribute (\d+) (name|value s|visible|global|default)")
_NUMBER = re.compile(r"\d+")
_ATTRIBUTE = re.compile("at+r[iy]b|атрибут|eigensch|属性|屬性", re.IGNORECASE)
_TYPES = r"(simple|variable|variation|grouped|external|[\w-]*subscription[\w-]*|bundle|composite)(, ?\w+)*"
_NAMES = {"name", "nom", "nombre", "nome", "naam", "nazwa", "namn", "navn", "имя"}
_SHORT_DESCRIPTIONS = {
    *("short description", "description courte", "descripción corta", "kurzbeschreibung", "breve descrizione"),
    *("descrição curta", "korte beschrijving", "krótki opis", "краткое описание"),
}
_DESCRIPTIONS = {
    *("description", "descripción", "beschreibung", "descrizione", "descrição", "beschrijving", "opis", "описание")
}
_CATEGORIES = {
    *("categories", "catégories", "categorías", "kategorien", "categorie", "categorias", "categorieën", "kategorie"),
    "категории",
}
_SAMPLE_ROWS = 200


class Header:
    def __init__(self, table: Table) -> None:
        self._table = table
        self._columns = table.columns
        self._slot_columns = self._translated_slots() | self._english_slots()
        self.slots = sorted({slot for slot, _ in self._slot_columns})

    @property
    def is_woocommerce(self) -> bool:
        marks = ({"type"}, {"name"}, {"attribute 1 value s", "visibility in catalog", "visibility in catalogue"})
        if all(named(self._columns, names) for names in marks) or (1, VALUES) in self._english_slots():
            return True
        if self.slots:
            return self._typed is not None or (1, GLOBAL) in self._slot_columns
        if sum(bool(_slot_of(it) and _ATTRIBUTE.search(it)) for it in self._columns) > 1:
            # The slots were reordered, so they cannot be told apart, and such an export is not filled.
            return self._typed is not None
        # With no attributes, only the exporter's first columns tell.
        return len(self._columns) > 3 and self._columns[0] == "ID" and self._typed == self._columns[1]

    def column(self, slot: int, part: str) -> str:
        """A slot's column. A new one is named like the first slot's."""
        if found := self._slot_columns.get((slot, part)):
            return found
        first = self._slot_columns.get((1, part))
        return _NUMBER.sub(str(slot), first) if first else f"Attribute {slot} {part}"

    @property
    def attribute_columns(self) -> list[str]:
        """The slots' columns, with those of the default choices, which share a word with them."""
        first = (plain(_NUMBER.sub(" ", column)) for (slot, _), column in self._slot_columns.items() if slot == 1)
        beginnings = [{word[:4] for word in words.split()} for words in first]
        stems = set.intersection(*beginnings) if beginnings else set()
        return [
            column
            for column in self._columns
            if column in self._slot_columns.values()
            or (
                _slot_of(column) in self.slots
                and (_ATTRIBUTE.search(column) or any(it in plain(column) for it in stems))
            )
        ]

    @cached_property
    def type(self) -> str | None:
        return next(iter(named(self._columns, {"type"})), None) or self._typed

    @property
    def id_columns(self) -> list[str]:
        """The SKU, which the exporter puts after the type, and the ID."""
        sku = named(self._columns, {"sku", "ugs", "artikelnummer", "cod", "артикул"})
        if (
            not sku
            and self.type
            and self._name
            and self._columns.index(self._name) > self._columns.index(self.type) + 1
        ):
            sku = [self._columns[self._columns.index(self.type) + 1]]
        return sku[:1] + named(self._columns, {"id"})[:1]

    @property
    def text_columns(self) -> list[str]:
        known = [next(iter(named(self._columns, names)), None) for names in (_SHORT_DESCRIPTIONS, _DESCRIPTIONS)]
        placed = [self._beside(self._visibility, 1), self._beside(self._visibility, 2)]
        is_english = bool(named(self._columns, {"visibility in catalog", "visibility in catalogue"}))
        found = [self._name, *(known if any(known) or is_english else placed)]
        return [column for column in found if column] if self._name else []

    @property
    def categories(self) -> str | None:
        """In an export of all columns, Tags and Shipping class stand between it and Images."""
        if known := named(self._columns, _CATEGORIES):
            return known[0]
        is_whole = self._visibility and not named(self._columns, _NAMES) and len(self._columns) > 35
        return self._beside(self._holding(r"https?://.*", self._columns[20:]), -3) if is_whole else None

    @cached_property
    def _name(self) -> str | None:
        """It is followed by Published, the first column of 1, 0 and -1."""
        if known := named(self._columns, _NAMES):
            return known[0]
        after_sku = self._columns[self._columns.index(self.type) + 3 :] if self.type else []
        return self._beside(self._holding("'?-1|[012]", after_sku[:3]), -1)

    @cached_property
    def _typed(self) -> str | None:
        return self._holding(_TYPES, self._columns)

    @cached_property
    def _visibility(self) -> str | None:
        return self._holding("visible|catalog|search|hidden", self._columns)

    def _english_slots(self) -> dict[tuple[int, str], str]:
        matches = ((_ENGLISH_SLOT.fullmatch(plain(column)), column) for column in self._columns)
        return {(int(it[1]), VALUES if it[2] == "value s" else it[2]): column for it, column in matches if it}

    def _translated_slots(self) -> dict[tuple[int, str], str]:
        """A slot is four columns in a row with one number, the last two of which hold 0 or 1."""
        found: dict[tuple[int, str], str] = {}
        for at, column in enumerate(self._columns):
            slot, run = _slot_of(column), self._columns[at : at + 4]
            if slot is None or (slot, NAME) in found or _ENGLISH_SLOT.fullmatch(plain(column)):
                continue
            same = [it for it in run if _slot_of(it) == slot]
            if len(same) == 4 and all(self._holds("[01]", it, or_nothing=True) for it in run[2:]) and self._typed:
                found |= {(slot, part): it for part, it in zip(_PARTS, run, strict=False)}
            elif len(same) > 1 and same[:2] == run[:2] and all(map(_ATTRIBUTE.search, run[:2])) and self._typed:
                found |= {(slot, NAME): run[0], (slot, VALUES): run[1]}
        return found

    def _beside(self, column: str | None, offset: int) -> str | None:
        at = self._columns.index(column) + offset if column else -1
        return self._columns[at] if 0 <= at < len(self._columns) else None

    def _holding(self, pattern: str, columns: Collection[str]) -> str | None:
        return next((column for column in columns if self._holds(pattern, column)), None)

    def _holds(self, pattern: str, column: str, or_nothing: bool = False) -> bool:
        cells = [cell for row in self._sample if (cell := as_text(row.get(column)).strip())]
        return bool(cells or or_nothing) and all(re.fullmatch(pattern, cell) for cell in cells)

    @cached_property
    def _sample(self) -> list[dict[str, object]]:
        return [row.cells for row in islice(self._table.rows(), _SAMPLE_ROWS) if not row.problem]


def _slot_of(column: str) -> int | None:
    """The one number in a header. "Meta: …" is the name of a custom field."""
    numbers = _NUMBER.findall(column)
    return int(numbers[0]) if len(numbers) == 1 and not re.search("[:：]", column) else None
