"""Whether an attribute applies to a product: by its category, and by which products the shop fills it for."""

import math

import numpy as np

from runtime.model.fill_model import FillModel
from runtime.pipeline.confidence import logit_of, sigmoid
from runtime.schema import Schema
from runtime.values.features import Vector

MIN_CHANCE = 0.3
"""An attribute is not asked if the categories that have it are less likely than this together."""
_SURE_CHANCE = 0.9
# Down to this share of the usual chance that its cell is filled, a product counts as like the labelled ones.
_USUAL_SHARE = 0.15
# What a guess loses, as a logit, on a product unlike any that has a filled cell.
_UNFAMILIAR_PENALTY = 2.0
ANY_CELL = ""
"""In place of an attribute's name: the shop fills some cell of such a product."""


class ContextModel:
    def __init__(self, model: FillModel, schema: Schema) -> None:
        self._matrix, self._categories = model.context, model.summary.categories
        self._filled = {
            name: (len(self._categories) + 2 * at, *calibration)
            for at, (name, calibration) in enumerate(model.summary.usually_filled.items())
        }
        members = [set(schema.attributes_of(category)) for category in self._categories]
        self._partial = [name for name in schema.attributes if not all(name in own for own in members)]
        self._members = np.array([[name in own for own in members] for name in self._partial], dtype=np.float64)

    @property
    def has_categories(self) -> bool:
        return len(self._categories) > 1

    def infer_category(self, vector: Vector) -> tuple[str, dict[str, float]]:
        """The likeliest category and, for each attribute that may not apply, the chance that it does."""
        scores = self._matrix.product(*vector)[: len(self._categories)]
        odds = np.exp(scores - scores.max())
        chances = (self._members @ odds / odds.sum()).tolist() if self._partial else []
        doubtful = {name: chance for name, chance in zip(self._partial, chances, strict=True) if chance < _SURE_CHANCE}
        return self._categories[scores.argmax()], doubtful

    def familiarity(self, vector: Vector, attributes: list[str]) -> list[float]:
        """From 0 to 1. Filled cells are a biased sample, and say little of products unlike those that have them."""
        scores = self._matrix.product(*vector).tolist() if self._filled else []
        shares = []
        for name in attributes:
            at, slope, offset, usual = self._filled.get(name, (0, 0, 0, 0))
            chance = usual and sigmoid(slope * (scores[at + 1] - scores[at]) + offset)
            shares.append(min(chance / (_USUAL_SHARE * usual), 1) if usual else 1)
        return shares


def discounted(confidence: float, has_evidence: bool, applies: float, familiar: float, near: float) -> float:
    """By the familiarity for the attribute and for `ANY_CELL`, and by how near a labelled product is, each up to 1."""
    if has_evidence:
        return confidence * math.pow(applies, 0.25)
    return min(applies, near) * min(sigmoid(logit_of(confidence) - _UNFAMILIAR_PENALTY * (1 - familiar)), confidence)
