"""Whether a rule fits a column's cells more often than chance would."""

from math import log

MIN_HITS = 2
_MIN_LOG_LIKELIHOOD_RATIO = 4.0


def smoothed(hits: float, trials: float, prior: float = 0.5) -> float:
    """The share of hits, drawn towards the prior by one imagined trial."""
    return round((hits + prior) / (trials + 1), 4)


def differs(hits: int, trials: int, expected: float) -> bool:
    """A likelihood-ratio test (G-test) of the hits against the number that was expected."""
    expected = min(max(expected, 1e-6), trials - 1e-6)
    outcomes = (hits, expected), (trials - hits, trials - expected)
    return sum(seen * log(seen / due) for seen, due in outcomes if seen) >= _MIN_LOG_LIKELIHOOD_RATIO


def beats_chance(hits: int, trials: int, expected: float) -> bool:
    """Whether there are too many hits for chance, and a single hit is probably not one of chance's."""
    telling = hits >= 2 * expected or (hits > expected and hits >= 0.8 * trials)
    return hits >= MIN_HITS and telling and differs(hits, trials, expected)
