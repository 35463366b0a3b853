"""One line of the review file: a value that was proposed for a cell, what became of it, and the decision on it."""

import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Any, Literal, NamedTuple, Self, TypeAlias
from urllib.parse import parse_qsl, urlencode

from runtime.catalogue.formats.table import as_text
from runtime.catalogue.names import plain
from runtime.catalogue.spreadsheet_damage import is_fragile, may_be_converted, undamaged
from runtime.errors import AveError, DataError
from runtime.schema import fold_name
from runtime.text.document import Text, value_key
from runtime.value import Value

Decision: TypeAlias = Literal["", "accept", "reject"]
REVIEW_COLUMNS = (
    *("row", "attribute", "value", "confidence", "source", "status", "evidence", "decision", "correction"),
    *("id", "text", "field", "start", "end", "fingerprint"),
)
WRITTEN, WRITTEN_EARLIER, TO_BE_WRITTEN = "written", "written earlier", "to be written"
SEPARATOR = "; "
_DECISIONS: dict[str, Decision] = {
    "": "",
    "accept": "accept",
    "accepted": "accept",
    "reject": "reject",
    "rejected": "reject",
}
_PROTECTED = ("id", "value", "correction")
_SURROGATE = re.compile("[\ud800-\udfff]")
_CONTEXT = 60
# A large file has the same few values in most of its fingerprints.
_encode, _decode = lru_cache(1 << 14)(urlencode), lru_cache(1 << 14)(parse_qsl)


class ReviewError(AveError):
    """A fault of the review file. As a DataError, it would be given the name of the products' file."""


class ProductKey(NamedTuple):
    id: str
    text_id: str
    """It tells apart the products that share an id. A line that was typed by hand has none."""


class ReviewLine(NamedTuple):
    id: str
    text_id: str
    attribute: str
    value: str = ""
    decision: Decision = ""
    correction: str = ""
    row: int | None = None
    status: str = ""
    confidence: float | None = None
    source: str = ""
    evidence: str = ""
    text: str | None = None
    field: str | None = None
    start: int | None = None
    end: int | None = None
    notes: dict[str, str] | None = None
    """The cells of the columns that the user has added."""

    @classmethod
    def proposing(cls, product: ProductKey, row: int, text: Text, attribute: str, value: Value, status: str) -> Self:
        head = (*product, attribute, SEPARATOR.join(value.values), "", "", row, status, value.confidence, value.source)
        if span := value.evidence:
            field = (text if isinstance(text, str) else text[str(span.field)]) or ""
            before, after = field[max(span.start - _CONTEXT, 0) : span.start], field[span.end : span.end + _CONTEXT]
            evidence = " ".join(f"{before}«{span.text}»{after}".split())
            return cls._make((*head, evidence, span.text, span.field, span.start, span.end, None))
        first = text if isinstance(text, str) else next(filter(None, text.values()), "")
        return cls._make((*head, " ".join(first[: 2 * _CONTEXT].split()), None, None, None, None, None))

    @classmethod
    def from_cells(cls, cells: Mapping[str, Any]) -> Self:
        """`cells` has our columns under their own names, and the user's under any others."""
        own = {name: as_text(cells.get(name)).strip() for name in REVIEW_COLUMNS}
        text_id, _, rest = own["fingerprint"].partition("?")
        originals = dict(_decode(rest))
        for name, original in originals.items():
            own[name] = undamaged(own.get(name, ""), original)
        if (decision := _DECISIONS.get(own["decision"].casefold())) is None:
            raise DataError(f"the decision is {own['decision']!r:.40}, and must be accept, reject or blank")
        proposed = originals.get("value", own["value"] if text_id or own["status"] else "")
        is_edited = own["value"] != proposed and _visible(own["value"]) != _visible(proposed)
        if is_edited and decision != "reject" and (proposed or not decision):
            if not own["correction"] and (not own["value"] or may_be_converted(own["value"], proposed)):
                raise DataError(
                    f"its value was {proposed!r:.40} and is now {own['value']!r:.40}. Put the value back, or write "
                    "the right one under correction (n/a for none)"
                )
            if proposed or not own["correction"]:
                decision, own["value"], own["correction"] = "", proposed, own["correction"] or own["value"]
        if (decision or own["correction"]) and not (own["id"] and own["attribute"]):
            raise DataError("it has a decision, and no id or no attribute")
        if decision and not (own["value"] or own["correction"]):
            raise DataError(f"it has no value to {decision}")
        row, start, end = (int(own[name]) if own[name].isdecimal() else None for name in ("row", "start", "end"))
        notes = {name: note for name, cell in cells.items() if name not in own and (note := as_text(cell)).strip()}
        return cls(
            *(own["id"], text_id, own["attribute"], own["value"], decision, own["correction"], row, own["status"]),
            *(_number(own["confidence"]), own["source"], own["evidence"], own["text"] or None, own["field"] or None),
            *(start, end, notes or None),
        )

    def to_cells(self) -> dict[str, Any]:
        """The fingerprint has a copy of the value, which shows an edit, and of what a spreadsheet would change."""
        cells = self._asdict()
        if not (self.evidence.isascii() and self.value.isascii()):
            # Half of a character would make the file unreadable.
            cells |= {name: _SURROGATE.sub("\ufffd", it) for name, it in cells.items() if isinstance(it, str)}
        copies = tuple((name, it) for name in _PROTECTED if (it := cells[name]) and (name == "value" or is_fragile(it)))
        cells["fingerprint"] = f"{self.text_id}?{_encode(copies)}" if copies else self.text_id
        return {name: cells[name] for name in REVIEW_COLUMNS} | (self.notes or {})

    @property
    def product(self) -> ProductKey:
        return ProductKey(self.id, self.text_id)

    @property
    def key(self) -> str:
        """The same in every run that proposes this value for this cell."""
        return "\x1f".join((self.id, self.text_id, fold_name(self.attribute), key_of(self.value)))

    @property
    def verdict(self) -> tuple[Decision, str]:
        return self.decision, self.correction

    @property
    def is_decided(self) -> bool:
        return bool(self.decision or self.correction)

    @property
    def was_written(self) -> bool:
        """Whether any run has put the value in a file, from where it may have reached the shop."""
        return self.status.startswith(WRITTEN)


@lru_cache(1 << 14)
def key_of(value: str) -> str:
    return value_key(value) or value


def split_values(cell: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, map(str.strip, cell.split(SEPARATOR)))))


def is_review_header(columns: Collection[str]) -> bool:
    """Whether these are the columns of a review file, of this release or an earlier one."""
    names = set(map(plain, columns))
    decides = {"id", "attribute"} <= names and not names.isdisjoint({"decision", "correction"})
    return decides or {"attribute", "value", "confidence", "status", "evidence"} <= names


def _visible(cell: str) -> str:
    """Without the spaces and control characters, which a format may change."""
    return "".join(filter(str.isprintable, "".join(cell.split())))


def _number(cell: str) -> float | None:
    try:
        number = float(cell.replace(",", "."))
    except ValueError:
        return None
    return number if 0 <= number <= 1 else None
