"""Whether an attribute applies to a product: by its category, and by which products the shop fills it for."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime.model.fill_model import FillModel
from runtime.pipeline.confidence import sigmoids
from runtime.pipeline.jobs import Job
from runtime.schema import Schema
from runtime.text.document import Document
from runtime.values.features import NO_FEATURES, Vector, hash_product

MIN_CHANCE = 0.3
"""An attribute is not asked if the categories that have it are less likely than this together."""
_SURE_CHANCE = 0.9
# Down to this share of the usual chance that its cell is filled, a product counts as like the labelled ones.
_USUAL_SHARE = 0.15


class Inferred(NamedTuple):
    vector: Vector = NO_FEATURES
    category: str | None = None
    """The likeliest one, if it had to be inferred."""
    chances: Mapping[str, float] = {}
    """Then, the chance that each attribute applies, unless that is nearly sure."""
    familiarity: Mapping[str, float] = {}
    """From 0 to 1, how like the product is to those that have an attribute filled, or `ANY_CELL`. With no entry, 1."""


class ContextModel:
    def __init__(self, model: FillModel, schema: Schema) -> None:
        self._matrix, self._vocabulary = model.context, model.index.vocabulary
        self._categories = model.summary.categories
        self._known_categories = frozenset(schema.categories)
        self._filled = list(model.summary.usually_filled)
        self._calibration = np.array(list(model.summary.usually_filled.values())).reshape(-1, 3).T
        members = [set(schema.attributes_of(category)) for category in self._categories]
        self._partial = [name for name in schema.attributes if not all(name in own for own in members)]
        self._members = np.array([[name in own for name in self._partial] for own in members], dtype=np.float64)

    def needs_category(self, job: Job) -> bool:
        return len(self._categories) > 1 and job.category not in self._known_categories

    def infer(self, jobs: Sequence[Job], documents: Sequence[Document], fills: bool) -> list[Inferred]:
        """Only with `fills` is the familiarity found."""
        vectors = [
            self._vocabulary.vector(hash_product(document, job.category, job.known))
            for job, document in zip(jobs, documents, strict=True)
        ]
        rows = [row for row, job in enumerate(jobs) if self.needs_category(job)]
        has_familiarity = fills and self._filled
        if not rows and not has_familiarity:
            return list(map(Inferred, vectors))
        scores, count = self._matrix.combine(self._vocabulary.stack(vectors)), len(self._categories)
        familiarity = self._familiarity(scores[:, count:]) if has_familiarity else [{} for _ in jobs]
        contexts = [Inferred(vector, familiarity=own) for vector, own in zip(vectors, familiarity, strict=True)]
        inferred = self._infer_categories(scores[rows, :count]) if rows else []
        for row, (category, chances) in zip(rows, inferred, strict=True):
            contexts[row] = Inferred(vectors[row], category, chances, familiarity[row])
        return contexts

    def _infer_categories(self, scores: NDArray[np.float32]) -> list[tuple[str, dict[str, float]]]:
        """The likeliest category and, for each attribute that may not apply, the chance that it does."""
        odds = np.exp(scores.astype(np.float64) - scores.max(1, keepdims=True))
        chances = (odds @ self._members / odds.sum(1, keepdims=True)).tolist()
        doubtful = (
            {name: it for name, it in zip(self._partial, own, strict=True) if it < _SURE_CHANCE} for own in chances
        )
        return [(self._categories[best], own) for best, own in zip(scores.argmax(1).tolist(), doubtful, strict=True)]

    def _familiarity(self, scores: NDArray[np.float32]) -> list[dict[str, float]]:
        """Filled cells are a biased sample, and say little of products unlike those that have them."""
        slope, offset, usual = self._calibration
        chances = sigmoids(slope * (scores[:, 1::2] - scores[:, ::2]) + offset)
        shares = np.minimum((chances + 1e-12) / (_USUAL_SHARE * usual + 1e-12), 1)
        return [dict(zip(self._filled, own, strict=True)) for own in shares.tolist()]
