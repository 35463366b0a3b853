"""Which blanks the shop would fill: those that similar products have filled, by a weighted vote of nearest neighbours.

In a catalogue of many kinds of product, most blanks are of attributes that do not apply, and asking for them teaches
nothing.
"""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from runtime.model.fill_model import FillModel
from runtime.review.similarity import Similarity
from runtime.schema import Schema

USUAL = 0.5
"""From this chance on, a blank is put to the reviewer even with no proposal."""
# The training cells count as much as one neighbour with a similarity of 0.055.
_PRIOR_VOTES = 0.003
_ENOUGH_CELLS, _IN_TEXT = 30, 0.5


class Usage:
    def __init__(
        self, model: FillModel | None, schema: Schema, similarity: Similarity, filled: Sequence[Collection[str]]
    ) -> None:
        """`filled` has the attributes that each product has a cell of."""
        self.trained = _training_cells(model) if model else {}
        """How many cells of each attribute the model has learned from."""
        self.askable = _askable(model, self.trained) if model else set()
        """The attributes for which a blank with no proposal may be a value that the model lacks."""
        self._rates = _fill_rates(self.trained, schema)
        examples, self._nearest, self._weights = similarity.nearest([at for at, own in enumerate(filled) if own])
        names = {name for at in examples for name in filled[at]}
        has = {name: np.array([name in filled[at] for at in examples], np.float32) for name in names}
        # A shop that fills only half of its fullest column leaves half of any column blank for no reason.
        fullest = max((own.mean() for own in has.values()), default=1)
        self._has = {name: own / fullest for name, own in has.items()}
        self._totals = self._weights.sum(1)

    def chance(self, product: int, attribute: str, votes_for: float = 0, votes: float = 0) -> float:
        """The votes are those of decisions on similar products."""
        return float(self._chances(product, attribute, votes_for, votes))

    def usual_products(self, attribute: str) -> NDArray[np.intp]:
        return np.flatnonzero(np.broadcast_to(self._chances(slice(None), attribute), len(self._totals)) >= USUAL)

    def _chances(
        self, products: int | slice, attribute: str, votes_for: float = 0, votes: float = 0
    ) -> NDArray[np.float32]:
        # If the table has no cell of the attribute at all, its blanks say nothing.
        if attribute in self._has:
            votes_for += (self._weights[products] * self._has[attribute][self._nearest[products]]).sum(-1)
            votes += self._totals[products]
        chances = (votes_for + _PRIOR_VOTES * self._rates.get(attribute, 1)) / (votes + _PRIOR_VOTES)
        return np.asarray(chances, np.float32).clip(max=1)


def _training_cells(model: FillModel) -> dict[str, float]:
    index = model.index
    return {name: float(index.counts[slice(*index.offsets[at : at + 2])].sum()) for name, at in index.places.items()}


def _askable(model: FillModel, counts: Mapping[str, float]) -> set[str]:
    """Only a column with enough cells is known to be copied from the text, or not to follow from it."""
    return {
        name
        for name, column in model.summary.columns.items()
        if counts[name] < _ENOUGH_CELLS or (column.in_text < _IN_TEXT and name not in model.summary.unpredictable)
    }


def _fill_rates(counts: Mapping[str, float], schema: Schema) -> dict[str, float]:
    """Each attribute's training cells, as a share of the fullest attribute's that has no other categories."""
    members = [set(names) for names in schema.categories.values()]
    homes = {name: frozenset(at for at, own in enumerate(members) if name in own) for name in counts}
    fullest = {homes[name]: counts[name] for name in sorted(counts, key=counts.__getitem__)}
    within = {home: max(count for other, count in fullest.items() if other <= home) for home in fullest}
    return {name: count / max(within[homes[name]], 1) for name, count in counts.items()}
