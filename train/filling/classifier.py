"""Sparse multinomial logistic regression, with weights only for the (feature, class) pairs that occur together."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._sparse import Sparse, fit_softmax
from runtime.values.features import Vector
from train.recipe import FillRecipe


class Entries(NamedTuple):
    """A sparse matrix as a list of its entries."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    weights: NDArray[Any]

    def keep(self, which: NDArray[Any]) -> "Entries":
        return Entries(*(part[which] for part in self))

    def strongest(self, count: int) -> "Entries":
        """At most `count` of each row, in the order of the rows."""
        ranked = self.keep(np.lexsort((-self.weights, self.rows)))
        return ranked.keep(np.arange(len(ranked.rows)) - np.searchsorted(ranked.rows, ranked.rows) < count)


def to_sparse(parts: Sequence[Entries], height: int, width: int) -> Sparse:
    rows, columns, weights = (np.concatenate([np.zeros(0, np.int32), *(it[at] for it in parts)]) for at in range(3))
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(height + 1)).astype(np.int64)
    return Sparse(starts, columns[order].astype(np.int32), weights[order].astype(np.float32), width)


def stack(vectors: Sequence[Vector]) -> Entries:
    rows = np.arange(len(vectors), dtype=np.int32).repeat([len(vector.ids) for vector in vectors])
    ids = np.concatenate([np.zeros(0, np.int32), *(vector.ids for vector in vectors)])
    return Entries(rows, ids, np.concatenate([np.zeros(0, np.float32), *(vector.values for vector in vectors)]))


def fit_classifier(
    examples: Sequence[tuple[Vector, int]],
    classes: range,
    usable: NDArray[np.bool_],
    optional: NDArray[np.bool_],
    recipe: FillRecipe,
) -> Entries:
    """(features, classes) for examples whose labels count from 0. `optional` features may be missing in use."""
    if len(classes) < 2 or not examples:
        return stack([])
    entries, labels = stack([vector for vector, _ in examples]), np.array([at for _, at in examples], dtype=np.int32)
    entries = entries.keep((usable & (np.bincount(entries.columns, minlength=len(usable)) > 1))[entries.columns])
    pairs, counts = np.unique(
        entries.columns.astype(np.int64) * len(classes) + labels[entries.rows], return_counts=True
    )
    pattern = Entries(*np.divmod(pairs, len(classes)), counts).strongest(recipe.classes_per_feature)
    random = np.random.default_rng(0)
    epochs = max(min(recipe.epochs, math.ceil(recipe.max_steps / len(examples))), 2)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)]).astype(np.int32)
    rows, matrix = to_sparse([entries], len(examples), len(usable)), to_sparse([pattern], len(usable), len(classes))
    weights = fit_softmax(rows, labels, matrix, order, optional.view(np.uint8), recipe.learning_rate)
    return Entries(pattern.rows, pattern.columns + classes.start, weights).keep(np.abs(weights) > recipe.min_weight)
