"""McNemar's test, and the binomial test that it rests on."""

import math
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class McNemar:
    only_first_right: int
    only_second_right: int
    p: float
    """Exact and two-sided: the chance of so uneven a split between systems that are equally good."""


def mcnemar(first: Iterable[bool], second: Iterable[bool]) -> McNemar:
    """From whether each of two systems got each case right."""
    pairs = list(zip(first, second, strict=True))
    wins, losses = pairs.count((True, False)), pairs.count((False, True))
    return McNemar(wins, losses, min(1.0, 2 * binomial_tail(min(wins, losses), wins + losses, 0.5)))


def binomial_tail(successes: int, trials: int, chance: float) -> float:
    """The probability of this many successes or fewer."""

    def log_probability(count: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        return ways + count * math.log(chance) + (trials - count) * math.log1p(-chance)

    return math.fsum(math.exp(log_probability(count)) for count in range(successes + 1))
