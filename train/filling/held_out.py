"""Cross-validation: the candidates of products, each from an index that did not have it."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._cells import Cell, find_mentions
from runtime.model.fill_model import ValueIndex
from runtime.pipeline.choices import Choices, find_choices
from runtime.values.features import hash_product
from train.filling.index import Row, key_of
from train.recipe import FillRecipe


class HeldOut(NamedTuple):
    choices: Choices
    numbers: NDArray[np.int64]
    """Each cell's row."""
    with_cells: NDArray[np.bool_]
    """For each cell, whether the row's other cells were given."""
    right: NDArray[np.bool_]
    """For each candidate."""


def cross_validate(
    rows: Sequence[Row],
    own: list[int],
    dev: list[int],
    build: Callable[[Sequence[int]], ValueIndex],
    recipe: FillRecipe,
) -> HeldOut:
    """`build` makes an index of some of the `own` rows. The `dev` rows are held out first."""
    random, is_dev = Random(0), set(dev)
    others = [at for at in own if at not in is_dev and rows[at].embedding is not None]
    chosen = [*dev, *random.sample(others, len(others))][: recipe.max_held_out]
    labelled = sum(bool(rows[at].labels) for at in own)
    folds = max(min(math.ceil(recipe.folds * len(chosen) / labelled), recipe.folds), 1)
    # A text that stands under several categories is held out with all of them.
    texts = {text: at for at, text in enumerate(dict.fromkeys(rows[at].document.text for at in chosen))}
    parts = []
    for fold in range(folds):
        numbers = [at for at in chosen if texts[rows[at].document.text] % folds == fold]
        if numbers and (rest := sorted(set(own) - set(numbers))):
            asked = [
                (number, with_cells)
                for number in numbers
                for with_cells in (False, True)[: 1 + (random.random() < recipe.with_cells_rate)]
            ]
            parts.append(_propose(build(rest), rows, asked))
    return _joined(parts)


def _propose(index: ValueIndex, rows: Sequence[Row], asked: Sequence[tuple[int, bool]]) -> HeldOut:
    """No attribute's classifier has weights for its own cell, so all of a row's cells can be given at once."""
    products, vectors, columns = [], [], index.indexed_columns
    for number, with_cells in asked:
        row = rows[number]
        products.append([Cell(columns[name], row.document) for name in row.labels if name in columns])
        find_mentions(products[-1], row.document, index.matcher)
        vectors.append(
            index.vocabulary.vector(row.hashes if with_cells else hash_product(row.document, row.category, {}))
        )
    embeddings = np.array([rows[number].embedding for number, _ in asked], dtype=np.float32)
    choices = find_choices(index, products, vectors, embeddings, [with_cells for _, with_cells in asked])
    numbers, kinds = np.repeat(asked, list(map(len, products)), axis=0).T
    right = []
    for cell, number, (first, end) in zip(choices.cells, numbers, pairwise(choices.starts), strict=True):
        right += are_right(cell.candidate_values(choices.ids[first:end]), rows[number], cell.column.name)
    return HeldOut(choices, numbers, kinds.astype(bool), np.array(right, dtype=bool))


def are_right(values: Sequence[str], row: Row, attribute: str) -> list[bool]:
    gold = set(map(key_of, row.labels[attribute].values))
    return [key_of(value) in gold for value in values]


def _joined(parts: Sequence[HeldOut]) -> HeldOut:
    choices, *rest = zip(*parts, strict=True)
    cells, attributes, similarities, starts, ids, features = zip(*choices, strict=True)
    joined = Choices(
        [cell for own in cells for cell in own],
        np.concatenate(attributes),
        np.concatenate(similarities),
        np.concatenate([[0], *map(np.diff, starts)]).cumsum(dtype=np.int32),
        np.concatenate(ids),
        np.concatenate(features),
    )
    return HeldOut(joined, *map(np.concatenate, rest))
