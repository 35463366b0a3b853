"""The chance that an answer is right.

A span's comes from Platt scaling, which `export.calibration` fits. A value's comes from a ranker of the candidates,
and then from a logistic regression that adds what the span reader says. `train.filling` fits both.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray


def unchecked_confidence(logit: float) -> float:
    """For an attribute that none of the shop's labels can calibrate. It is a Platt scaling of the span's logit that
    was fitted once, on the training titles of `oa-mine`, and it stops where their share of right answers does.
    """
    return round(min(sigmoid(0.4 * logit - 0.3), 0.9), 4)


def alternative_confidences(best: float, scores: list[float]) -> list[float]:
    """For competing answers, best first: the best one's confidence, scaled by each one's odds against it."""
    confidences = [best]
    for score in scores[1:]:
        confidences.append(max(min(best * math.exp(min(score - scores[0], 0)), 1 - sum(confidences)), 0))
    return [round(confidence, 4) for confidence in confidences]


def sigmoid(logit: float) -> float:
    return 0.5 + 0.5 * math.tanh(logit / 2)


def sigmoids(logits: NDArray[Any]) -> NDArray[Any]:
    chances: NDArray[Any] = 0.5 + 0.5 * np.tanh(logits / 2)
    return chances
