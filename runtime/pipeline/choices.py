"""The cells' candidate values: known values and quantities in the text, and what the catalogue implies."""

from collections.abc import Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._cells import EVIDENCE_COUNT, Cell, list_mentions, write_evidence
from runtime._sparse import SIGNAL_COUNT
from runtime.model.fill_model import ValueIndex
from runtime.values.features import Vector


class Choices(NamedTuple):
    """The candidates of many cells."""

    cells: list[Cell]
    attributes: NDArray[np.int32]
    """Each cell's place in the index."""
    similarities: NDArray[np.float32]
    """For each cell, how like the text the nearest product is that has it filled."""
    starts: NDArray[np.int32]
    """Where each cell's candidates begin, and the last one's end. A cell's mentions come first."""
    ids: NDArray[np.int32]
    """Each candidate's place in its column, or -1 for a new value."""
    features: NDArray[np.float32]


def find_choices(
    index: ValueIndex,
    products: list[list[Cell]],
    vectors: Sequence[Vector],
    embeddings: NDArray[np.float32],
    have_cells: list[bool],
) -> Choices:
    """Each argument has an entry for each product. The cells have their mentions already."""
    cells = list(chain.from_iterable(products))
    firsts = np.array([0, *accumulate(map(len, products))], dtype=np.int64)
    attributes, found_starts, found = list_mentions(cells)
    starts, ids, features, similarities = index.scorer.describe(
        index.vocabulary.stack(vectors),
        embeddings,
        firsts,
        attributes,
        found_starts,
        found,
        SIGNAL_COUNT + EVIDENCE_COUNT,
    )
    write_evidence(features[:, SIGNAL_COUNT:], starts, products, have_cells)
    return Choices(cells, attributes, similarities, starts, ids, features)
