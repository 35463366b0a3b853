"""`fill` after the network: candidates, the column's form, one calibrated score, and the value."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._candidates import Candidate
from runtime._cells import Chooser, merge_options
from runtime._ranker import Ranker
from runtime.model.assets import Assets
from runtime.model.fill_model import FillModel
from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.choices import find_choices
from runtime.pipeline.context import Inferred
from runtime.pipeline.jobs import Job
from runtime.text.document import Document
from runtime.value import Value


class FillInput(NamedTuple):
    """What the earlier stages know of one job."""

    job: Job
    document: Document
    context: Inferred
    attributes: list[str]
    """Those that apply, and that the catalogue has cells of."""
    mean_vector: NDArray[np.float32] | None
    spans: dict[str, list[Candidate]]
    reviewed: dict[str, tuple[str, ...]]
    """The cells that a reviewer set for this very text."""


def with_means(outputs: Iterable[ReaderOutput], means: dict[int, NDArray[np.float32]]) -> Iterator[ReaderOutput]:
    """Pass the outputs on, and note the encoder's mean vector of each window, by the window's `id`."""
    for output in outputs:
        if output.hidden is not None:
            hidden = output.hidden if isinstance(output.hidden, np.ndarray) else output.hidden.numpy()
            shares = np.zeros((len(hidden), 1, hidden.shape[1]), dtype=np.float32)
            for row, window in enumerate(output.windows):
                shares[row, 0, : len(window.ids) + 2] = 1 / (len(window.ids) + 2)
            means.update(zip(map(id, output.windows), (shares @ hidden)[:, 0], strict=True))
        yield output


def embed(projection: NDArray[np.float32], mean_vectors: Sequence[NDArray[np.float32] | None]) -> NDArray[np.float32]:
    """A row of length 1 for each vector, and of zeros for each None."""
    embeddings = np.zeros((len(mean_vectors), projection.shape[1]), dtype=np.float32)
    rows = [row for row, vector in enumerate(mean_vectors) if vector is not None]
    if rows and projection.size:
        # In a stack, each vector is multiplied by itself, so its rounding does not depend on the batch.
        projected = (np.array([mean_vectors[row] for row in rows])[:, None] @ projection[:-1])[:, 0] + projection[-1]
        embeddings[rows] = projected / (np.linalg.norm(projected, axis=1, keepdims=True) + np.float32(1e-9))
    return embeddings


class Filler:
    def __init__(self, model: FillModel, assets: Assets) -> None:
        self._model = model
        self._assets = assets
        self._chooser = Chooser(model, assets.knowledge)
        self._ranker = Ranker(model.ranker)

    def fill(self, products: list[FillInput]) -> list[dict[str, Value | None]]:
        """By the model's names."""
        # Products of one category share most of the index, and of the work on it.
        order = sorted(range(len(products)), key=lambda at: products[at].attributes)
        filled = dict(zip(order, self._fill([products[at] for at in order]), strict=True))
        return [filled[at] for at in range(len(products))]

    def _fill(self, products: list[FillInput]) -> list[dict[str, Value | None]]:
        cells = list(map(self._chooser.open_cells, products))
        choices = find_choices(
            self._model.index,
            cells,
            [it.context.vector for it in products],
            embed(self._model.projection, [it.mean_vector for it in products]),
            [bool(it.job.known) for it in products],
        )
        logits = self._ranker.rank(choices.features, choices.attributes, choices.starts)
        merge_options(choices.cells, choices.starts, choices.ids, logits, self._assets)
        return self._chooser.choose(products, cells, choices.similarities)
