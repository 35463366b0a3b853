"""What decisions say about other products, at once and with no training: a weighted vote of nearest neighbours.

The model's proposal has one vote, of which it gives its confidence to its value. A value that came from words of one
text is carried only to texts that have those words: a navy loafer says nothing of the black one's colour.
"""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from runtime.catalogue.decisions import CellDecision, find_words, keys_of
from runtime.catalogue.review_line import key_of
from runtime.review.cells import Cell, Cells, Proposal
from runtime.review.similarity import Similarity
from runtime.text.document import Text
from runtime.value import Value

SUGGESTED = "suggested by a decision on a similar product"
DOUBTED = "rejected on a similar product"
MAX_TEACHERS = 16
_NEIGHBOURS, _MIN_SIMILARITY, _MAX_HOLDERS = 100, 0.15, 2000
_SIMILAR_VOTES = 4.0
"""For a product with the very same words. They fall with the square of the similarity."""
_SAME_WORDS_VOTES = 0.7
_DOUBT_FACTOR = 2.0
"""Votes for another value count in full against a proposal of 50%, and not at all against a certain one."""
_MIN_CONFIDENCE = 0.3


class Lesson(NamedTuple):
    decision: CellDecision
    value: Value | None
    misread: frozenset[str]
    """The keys of the words that the rejected values came from."""

    @classmethod
    def of(cls, decision: CellDecision, text: Text) -> Self:
        wrong = (line for line in decision.lines if line.correction or line.decision == "reject")
        return cls(decision, decision.value(text), keys_of(line.text for line in wrong if line.text))

    @property
    def says_none(self) -> bool:
        return self.decision.settling is not None and self.value is None


def find_learners(similarity: Similarity, product: int, lesson: Lesson) -> dict[int, float]:
    """The products that the lesson may bear on, each with its similarity."""
    scores = similarity.to(product)
    found: list[tuple[NDArray[np.integer], int]] = [(np.flatnonzero(scores >= _MIN_SIMILARITY), _NEIGHBOURS)]
    for line in lesson.decision.lines:
        if line.correction or line.decision == "reject":
            found += [(similarity.holding(words), _MAX_HOLDERS) for words in (line.correction, line.text) if words]
    nearest = np.concatenate([own[np.argsort(-scores[own], kind="stable")[:limit]] for own, limit in found])
    return {at: score for at, score in zip(nearest.tolist(), scores[nearest].tolist(), strict=True) if at != product}


def revise(cell: Cell, cells: Cells, lessons: Iterable[tuple[Lesson, float]], min_confidence: float) -> Proposal | None:
    """The cell's proposal after the lessons. They can stop a value from being written, but write none unseen."""
    own, text = cell.original.value if cell.original else None, cells.products[cell.product].request.job.text
    votes: defaultdict[frozenset[str], float] = defaultdict(float)
    candidates, total = {}, 1.0
    if own:
        votes[keys_of(own.values)], candidates[keys_of(own.values)] = own.confidence, own
    for lesson, similarity in lessons:
        value, weight = _vote(lesson, similarity, own, text)
        total += weight
        if (
            value
            and not (cell.decision and cell.decision.rejects(value.values))
            and not cells.refusal(cell, value.values)
        ):
            votes[keys_of(value.values)] += weight
            candidates.setdefault(keys_of(value.values), value)
    if total == 1 or not votes:
        return cell.original
    best = max(votes, key=votes.__getitem__)
    value = replace(candidates[best], confidence=round(votes[best] / total, 4))
    if not (cell.original and own) or candidates[best] is not own:
        return Proposal(value, SUGGESTED) if own or value.confidence >= _MIN_CONFIDENCE else None
    if cell.original.reason:
        return Proposal(
            value, SUGGESTED if own.confidence < min_confidence <= value.confidence else cell.original.reason
        )
    return Proposal(value, DOUBTED if value.confidence < min_confidence else None)


def _vote(lesson: Lesson, similarity: float, own: Value | None, text: Text) -> tuple[Value | None, float]:
    """A vote for no value counts against all."""
    taught, weight = lesson.value, _SIMILAR_VOTES * similarity**2
    if taught and taught.evidence and (span := find_words(text, taught.evidence.text)):
        taught, weight = replace(taught, evidence=replace(span, value=taught.value)), weight + _SAME_WORDS_VOTES
    elif taught and taught.evidence:
        taught = None
    if own and lesson.decision.rejects(own.values):
        # The model is making the same mistake here, and so its confidence says little.
        is_respelled = taught and not taught.evidence and own.evidence and key_of(own.evidence.text) in lesson.misread
        return taught, weight + _SAME_WORDS_VOTES * bool(is_respelled)
    if own is None or (taught and keys_of(taught.values) == keys_of(own.values)):
        return taught, weight if taught or lesson.says_none else 0
    if (taught and taught.evidence) or (not own.evidence and (taught or lesson.says_none)):
        return taught, weight * min(_DOUBT_FACTOR * (1 - own.confidence), 1)
    return None, 0
