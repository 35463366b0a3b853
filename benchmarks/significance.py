"""McNemar's test."""

import math
from collections.abc import Sequence

from runtime.evaluation.scoring import Outcome


def mcnemar(ours: Sequence[Outcome], theirs: Sequence[Outcome]) -> tuple[int, int, float]:
    """The cells that only we get right, those that only they do, and the exact two-sided p-value."""
    pairs = [(_correct(one), _correct(other)) for one, other in zip(ours, theirs, strict=True)]
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    tail = sum(math.comb(wins + losses, fewer) for fewer in range(min(wins, losses) + 1))
    return wins, losses, min(1.0, 2 * tail / 2 ** (wins + losses))


def _correct(outcome: Outcome) -> bool:
    return outcome.right if outcome.has_value else not outcome.answered
