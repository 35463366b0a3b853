"""Three classifiers of a text: a sparse logistic regression, a decision list, and a kernel ridge regression."""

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
    """(features, classes), with weights only for the pairs that occur together.

    The examples' labels count from 0. `optional` features may be missing in use.
    """
    if len(classes) < 2 or not examples:
        return stack([])
    entries, labels, pairs = _count_pairs(examples, len(classes), usable)
    pattern = pairs.strongest(recipe.classes_per_feature)
    random = np.random.default_rng(0)
    epochs = max(min(recipe.epochs, math.ceil(recipe.max_steps / len(examples))), 2)
    order = np.concatenate([random.permutation(len(examples)) for _ in range(epochs)]).astype(np.int32)
    rows, matrix = to_sparse([entries], len(examples), len(usable)), to_sparse([pattern], len(usable), len(classes))
    weights = fit_softmax(rows, labels, matrix, order, optional.view(np.uint8), recipe.learning_rate)
    return Entries(pattern.rows, pattern.columns + classes.start, weights).keep(np.abs(weights) > recipe.min_weight)


def fit_rules(
    examples: Sequence[tuple[Vector, int]], classes: range, usable: NDArray[np.bool_], recipe: FillRecipe
) -> Entries:
    """(features, classes): the smoothed share of a feature's examples that are of the class, where that is high."""
    features, labels, counts = _count_pairs(examples, len(classes), usable)[2]
    shares = counts / (np.bincount(features, counts)[features] + 1)
    return Entries(features, labels + classes.start, shares).keep(shares >= recipe.min_rule_share)


def _count_pairs(
    examples: Sequence[tuple[Vector, int]], classes: int, usable: NDArray[np.bool_]
) -> tuple[Entries, NDArray[np.int32], Entries]:
    """The examples' usable features that stand more than once, their labels, and the count of each (feature, class)."""
    entries, labels = stack([vector for vector, _ in examples]), np.array([at for _, at in examples], dtype=np.int32)
    entries = entries.keep((usable & (np.bincount(entries.columns, minlength=len(usable)) > 1))[entries.columns])
    pairs, counts = np.unique(entries.columns.astype(np.int64) * classes + labels[entries.rows], return_counts=True)
    return entries, labels, Entries(*np.divmod(pairs, classes), counts)


def fit_ridge(kernel: NDArray[np.float32], labels: Sequence[tuple[int, int]], recipe: FillRecipe) -> Entries:
    """(rows, classes): the dual weights of one regression for each class, from (row of the kernel, class) pairs."""
    if not labels:
        return stack([])
    (rows, row_of), (classes, class_of) = (np.unique(part, return_inverse=True) for part in zip(*labels, strict=True))
    targets = np.zeros((len(rows), len(classes)), dtype=np.float32)
    targets[row_of, class_of] = 1
    weights = np.linalg.solve(
        kernel[np.ix_(rows, rows)] + recipe.ridge_penalty * np.eye(len(rows), dtype=np.float32), targets
    )
    kept = np.nonzero(np.abs(weights) > recipe.min_ridge_weight)
    return Entries(rows[kept[0]], classes[kept[1]], weights[kept])
