"""Fitting a `FillModel` by stacking.

The index is built several times, each time without some products, and proposes their candidates. The ranker learns
from those. The span reader has seen all products but the dev rows, so only they teach how far to trust it.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime._cells import merge_options
from runtime._ranker import Ranker
from runtime.model.fill_model import Column, FillModel, Summary, ValueIndex
from runtime.model.trained_texts import text_hash
from runtime.pipeline.confidence import sigmoids
from runtime.pipeline.engine import Engine
from runtime.pipeline.filling import embed
from runtime.pipeline.jobs import CELL_CONFIDENCE, Job
from runtime.text.document import read_document
from runtime.values.features import hash_product
from train.checkpoint import Catalogue, LabelledRow
from train.filling.columns import column_features, describe_columns
from train.filling.context import fit_context
from train.filling.embeddings import fit_projection, mean_vectors, read_products
from train.filling.held_out import HeldOut, are_right, cross_validate
from train.filling.index import Row, build_index
from train.filling.logistic import fit_logistic
from train.filling.ranker import fit_ranker
from train.recipe import FillRecipe

_RANKER_FOLDS = 3


def fit_fill_model(engine: Engine, catalogue: Catalogue, has_reader: bool, recipe: FillRecipe) -> FillModel | None:
    """`engine` has the knowledge of the training rows alone, and a calibrated decoding."""
    own = [at for at, row in enumerate(catalogue.rows) if not (row.is_dev and catalogue.dev_was_given)]
    rows, projection = _prepare_rows(engine, catalogue.rows, recipe)
    columns = describe_columns([rows[at] for at in own], catalogue.listed, engine.assets, has_reader)
    if not columns:
        return None
    names = [value for column in columns.values() for value in column.values if any(map(str.isalpha, value))]
    names = list(dict.fromkeys(names))[: recipe.max_embedded]
    embedded = dict(zip(names, embed(projection, list(mean_vectors(engine, names))), strict=True))

    def build(numbers: Sequence[int]) -> tuple[ValueIndex, Any]:
        return build_index([rows[at] for at in numbers], columns, embedded, projection.shape[1], recipe)

    dev = [at for at, row in enumerate(catalogue.rows) if row.is_dev]
    held_out = cross_validate(rows, own, dev, lambda numbers: build(numbers)[0], recipe)
    counts = Counter(name for at in own for name, label in rows[at].labels.items() if label.has_value)
    ranker, logits = _fit_calibrated_ranker(
        held_out, column_features(list(columns.values()), [counts[name] for name in columns]), recipe
    )
    combination = _fit_combination(engine, held_out, logits, rows, catalogue.rows, recipe)
    index, vectors = build(own)
    context, categories, usually_filled = fit_context(
        [rows[at] for at in own], vectors, index.vocabulary, engine.assets.schema, recipe
    )
    (accuracy, unpredictable), (_, even_with_cells) = (
        _judge(held_out, logits, held_out.with_cells == kind, rows, columns, recipe) for kind in (False, True)
    )
    summary = Summary(
        columns=index.columns,
        categories=categories,
        usually_filled=usually_filled,
        combination=combination,
        # With calibrated chances, F1 is best at a threshold of half its own value.
        threshold=float(np.clip(accuracy / 2, *recipe.threshold_limits)),
        unpredictable=unpredictable,
        follows_cells=frozenset(unpredictable.keys() - even_with_cells.keys()),
        min_similarity=_low_similarities(held_out, columns),
        corrections=_corrections(rows[at] for at in own),
    )
    return FillModel(summary, index, context, projection, ranker)


def _low_similarities(held_out: HeldOut, names: Iterable[str]) -> dict[str, float]:
    by_name = {name: held_out.choices.similarities[held_out.choices.attributes == at] for at, name in enumerate(names)}
    return {name: round(float(np.quantile(own, 0.1)), 3) for name, own in by_name.items() if len(own)}


def _corrections(rows: Iterable[Row]) -> dict[str, dict[str, tuple[str, ...]]]:
    reviewed = ((row, {name: it.values for name, it in row.labels.items() if it.author == "reviewer"}) for row in rows)
    return {text_hash(row.document).hex(): cells for row, cells in reviewed if cells}


def _prepare_rows(
    engine: Engine, labelled: Sequence[LabelledRow], recipe: FillRecipe
) -> tuple[list[Row], NDArray[np.float32]]:
    """The rows, and the projection of their embeddings."""
    numbers = Random(0).sample(range(len(labelled)), len(labelled))
    numbers = sorted((at for at in numbers if labelled[at].labels), key=lambda at: not labelled[at].is_dev)[
        : recipe.max_embedded
    ]
    means = list(mean_vectors(engine, (labelled[at].text for at in numbers)))
    projection, rows = fit_projection([mean for mean in means if mean is not None], recipe), []
    embeddings = dict(zip(numbers, embed(projection, means), strict=True))
    for at, row in enumerate(labelled):
        document = read_document(row.text, engine.assets.profile.fields)
        hashes = hash_product(document, row.category, row.labels)
        rows.append(Row(document, row.category, row.labels, hashes, embeddings.get(at)))
    return rows, projection


def _fit_calibrated_ranker(
    held_out: HeldOut, columns: NDArray[np.float32], recipe: FillRecipe
) -> tuple[list[NDArray[np.float64]], NDArray[np.float32]]:
    """The ranker, and each candidate's logit by a ranker that did not learn from its row, both after Platt scaling."""
    choices, folds, logits = held_out.choices, held_out.numbers % _RANKER_FOLDS, np.zeros(len(held_out.right))
    for fold in np.unique(folds):
        ranker = Ranker(fit_ranker(choices, held_out.right, folds != fold, columns, recipe))
        is_own = np.repeat(folds == fold, np.diff(choices.starts))
        logits[is_own] = ranker.rank(choices.features, choices.attributes, choices.starts)[is_own]
    slope, offset = fit_logistic(np.column_stack([logits, np.ones(len(logits))]), held_out.right, [1, 0], 1)
    *weights, last, direct = fit_ranker(choices, held_out.right, np.ones(len(folds), dtype=bool), columns, recipe)
    direct = slope * direct + offset * (np.arange(len(direct)) == len(direct) - 1)
    return [*weights, slope * last, direct], (slope * logits + offset).astype(np.float32)


def _fit_combination(
    engine: Engine,
    held_out: HeldOut,
    logits: NDArray[np.float32],
    rows: Sequence[Row],
    labelled: Sequence[LabelledRow],
    recipe: FillRecipe,
) -> list[float]:
    choices, dev = held_out.choices, defaultdict(list)
    for cell, number, with_cells in zip(choices.cells, held_out.numbers.tolist(), held_out.with_cells, strict=True):
        if labelled[number].is_dev and not with_cells:
            dev[number].append(cell)
    jobs = (Job(labelled[at].text, {it.column.name: it.column.name for it in cells}) for at, cells in dev.items())
    for product, cells in zip(read_products(engine, jobs), dev.values(), strict=True):
        for cell in cells:
            cell.take_spans(product.spans.get(cell.column.name, []))
    merge_options(choices.cells, choices.starts, choices.ids, logits, engine.assets)
    features, right = [], []
    for number, cells in dev.items():
        for cell in cells:
            options = cell.option_features()
            features += [row for _, row in options]
            right += are_right([value for value, _ in options], rows[number], cell.column.name)
    weights: list[float] = fit_logistic(features, right, recipe.combination_prior, recipe.combination_strength).tolist()
    return weights


def _judge(
    held_out: HeldOut,
    logits: NDArray[np.float32],
    chosen: NDArray[np.bool_],
    rows: Sequence[Row],
    columns: dict[str, Column],
    recipe: FillRecipe,
) -> tuple[float, dict[str, float]]:
    """The share of the `chosen` cells that the ranker gets right, in all and for each attribute it is unsure of."""
    asked, sure, right = Counter[str](), Counter[str](), Counter[str]()
    candidates = list(zip(sigmoids(logits.astype(np.float64)).tolist(), held_out.right.tolist(), strict=True))
    starts = held_out.choices.starts.tolist()
    for at in np.flatnonzero(chosen).tolist():
        name = held_out.choices.cells[at].column.name
        if rows[held_out.numbers[at]].labels[name].has_value:
            chance, is_right = max(candidates[starts[at] : starts[at + 1]], default=(0, False))
            asked[name] += 1
            right[name] += is_right
            sure[name] += chance >= CELL_CONFIDENCE
    unpredictable = {
        name: round(right[name] / count, 2)
        for name, count in asked.items()
        if sure[name] < recipe.min_sure_share * count and columns[name].in_text < recipe.min_in_text
    }
    return right.total() / max(asked.total(), 1), unpredictable
