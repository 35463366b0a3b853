"""The chance that an answer is right. `export.calibration` fits the weights by Platt scaling."""

import math
from operator import mul
from typing import TypeAlias

from runtime.model.configuration import Decoding

SpanFeatures: TypeAlias = tuple[float, float, float, float]
"""1, the logit of the two ends' probability, the no-answer margin, and the mean inside logit."""


def span_features(margin: float, log_probability: float, inside: float) -> SpanFeatures:
    return 1.0, log_probability - math.log1p(1e-4 - math.exp(log_probability)), margin, inside


def span_confidence(features: SpanFeatures, decoding: Decoding) -> float:
    return round(0.5 + 0.5 * math.tanh(sum(map(mul, decoding.calibration, features)) / 2), 4)


def alternative_confidences(best: float, scores: list[float]) -> list[float]:
    """For competing answers, best first: the best one's confidence, scaled by each one's odds against it."""
    confidences = [best]
    for score in scores[1:]:
        confidences.append(max(min(best * math.exp(min(score - scores[0], 0)), 1 - sum(confidences)), 0))
    return [round(confidence, 4) for confidence in confidences]
