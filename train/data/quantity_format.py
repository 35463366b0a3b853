"""Learns how a column rounds and writes its numbers, or that it only copies them."""

from collections import Counter
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from runtime.values.quantity_rules import HALF_UP, UNROUNDED, QuantityRules, Rule
from train.data.quantity_evidence import Evidence, Mention
from train.data.support import MIN_HITS


def with_format(evidence: Evidence, mentions: Sequence[Mention], rules: QuantityRules) -> QuantityRules:
    mark = "," if evidence.writes_comma else "."
    large = Counter(written.partition(mark)[0][-4:-3] for written, number in evidence.written if number >= 1000)
    thousands = max(large, key=large.__getitem__, default="")
    whole = [written for written, number in evidence.written if number.is_integer()]
    same_length = len({len(written.partition(mark)[2]) for written, _ in evidence.written}) == 1
    padded = 2 * sum(mark in written for written in whole) > len(whole) if whole else same_length
    rules = replace(rules, decimal_mark=mark, thousands_mark=thousands if thousands in ",. " else "", padded=padded)
    rules = _with_rounding(evidence, mentions, rules)
    return replace(rules, verbatim=_is_verbatim(evidence, mentions, rules))


def _with_rounding(evidence: Evidence, mentions: Sequence[Mention], rules: QuantityRules) -> QuantityRules:
    """Converted numbers are rounded already. See whether the others are too, and in which direction."""

    def hits(option: QuantityRules) -> int:
        return len({each.row for each in mentions if evidence.gives_cell(each, option.choose(each.quantity)[0])})

    def with_offset(offset: float) -> QuantityRules:
        return _changed(rules, lambda rule: rule if rule.decimals == UNROUNDED else replace(rule, offset=offset))

    rounded = _changed(rules, lambda rule: replace(rule, decimals=evidence.decimals))
    all_padded = rules.padded and any(number.is_integer() for _, number in evidence.written)
    if all_padded or hits(rounded) >= max(hits(rules) + MIN_HITS, 1.1 * hits(rules)):
        rules = rounded
    # An offset of 0 is how a script rounds: it leaves halves to floating point.
    half = 0.5 * 10.0**-evidence.decimals
    rules = max(map(with_offset, (HALF_UP, 0.0)), key=hits)
    directed = max(map(with_offset, (HALF_UP - half, half - HALF_UP)), key=hits)
    return directed if hits(directed) >= hits(rules) + MIN_HITS else rules


def _changed(rules: QuantityRules, change: Callable[[Rule], Rule]) -> QuantityRules:
    units = {spelling: change(rule) for spelling, rule in rules.units.items()}
    return replace(rules, units=units, bare=change(rules.bare))


def _is_verbatim(evidence: Evidence, mentions: Sequence[Mention], rules: QuantityRules) -> bool:
    """Whether copying gives as many cells as the rules do. A column of plain numbers never copies a unit."""
    if rules.exclusive and all(cell.template == ("", "") for cell in evidence.counts):
        return False
    rewritten = {
        row
        for row, quantity, _ in mentions
        if rules.write(rules.choose(quantity)[0], quantity) in evidence.rows[row][1]
    }
    return len(rewritten) <= sum(any(value in document.text for value in values) for document, values in evidence.rows)
