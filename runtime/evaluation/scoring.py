"""Exact-match precision, recall and F1."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean

from runtime.span import Span


@dataclass(frozen=True, slots=True)
class Outcome:
    """One prediction for one (product, attribute)."""

    attribute: str
    has_value: bool
    answered: bool
    right: bool

    @property
    def correct(self) -> bool:
        """The right value, or no answer where there is none."""
        return self.right if self.has_value else not self.answered


@dataclass(frozen=True, slots=True)
class Score:
    """Percentages."""

    precision: float
    recall: float
    f1: float


def judge(attribute: str, gold: Sequence[str], *spellings: str) -> Outcome:
    """Judge an answer, given as its spellings, or as none for "no value". Any gold value is right."""
    return Outcome(attribute, bool(gold), bool(spellings), any(spelling in gold for spelling in spellings))


def judge_span(attribute: str, gold: Sequence[str], span: Span | None) -> Outcome:
    return judge(attribute, gold, span.text, span.value) if span else judge(attribute, gold)


def micro(outcomes: Sequence[Outcome]) -> Score:
    right = sum(outcome.right for outcome in outcomes)
    answered = sum(outcome.answered for outcome in outcomes)
    valued = sum(outcome.has_value for outcome in outcomes)
    return _score(100 * right / max(answered, 1), 100 * right / max(valued, 1))


def macro(outcomes: Sequence[Outcome]) -> Score:
    """The mean precision and recall of the attributes that have a value, and the F1 of those means."""
    groups = by_attribute(outcomes).values()
    scores = [micro(group) for group in groups if any(outcome.has_value for outcome in group)]
    if not scores:
        return _score(0, 0)
    return _score(fmean(score.precision for score in scores), fmean(score.recall for score in scores))


def by_attribute(outcomes: Iterable[Outcome]) -> dict[str, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[outcome.attribute].append(outcome)
    return dict(groups)


def _score(precision: float, recall: float) -> Score:
    return Score(precision, recall, 2 * precision * recall / (precision + recall) if recall else 0.0)
