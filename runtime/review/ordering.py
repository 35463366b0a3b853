"""The order in which decisions teach the model most: active learning by uncertainty, density and diversity.

A cell is in need as far as the shop would fill it and the model is unsure of it. A decision's worth grows with the
cell's own need, and with that of the same attribute on similar products, which it may put right. This is known as
information density.
"""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from runtime.review.cells import Cells
from runtime.review.similarity import Similarity

_POOL, _MAX_WEIGHED = 400, 50_000
# What a cell is worth with no similar product, and a column whose values never recur.
_MIN_DENSITY, _MIN_REUSE = 1e-4, 0.15


def most_instructive(cells: Cells, similarity: Similarity, numbers: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """The best `count` of these cells, the best first."""
    if not len(numbers):
        return numbers
    every = cells.columns
    need = every["applies"] * (1 - every["confidence"]) * (1 - every["covered"]).clip(0) * ~every["is_decided"]
    # The less sure the model is, the likelier the answer is a correction, which teaches more than an acceptance.
    worth = (need * (1 - every["confidence"]) ** 2 * _attribute_weights(cells)[every["attribute"]])[numbers]
    numbers, worth = _best(numbers, worth, _MAX_WEIGHED)
    worth = worth * np.sqrt(_density(cells, similarity, need, numbers))
    numbers, worth = _best(numbers, worth, max(_POOL, count))
    columns, worth = every[numbers], worth + 1e-18
    overlap = similarity.among(columns["product"].tolist()) * (columns["attribute"] == columns["attribute"][:, None])
    chosen = []
    for _ in range(min(count, len(numbers))):
        chosen.append(best := int(worth.argmax()))
        worth *= (1 - overlap[best]).clip(1e-3)
        worth[chosen] = -1
    return numbers[chosen]


def _best(
    numbers: NDArray[np.intp], worth: NDArray[np.floating], count: int
) -> tuple[NDArray[np.intp], NDArray[np.floating]]:
    kept = np.argsort(-worth, kind="stable")[:count]
    return numbers[kept], worth[kept]


def _attribute_weights(cells: Cells) -> NDArray[np.float64]:
    """A label is worth more if the column's values recur, and less with every label that the column has."""
    columns = cells.columns
    settled = np.bincount(columns["attribute"], columns["is_decided"] & columns["is_filled"], len(cells.attributes))
    labels = settled + [cells.usage.trained.get(name, 0) for name in cells.attributes]
    reuse = np.array([_reuse(cells.column_values[name]) for name in cells.attributes])
    weights: NDArray[np.float64] = (reuse + _MIN_REUSE) / np.sqrt(1 + labels)
    return weights


def _reuse(values: Counter[str]) -> float:
    """The Good-Turing estimate of the chance that the next cell has a value that the column has already."""
    return 1 - (list(values.values()).count(1) + 0.5) / (values.total() + 1)


def _density(
    cells: Cells, similarity: Similarity, need: NDArray[np.float32], numbers: NDArray[np.intp]
) -> NDArray[np.float32]:
    """For each of these cells, the need of its attribute on the products that are nearest to its own."""
    (sample, nearest, weights), columns = similarity.neighbours, cells.columns
    places = np.full(len(cells.products), len(sample))
    places[sample] = np.arange(len(sample))
    needs = np.zeros((len(sample) + 1, len(cells.attributes)), np.float32)
    needs[places[columns["product"]], columns["attribute"]] = need
    products, attributes = columns["product"][numbers], columns["attribute"][numbers]
    density: NDArray[np.float32] = (weights[products] * needs[nearest[products], attributes[:, None]]).sum(1)
    return density + _MIN_DENSITY
