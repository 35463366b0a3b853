"""A model of questions answers an attribute that has a list of values from that list alone.

Such a model is unsure of where a value ends in a title, and the list is not. So a value inside a longer one is out,
length counts, and the model's own scores decide among the rest.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from runtime.decoding import Candidate, Decoding, to_span
from runtime.knowledge import Knowledge
from runtime.readers.base import Ask, Reading
from runtime.span import Span
from runtime.text.tokenizing import END, START

_WORD_BONUS = 3.0
# Of the only listed value in a text.
_CONFIDENCE = 0.75
_TEMPERATURE = 2.0
_LEAST_SHARE_OF_ANOTHER = 0.1


class ListedValues:
    """Watches the readings of some asks go by, and scores the listed values in them."""

    def __init__(self, asks: Sequence[Ask], knowledge: Knowledge) -> None:
        self._knowledge = knowledge
        self._found: dict[tuple[int, str], list[Candidate]] = {
            (index, name): []
            for index, ask in enumerate(asks)
            for name in ask.attributes
            if not ask.are_questions and knowledge.knows(name)
        }

    def watch(self, readings: Iterable[Reading]) -> Iterator[Reading]:
        for reading in readings:
            for logits, source, cell in zip(reading.logits, reading.sources, reading.cells, strict=True):
                if cell not in self._found:
                    continue
                window = reading.windows[source]
                for start, end, key, claims in self._knowledge.find_values(window.document, *window.extent):
                    if cell[1] in claims:
                        first = 1 + np.searchsorted(window.table[:, END], start, "right")
                        last = np.searchsorted(window.table[:, START], end)
                        gain = logits[first, 0] + logits[last, 1] - logits[0, :2].sum() + _WORD_BONUS * key.count(" ")
                        self._found[cell].append(Candidate(float(gain), window.document, start, end, (1, 0, 0, 0)))
            yield reading

    def spans(self, several: bool) -> Iterator[tuple[tuple[int, str], list[Span]]]:
        """Each cell's best value or, with `several`, each likely one in the order of the text."""
        for cell, candidates in self._found.items():
            best = _best_of_each_value(candidates)
            odds = [math.exp((each.gain - best[0].gain) / _TEMPERATURE) for each in best]
            total = sum(odds)
            spans: list[tuple[int, Span]] = []
            for candidate, own in zip(best if several else best[:1], odds, strict=False):
                if not spans or own >= _LEAST_SHARE_OF_ANOTHER:
                    confidence = _CONFIDENCE * own / total
                    scale = Decoding(calibration=(math.log(confidence / (1 - confidence)), 0, 0, 0))
                    spans.append((candidate.start, to_span(candidate, cell[1], self._knowledge, scale)))
            yield cell, [span for _, span in sorted(spans, key=lambda pair: pair[0])]


def _best_of_each_value(candidates: list[Candidate]) -> list[Candidate]:
    """Best first, less those that lie inside another."""
    by_value, reached = defaultdict(list), 0
    for candidate in sorted(candidates, key=lambda it: (it.start, -it.end, -it.gain)):
        if candidate.end > reached:
            by_value[candidate.document.key(candidate.start, candidate.end)].append(candidate)
            reached = candidate.end
    return sorted((max(own, key=lambda it: it.gain) for own in by_value.values()), key=lambda it: -it.gain)
