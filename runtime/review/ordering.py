"""The order in which decisions teach the model most: active learning by uncertainty, density and diversity."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from runtime.model.fill_model import FillModel
from runtime.review.cells import Cells
from runtime.review.similarity import Similarity

_POOL = 400
_USUAL, _IN_TEXT = 0.5, 0.5


def fill_rates(cells: Cells, model: FillModel | None) -> dict[str, float]:
    """For each attribute, about how often the shop fills it where it is asked, by the model's training cells."""
    if model is None:
        return {}
    index, asked = model.index, cells.blank + cells.filled
    counts = {
        name: float(index.counts[index.offsets[at] : index.offsets[at + 1]].sum()) for name, at in index.places.items()
    }
    scale = max(asked.values(), default=0) / max(*counts.values(), 1)
    return {name: min(scale * count / asked[name], 1) for name, count in counts.items() if asked[name]}


def attributes_to_ask(rates: Mapping[str, float], model: FillModel | None) -> list[str]:
    """Where a column is usually filled and seldom copied, a cell with no proposal is a value that the model lacks."""
    if model is None:
        return []
    usual = (name for name, rate in rates.items() if rate >= _USUAL and name not in model.summary.unpredictable)
    return [name for name in usual if model.summary.columns[name].in_text < _IN_TEXT]


def most_instructive(cells: Cells, similarity: Similarity, numbers: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """The best `count` of these cells, the best first."""
    columns = cells.columns[numbers]
    rates = np.array([cells.fill_rates.get(name, 1.0) for name in cells.attributes])
    worth = (1 - columns["confidence"]) * (1 - columns["covered"]) * rates[columns["attribute"]]
    worth *= np.sqrt(similarity.typicality[columns["product"]].clip(1e-6))
    pool = np.argsort(-worth, kind="stable")[: max(_POOL, count)]
    if not len(pool):
        return numbers
    columns, worth = columns[pool], worth[pool].clip(0) + 1e-9
    overlap = similarity.among(columns["product"].tolist()) * (columns["attribute"] == columns["attribute"][:, None])
    chosen = []
    for _ in range(min(count, len(pool))):
        chosen.append(best := int(worth.argmax()))
        worth *= (1 - overlap[best]).clip(1e-3)
        worth[chosen] = -1
    return numbers[pool[chosen]]
