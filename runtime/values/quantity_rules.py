"""How one column turns a quantity in a text into a cell. The tables are plain, so run time needs no unit library."""

from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from runtime.values.quantities import Quantity, find_quantities

UNROUNDED = 6
"""The decimals of a number that the column does not round."""
HALF_UP = 1e-9
_MIN_PRECISION = 0.03
_SHARE_OF_BEST = 0.08


class Converted(NamedTuple):
    value: str
    reliability: float
    """The smoothed share of the training cases in which the rule gave the shop's cell."""


class Candidate(NamedTuple):
    start: int
    end: int
    value: str
    reliability: float
    """The smoothed share of such quantities, by their unit and their neighbours, that gave the shop's cell."""


class Rule(msgspec.Struct, frozen=True, array_like=True):
    """The cell is the prefix, the rounded product of the number and the factor, and the suffix."""

    factor: float = 1.0
    prefix: str = ""
    suffix: str = ""
    decimals: int = UNROUNDED
    offset: float = HALF_UP
    """Added before rounding, for a shop that rounds halves up, or everything up or down."""
    reliability: float = 0.0
    """Of the training rows that had such a quantity, the share in which one of them gave the cell."""
    precision: float = 0.0
    """Of such quantities, the share that gave the cell. At 0, texts are not scanned for them."""

    def apply(self, number: float) -> float:
        return round(number * self.factor + self.offset, self.decimals) + 0.0  # Never "-0".


class Context(msgspec.Struct, frozen=True, omit_defaults=True):
    """By what factor a number's neighbours change the odds that it is the column's."""

    before: dict[str, float] = {}
    after: dict[str, float] = {}
    place: dict[str, float] = {}

    def adjust(self, precision: float, before: str, after: str, place: str) -> float:
        factors = self.before.get(before, 1.0), self.after.get(after, 1.0), self.place.get(place, 1.0), 1.0
        if factors == (1.0, 1.0, 1.0, 1.0):
            return precision
        # The cues overlap, so only the strongest for and the strongest against count.
        odds = precision * max(factors) * min(factors)
        return odds / (odds + 1 - precision)


class QuantityRules(msgspec.Struct, frozen=True, omit_defaults=True):
    units: dict[str, Rule] = {}
    """By the unit's spelling in texts."""
    labels: dict[str, Rule] = {}
    """By the word before the number, as in "Mk2" for "Mark 2"."""
    bare: Rule = Rule()
    """For a number with neither."""
    unit_context: Context = msgspec.field(default_factory=Context)
    bare_context: Context = msgspec.field(default_factory=Context)
    limits: tuple[float, float] = (0.0, 1e15)
    """The numbers that are plausible for the column."""
    reads_comma: bool = False
    """Whether the texts write decimal commas."""
    decimal_mark: str = "."
    thousands_mark: str = ""
    padded: bool = False
    """Whether the cells keep trailing zeros."""
    verbatim: bool = False
    """Whether the shop copies quantities as the text has them. Then the rules only help to find them."""
    exclusive: bool = False
    """Whether nearly every cell is a quantity, so that the other words of a phrase can be dropped."""

    def number(self, quantity: Quantity) -> float:
        return quantity.comma_number if self.reads_comma else quantity.number

    def choose(self, quantity: Quantity) -> tuple[Rule, int, int]:
        """The quantity's rule, and the start and end of the words that the rule reads."""
        if rule := self.labels.get(quantity.before):
            return rule, quantity.before_start, quantity.number_end
        if rule := self.units.get(quantity.unit):
            return rule, quantity.start, quantity.end
        return self.bare, quantity.start, quantity.number_end

    def write(self, rule: Rule, quantity: Quantity) -> str:
        written = f"{rule.apply(self.number(quantity)):_.{rule.decimals}f}"
        if rule.decimals == UNROUNDED or (rule.decimals and not self.padded):
            written = written.rstrip("0").rstrip(".")
        return rule.prefix + written.replace(".", self.decimal_mark).replace("_", self.thousands_mark) + rule.suffix

    def precision(self, rule: Rule, quantity: Quantity) -> float:
        if rule is self.bare:
            return self.bare_context.adjust(rule.precision, quantity.before, quantity.unit, quantity.place)
        return self.unit_context.adjust(rule.precision, quantity.before, quantity.after, quantity.place)

    def scan(self, text: str, quantities: Sequence[Quantity]) -> list[Candidate]:
        """The plausible quantities in the order of the text, less those that another far outdoes."""
        scored, floor = [], _MIN_PRECISION
        labels, units, bare, (low, high) = self.labels, self.units, self.bare, self.limits
        for quantity in quantities:
            rule = labels.get(quantity.before) or units.get(quantity.unit) or bare
            if rule.precision and low <= self.number(quantity) * rule.factor <= high:
                scored.append((quantity, precision := self.precision(rule, quantity)))
                if precision * _SHARE_OF_BEST > floor:
                    floor = precision * _SHARE_OF_BEST
        found = []
        for quantity, precision in scored:
            if precision >= floor:
                rule, start, end = self.choose(quantity)
                value = text[start:end] if self.verbatim else self.write(rule, quantity)
                found.append(Candidate(start, end, value, precision))
        return found

    def convert(self, phrase: str) -> list[Converted]:
        """The cells that a phrase's quantities give, best first."""
        chosen = [(quantity, *self.choose(quantity)) for quantity in find_quantities(phrase)]
        for quantity, rule, start, end in chosen:
            # The point of "4 ft." belongs to the unit.
            if start == 0 and phrase[end:] in ("", "."):
                return [Converted(self.write(rule, quantity), rule.reliability)]
        chosen = [each for each in chosen if each[1].precision or _is_safe_guess(*each[:2])]
        if not chosen or not self.exclusive:
            return []
        ranked = sorted(chosen, key=lambda choice: -self.precision(choice[1], choice[0]))[:2]
        found = [Converted(self.write(rule, quantity), rule.reliability / len(ranked)) for quantity, rule, *_ in ranked]
        if rewritten := self._rewrite(phrase, chosen):
            found.insert(0, Converted(rewritten, found[0].reliability))
        return found

    def _rewrite(self, phrase: str, chosen: list[tuple[Quantity, Rule, int, int]]) -> str:
        """Respell each quantity of "20/40GB" or "Mk1-Mk3" where it stands, if the column's cells name their units."""
        pieces, at = [], 0
        for quantity, rule, start, end in chosen:
            between = phrase[at:start]
            if rule is self.bare or not (rule.prefix or rule.suffix) or start < at or between.strip(" ,/-"):
                return ""
            written = self.write(rule, quantity)
            pieces += [between, written if end > quantity.number_end else written.removesuffix(rule.suffix)]
            at = end
        return "".join(pieces) if at == len(phrase) else ""


def _is_safe_guess(quantity: Quantity, rule: Rule) -> bool:
    """Whether a rule that no such number has tested may drop the words around it. They may be another unit or name."""
    return not rule.prefix and (rule.factor == 1 or not quantity.unit)
