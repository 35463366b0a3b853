"""The encoder's mean vectors as short embeddings, by partly whitened PCA."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from runtime.pipeline.engine import Engine
from runtime.pipeline.filling import FillInput
from runtime.pipeline.jobs import FILL, Job
from runtime.text.document import Text
from train.recipe import FillRecipe

_BATCH = 64


def read_products(engine: Engine, jobs: Iterable[Job]) -> Iterator[FillInput]:
    rest = iter(jobs)
    while batch := list(islice(rest, _BATCH)):
        yield from engine.fill_task.products(engine, engine.read(batch, FILL), engine.decoding)


def mean_vectors(engine: Engine, texts: Iterable[Text]) -> Iterator[NDArray[np.float32] | None]:
    """None for an empty text, and for a reader that never reads a text alone."""
    if engine.assets.config.reader != "once":
        return (None for _ in texts)
    name = engine.assets.schema.attributes[0]
    return (it.mean_vector for it in read_products(engine, (Job(text, {name: name}) for text in texts)))


def fit_projection(vectors: list[NDArray[np.float32]], recipe: FillRecipe) -> NDArray[np.float32]:
    if len(vectors) < 2:
        return np.zeros((0, 0), dtype=np.float32)
    matrix = np.array(vectors, dtype=np.float64)
    variances, axes = np.linalg.eigh(np.cov(matrix.T))
    size = min(recipe.embedding_size, len(variances) // 8 * 8)
    variances, axes = variances[::-1][:size], axes[:, ::-1][:, :size]
    scaled = axes / (variances.clip(min=0) + 0.1 * variances.mean() + 1e-12) ** recipe.whitening
    return np.vstack([scaled, -matrix.mean(0) @ scaled]).astype(np.float32)
