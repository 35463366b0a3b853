"""The chance that an answer is right.

A span's comes from Platt scaling, which `export.calibration` fits. A value's comes from a ranker of the candidates,
and then from a logistic regression that adds what the span reader says. `train.filling` fits both.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def alternative_confidences(best: float, scores: list[float]) -> list[float]:
    """For competing answers, best first: the best one's confidence, scaled by each one's odds against it."""
    confidences = [best]
    for score in scores[1:]:
        confidences.append(max(min(best * math.exp(min(score - scores[0], 0)), 1 - sum(confidences)), 0))
    return [round(confidence, 4) for confidence in confidences]


def rank(
    weights: Sequence[NDArray[np.float64]], features: NDArray[np.float32], attributes: NDArray[Any], cells: NDArray[Any]
) -> NDArray[np.float64]:
    """Each candidate's logit, from a small network that also sees the maximum over the candidates of its cell.

    `cells` is sorted. In float64, rounding is too small for other candidates in the batch to change a confidence.
    """
    first, by_attribute, own, pooled, bias, last, direct = weights
    inputs, is_first = features.astype(np.float64), np.diff(cells, prepend=-1) != 0
    hidden = np.maximum(inputs @ first + by_attribute[attributes], 0)
    context = np.maximum.reduceat(hidden, np.flatnonzero(is_first)) @ pooled + bias
    mixed = np.maximum(hidden @ own + context[is_first.cumsum() - 1], 0)
    logits: NDArray[np.float64] = mixed @ last + inputs @ direct[:-1] + direct[-1]
    return logits


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def logit_of(chance: float) -> float:
    return math.log((chance + 1e-3) / (1.001 - chance))
