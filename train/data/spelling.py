"""Learns a column's house style and separator."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple, get_args

from msgspec.structs import replace

from runtime.values.spelling import Case, Ending, Spelling, split_cell
from train.data.support import MIN_HITS, smoothed

_MAX_EXAMPLES = 300
_JOINERS = (None, "-", "_", "", " ")
_SLUG = re.compile(r"[a-z0-9]+(?:[-_][a-z0-9]+)*")
_SEPARATORS = (";", "|", ",", "\n", "/", "、")
_LIST_ONLY = ";|、"
"""Marks that a single value hardly ever has."""


class Example(NamedTuple):
    value: str
    phrases: tuple[str, ...]
    """The ways in which the row's text spells the value."""


def learn_spelling(examples: Sequence[Example], values: Sequence[str]) -> Spelling:
    """The style that turns most phrases into their values. Repeats count once, as the style is for new values."""
    distinct = list(dict.fromkeys(examples))[:_MAX_EXAMPLES]
    hints = []
    if not distinct or any(value not in phrases for value, phrases in distinct):
        hints = _hints(values[:_MAX_EXAMPLES])

    def hits(style: Spelling, among: Sequence[Example]) -> int:
        return sum(value in map(style.apply, phrases) for value, phrases in among)

    def choose(styles: Sequence[Spelling], among: Sequence[Example]) -> Spelling:
        """The first style stays unless another is clearly better."""
        if len(among) - (plain := hits(styles[0], among)) < MIN_HITS:
            return styles[0]
        best = max(styles, key=lambda style: hits(style, among))
        return best if hits(best, among) >= plain + MIN_HITS else styles[0]

    both = distinct + hints
    lowered = [Example(value.lower(), phrases) for value, phrases in both]
    forms = product(_JOINERS, (True, False), get_args(Ending))
    style = choose([Spelling("lower", joiner, accents, ending) for joiner, accents, ending in forms], lowered)
    style = choose([replace(style, case=case) for case in get_args(Case)], both)
    if hints and all(map(_SLUG.fullmatch, values)):
        style = replace(style, accents=False)
    return replace(style, reliability=smoothed(hits(style, distinct), len(distinct)))


def _hints(values: Sequence[str]) -> list[Example]:
    """Made-up examples of a style that all cells have, for a column whose texts show too little of it."""
    if all(map(_SLUG.fullmatch, values)):
        return [Example(value, (re.sub("[-_]", " ", value).title(),)) for value in values]
    if any(all(map(has_case, values)) for has_case in (str.islower, str.isupper)):
        return [Example(value, (value.swapcase(),)) for value in values]
    if all(value[0].isupper() for value in values) and any(map(str.istitle, values)):
        return [Example(value, (value.lower(),)) for value in values if value.istitle()][:MIN_HITS]
    return []


def learn_separator(cells: Mapping[str, int]) -> str | None:
    """The mark whose parts recur in other cells, with its usual spaces. `cells` counts each distinct cell."""
    for mark in _SEPARATORS:
        lists = {cell: parts for cell in cells if len(parts := split_cell(cell, mark)) > 1}
        if mark == "/":
            # "2 in / 5 cm" is one value, said twice.
            lists = {cell: parts for cell, parts in lists.items() if not all(part[0].isdecimal() for part in parts)}
        if sum(cells[cell] for cell in lists) < MIN_HITS:
            continue
        holders = Counter(part for cell in cells for part in {each.casefold() for each in lists.get(cell, [cell])})
        recurring = [holders[part.casefold()] > 1 for parts in lists.values() for part in parts]
        if sum(recurring) >= (0.2 if mark in _LIST_ONLY else 0.6) * len(recurring):
            spaced = re.compile(rf" ?{re.escape(mark)} ?")
            return Counter[str](each for cell in lists for each in spaced.findall(cell)).most_common(1)[0][0]
    return None
