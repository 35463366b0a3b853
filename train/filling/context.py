"""The classifier of a product's category, and of which of its cells the shop fills."""

from collections import Counter
from collections.abc import Sequence
from random import Random

import numpy as np

from runtime._cells import ANY_CELL
from runtime._sparse import Sparse
from runtime._text_features import KIND_MASK, Kind
from runtime.pipeline.confidence import sigmoids
from runtime.schema import Schema
from runtime.values.features import Vector, Vocabulary
from train.filling.classifier import fit_classifier, stack, to_sparse
from train.filling.index import Row
from train.filling.logistic import fit_logistic
from train.recipe import FillRecipe

_MAX_ATTRIBUTES = 300
_MIN_OF_EACH = 10


def fit_context(
    rows: Sequence[Row], vectors: Sequence[Vector], vocabulary: Vocabulary, schema: Schema, recipe: FillRecipe
) -> tuple[Sparse, list[str], dict[str, tuple[float, float, float]]]:
    """`FillModel.context`, with the `categories` and `usually_filled` of its summary."""
    kinds, categories = vocabulary.hashes & KIND_MASK, {name: at for at, name in enumerate(schema.categories)}
    never, height = np.zeros(len(kinds), dtype=bool), len(kinds)
    examples = [(it, categories[row.category]) for row, it in zip(rows, vectors, strict=True) if row.category]
    parts = [fit_classifier(examples, range(len(categories)), kinds < Kind.CATEGORY, never, recipe)]
    sample = Random(0).sample(range(len(rows)), min(len(rows), recipe.max_context_rows))
    members = {category: set(schema.attributes_of(category)) for category in (None, *categories)}
    usable = np.isin(kinds, [Kind.WORD, Kind.TITLE_WORD, Kind.CATEGORY])
    usually_filled: dict[str, tuple[float, float, float]] = {}
    labelled = [at for at in sample if rows[at].labels]
    counts = Counter(name for at in labelled for name in rows[at].labels)
    for name in (ANY_CELL, *(name for name, _ in counts.most_common(_MAX_ATTRIBUTES))):
        if name == ANY_CELL:
            examples = [(vectors[at], int(bool(rows[at].labels))) for at in sample]
        else:
            asked = (at for at in labelled if name in members[rows[at].category])
            examples = [(vectors[at], int(name in rows[at].labels)) for at in asked]
        filled = np.array([label for _, label in examples])
        if min(filled.sum(), len(filled) - filled.sum()) < _MIN_OF_EACH:
            continue
        margins = np.zeros(len(examples))
        for fold in range(3):
            rest = [example for at, example in enumerate(examples) if at % 3 != fold]
            fitted, held = (
                fit_classifier(rest, range(2), usable, never, recipe),
                stack([it for it, _ in examples[fold::3]]),
            )
            weights = np.bincount(fitted.rows, fitted.weights * (2 * fitted.columns - 1), height)
            margins[fold::3] = np.bincount(held.rows, held.weights * weights[held.columns], len(margins[fold::3]))
        slope, offset = fit_logistic(np.column_stack([margins, np.ones(len(margins))]), filled, [0, 0], [2, 0.01])
        # Where the blanks are at random, the text does not tell which cells are filled.
        if slope > recipe.min_fill_slope:
            first = len(categories) + 2 * len(usually_filled)
            parts.append(fit_classifier(examples, range(first, first + 2), usable, never, recipe))
            usual = np.median(sigmoids(slope * margins[filled == 1] + offset))
            usually_filled[name] = (float(slope), float(offset), float(usual))
    return to_sparse(parts, height, len(categories) + 2 * len(usually_filled)), list(categories), usually_filled
