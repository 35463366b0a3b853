"""A column's numeric cells beside the quantities of their texts, and how well a rule leads from these to those."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from runtime.text.cleaning import clean
from runtime.text.document import Document
from runtime.values.quantities import Quantity, find_quantities
from runtime.values.quantity_rules import HALF_UP, UNROUNDED, Rule
from train.data.support import beats_chance

Row: TypeAlias = tuple[Document, Sequence[str]]
"""A product's text, and the values of its cell in one column."""
Template: TypeAlias = tuple[str, str]
"""What a cell has before and after its number."""

_MAX_QUANTITIES = 60
_DECIMAL_MARK = re.compile(r"(?<![\d.,])\d+([.,])\d{1,2}(?![.,]?\d)")


class Cell(NamedTuple):
    template: Template
    number: float


class Mention(NamedTuple):
    """A quantity in the text of a row."""

    row: int
    quantity: Quantity
    number: float


class Fit(NamedTuple):
    hits: int
    """The rows in which some mention gave the cell."""
    rows: int
    expected: float
    """The hits that the same texts would have had with the cells of other rows."""

    @property
    def supported(self) -> bool:
        return beats_chance(*self)


class Evidence:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.writes_comma = _has_decimal_commas(value for _, values in rows for value in values)
        self.written: list[tuple[str, float]] = []
        """The number of each numeric cell, as it is written and as it reads."""
        self.cells = [{cell for value in values if (cell := self._parse(value))} for _, values in rows]
        self.counts = Counter(cell for cells in self.cells for cell in cells)
        self.reads_comma = _has_decimal_commas(document.text for document, _ in rows)
        mark = "," if self.writes_comma else "."
        decimals = sorted(len(written.partition(mark)[2]) for written, _ in self.written) or [0]
        # One cell with a long tail does not speak for the column.
        self.decimals = min(decimals[int(0.95 * len(decimals))], UNROUNDED - 1)

    def _parse(self, value: str) -> Cell | None:
        text = clean(value).text
        quantities = find_quantities(text)
        whole = max(quantities, key=lambda each: each.number_end - each.start, default=None)
        if not whole:
            return None
        prefix, suffix = text[: whole.start], text[whole.number_end :]
        if any(map(str.isdecimal, prefix + suffix)):
            return None
        number = whole.comma_number if self.writes_comma else whole.number
        self.written.append((text[whole.start : whole.number_end], number))
        return Cell((prefix, suffix), number)

    def mentions(self) -> list[Mention]:
        return [
            Mention(row, quantity, quantity.comma_number if self.reads_comma else quantity.number)
            for row, (document, _) in enumerate(self.rows)
            if self.cells[row]
            for quantity in find_quantities(document.text, document.boundaries)[:_MAX_QUANTITIES]
        ]

    def rule(self, factor: float, template: Template) -> Rule:
        factor = float(f"{factor:.10g}")
        return Rule(factor, *template, UNROUNDED if factor == 1 else self.decimals)

    def templates(self, mention: Mention, factor: float) -> list[Template]:
        """The templates of the row's cells that have the mention's number times the factor."""
        number = round(mention.number * factor + HALF_UP, UNROUNDED if factor == 1 else self.decimals)
        return sorted(cell.template for cell in self.cells[mention.row] if cell.number == number and number)

    def gives_cell(self, mention: Mention, rule: Rule) -> bool:
        return ((rule.prefix, rule.suffix), rule.apply(mention.number)) in self.cells[mention.row]

    def fit(self, trials: Iterable[tuple[Mention, Rule]]) -> Fit:
        produced: dict[int, set[Cell]] = defaultdict(set)
        for mention, rule in trials:
            produced[mention.row].add(Cell((rule.prefix, rule.suffix), rule.apply(mention.number)))
        hits, expected = 0, 0.0
        for row, cells in produced.items():
            own = self.cells[row]
            hits += not own.isdisjoint(cells)
            # A number that no other row has could still fit by chance, the more easily the shorter it is.
            others = sum(self.counts[cell] - (cell in own) + 0.3 ** _digit_count(cell.number) for cell in cells)
            expected += min(1.0, others / len(self.rows))
        return Fit(hits, len(produced), expected)


def group_by(mentions: Iterable[Mention], key: Callable[[Mention], str]) -> dict[str, list[Mention]]:
    groups = defaultdict(list)
    for mention in mentions:
        groups[key(mention)].append(mention)
    return groups


def _digit_count(number: float) -> int:
    return len(f"{number:g}".replace(".", ""))


def _has_decimal_commas(texts: Iterable[str]) -> bool:
    marks = Counter(mark for text in texts for mark in _DECIMAL_MARK.findall(text))
    return marks[","] > marks["."]
