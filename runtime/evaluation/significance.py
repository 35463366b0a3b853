"""McNemar's test."""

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
    total = wins + losses
    whole = math.lgamma(total + 1) - total * math.log(2)
    logs = (whole - math.lgamma(fewer + 1) - math.lgamma(total - fewer + 1) for fewer in range(min(wins, losses) + 1))
    return McNemar(wins, losses, min(1.0, 2 * math.fsum(map(math.exp, logs))))
