"""The order in which decisions teach the model most: active learning by uncertainty, density and diversity."""

import numpy as np
from numpy.typing import NDArray

from runtime.review.cells import Cells
from runtime.review.similarity import Similarity

_POOL = 400


def most_instructive(cells: Cells, similarity: Similarity, numbers: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    """The best `count` of these cells, the best first."""
    columns = cells.columns[numbers]
    worth = (1 - columns["confidence"]) * np.sqrt(similarity.typicality[columns["product"]]) * (1 - columns["covered"])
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
