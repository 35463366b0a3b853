"""A cell's candidate values: known values and quantities in the text, and what the catalogue implies."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._sparse import NEAREST_COLUMNS, SIGNAL_COUNT
from runtime.model.fill_model import ValueIndex
from runtime.text.document import Document
from runtime.text.span_edges import negated_phrase
from runtime.values.features import Vector, title_end
from runtime.values.quantities import find_quantities

_MAX_MENTIONED = 12
_EVIDENCE_COUNT = 12
FEATURE_COUNT = SIGNAL_COUNT + _EVIDENCE_COUNT + 1


@dataclass(slots=True)
class Mentioned:
    """A value that the text speaks of. The three shares say how often each kind of evidence is right."""

    value: str
    id: int
    """Its place in the column, or -1 if it is new."""
    start: int
    end: int
    as_words: float = 0
    as_alias: float = 0
    as_quantity: float = 0
    count: int = 0
    is_part: bool = True
    """Whether each mention lies inside a longer value of the same attribute."""
    is_part_of_other: bool = False
    is_negated: bool = True


class Choices(NamedTuple):
    attributes: Sequence[str]
    mentioned: list[list[Mentioned]]
    """For each attribute. These are its first candidates."""
    candidates: NDArray[np.int32]
    """For each candidate, its attribute's place in `attributes`, and its value's id in the index or -1."""
    features: NDArray[np.float32]

    def similarities(self) -> list[float]:
        """For each attribute, how like the text the nearest product is that has it filled."""
        nearest = np.zeros(len(self.attributes))
        nearest[self.candidates[:, 0]] = self.features.take(NEAREST_COLUMNS, 1).sum(1)
        return nearest.tolist()


def find_choices(
    index: ValueIndex,
    document: Document,
    attributes: Sequence[str],
    vector: Vector,
    embedding: NDArray[np.float32],
    has_cells: bool,
) -> Choices:
    by_attribute = find_mentioned(index, document, attributes)
    mentioned = [list(by_attribute[name].values())[:_MAX_MENTIONED] for name in attributes]
    places, offsets = [index.places[name] for name in attributes], index.offsets
    ids = [
        [it.id if it.id < 0 else offsets[at] + it.id for it in own] for at, own in zip(places, mentioned, strict=True)
    ]
    candidates, signals = index.scorer.describe(*vector, embedding, places, ids)
    features = np.zeros((len(candidates), FEATURE_COUNT), dtype=np.float32)
    features[:, :SIGNAL_COUNT], features[:, -1] = signals, has_cells
    firsts, title = np.searchsorted(candidates[:, 0], np.arange(len(attributes))).tolist(), title_end(document)
    rows = [first + rank for first, own in zip(firsts, mentioned, strict=True) for rank in range(len(own))]
    if rows:
        features[rows, SIGNAL_COUNT:-1] = [
            _evidence(it, rank, title) for own in mentioned for rank, it in enumerate(own)
        ]
    return Choices(attributes, mentioned, candidates, features)


def find_mentioned(index: ValueIndex, document: Document, attributes: Sequence[str]) -> dict[str, dict[str, Mentioned]]:
    found: dict[str, dict[str, Mentioned]] = {name: {} for name in attributes}
    text, columns = document.text, index.columns

    def note(name: str, value: str, start: int, end: int, is_part: bool = False) -> Mentioned:
        if (entry := found[name].get(value)) is None:
            entry = found[name][value] = Mentioned(value, columns[name].ids.get(value, -1), start, end)
        is_negated = negated_phrase(text, start, end) is not None
        if (entry.is_part and not is_part) or (entry.is_negated and not is_negated):
            entry.start, entry.end = start, end
        entry.count += 1
        entry.is_part &= is_part
        entry.is_negated &= is_negated
        return entry

    # The longest match at each place comes first, so one that ends no later than an earlier one lies inside it.
    reached: dict[str, tuple[int, int]] = {}
    widest = (0, 0)
    for start, end, _, entries in sorted(index.matcher.find(document), key=lambda match: (match[0], -match[1])):
        for name, at in entries:
            if name in found:
                last = reached.get(name, (0, 0))
                entry = note(name, columns[name].values[at], start, end, end <= last[1] and (start, end) != last)
                entry.as_words = index.mention_precision.item(index.offsets[index.places[name]] + at)
                entry.is_part_of_other = end <= widest[1] and (start, end) != widest
                reached[name] = last if end <= last[1] else (start, end)
        widest = widest if end <= widest[1] else (start, end)
    quantities = None
    for name in attributes:
        convention = columns[name].convention
        for start, end, value, reliability in convention.find_aliases(document) if convention.aliases else ():
            note(name, value, start, end).as_alias = reliability
        if convention.quantities or convention.slices:
            quantities = find_quantities(text, document.boundaries) if quantities is None else quantities
            for start, end, value, reliability in convention.scan(document, quantities):
                if reliability > (entry := note(name, value, start, end)).as_quantity:
                    entry.as_quantity, entry.start, entry.end = reliability, start, end
    return found


def _evidence(it: Mentioned, rank: int, title: int) -> tuple[float, ...]:
    return (
        1,
        it.as_words,
        it.as_alias,
        it.as_quantity,
        it.start < title,
        it.start == 0,
        math.log1p(it.start) / 5,
        math.log(it.end - it.start) / 3,
        math.log(it.count),
        rank == 0,
        it.is_part,
        it.is_part_of_other,
    )
