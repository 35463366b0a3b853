"""The encoder's mean vectors as short embeddings, by partly whitened PCA."""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import FILL, Job
from runtime.text.document import Text
from train.recipe import FillRecipe

_BATCH = 64


def mean_vectors(engine: Engine, texts: Iterable[Text]) -> Iterator[NDArray[np.float32] | None]:
    """None for an empty text, and for a reader that never reads a text alone."""
    rest, name = iter(texts), engine.assets.schema.attributes[0]
    while jobs := [Job(text, {name: name}) for text in islice(rest, _BATCH)]:
        if engine.assets.config.reader != "once":
            yield from (None for _ in jobs)
        else:
            products, _ = engine.fill_task.products(engine, engine.read(jobs, FILL), engine.decoding)
            yield from (it.mean_vector for it in products)


def fit_projection(vectors: list[NDArray[np.float32]], recipe: FillRecipe) -> NDArray[np.float32]:
    if len(vectors) < 2:
        return np.zeros((0, 0), dtype=np.float32)
    matrix = np.array(vectors, dtype=np.float64)
    variances, axes = np.linalg.eigh(np.cov(matrix.T))
    size = min(recipe.embedding_size, len(variances) // 8 * 8)
    variances, axes = variances[::-1][:size], axes[:, ::-1][:, :size]
    scaled = axes / (variances.clip(min=0) + 0.1 * variances.mean() + 1e-12) ** recipe.whitening
    return np.vstack([scaled, -matrix.mean(0) @ scaled]).astype(np.float32)
