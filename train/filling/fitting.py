"""Fitting a `FillModel` by stacking.

The index is built several times, each time without some products, and proposes their candidates. The ranker learns
from those. The span reader has seen all products but the dev rows, so only they teach how far to trust it.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime.model.fill_model import Column, FillModel, Summary, ValueIndex
from runtime.model.trained_texts import text_hash
from runtime.pipeline.choices import Choices, find_choices
from runtime.pipeline.combination import combination_features, merge_options
from runtime.pipeline.confidence import rank, sigmoid
from runtime.pipeline.engine import Engine
from runtime.pipeline.filling import embed, ranked_options
from runtime.pipeline.jobs import CELL_CONFIDENCE, FILL, Job
from runtime.text.document import read_document
from runtime.values.features import hash_product
from train.checkpoint import Catalogue, LabelledRow
from train.filling.columns import column_features, describe_columns
from train.filling.context import fit_context
from train.filling.embeddings import fit_projection, mean_vectors
from train.filling.index import Row, build_index, key_of
from train.filling.logistic import fit_logistic
from train.filling.ranker import Candidates, fit_ranker
from train.recipe import FillRecipe

_RANKER_FOLDS = 3


class HeldOutRow(NamedTuple):
    """A product's candidates, from an index that did not have it."""

    number: int
    with_cells: bool
    choices: Choices
    source: ValueIndex
    right: list[bool]


def fit_fill_model(engine: Engine, catalogue: Catalogue, has_reader: bool, recipe: FillRecipe) -> FillModel | None:
    """`engine` has the knowledge of the training rows alone, and a calibrated decoding."""
    own = [at for at, row in enumerate(catalogue.rows) if not (row.is_dev and catalogue.dev_was_given)]
    rows, projection = _prepare_rows(engine, catalogue.rows, recipe)
    columns = describe_columns([rows[at] for at in own], catalogue.listed, engine.assets, has_reader)
    if not columns:
        return None
    names = [value for column in columns.values() for value in column.values if any(map(str.isalpha, value))]
    names = list(dict.fromkeys(names))[: recipe.max_embedded]
    name_vectors = dict(zip(names, mean_vectors(engine, names), strict=True))

    def build(numbers: Sequence[int]) -> tuple[ValueIndex, Any]:
        return build_index(
            [rows[at] for at in numbers], columns, lambda it: embed(projection, name_vectors.get(it)), recipe
        )

    held_out = _cross_validate(rows, own, [at for at, row in enumerate(catalogue.rows) if row.is_dev], build, recipe)
    counts = Counter(name for at in own for name, label in rows[at].labels.items() if label.has_value)
    ranker, logits = _fit_calibrated_ranker(
        held_out, column_features(list(columns.values()), [counts[name] for name in columns]), recipe
    )
    dev = [
        (it, own_logits)
        for it, own_logits in zip(held_out, logits, strict=True)
        if catalogue.rows[it.number].is_dev and not it.with_cells
    ]
    combination = _fit_combination(engine, dev, catalogue.rows, recipe)
    index, vectors = build(own)
    context, categories, usually_filled = fit_context(
        [rows[at] for at in own], vectors, index.vocabulary, engine.assets.schema, recipe
    )
    (accuracy, unpredictable), (_, even_with_cells) = (
        _judge((it for it in zip(held_out, logits, strict=True) if it[0].with_cells == kind), rows, columns, recipe)
        for kind in (False, True)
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
        min_similarity=_low_similarities(held_out),
        corrections=_corrections(rows[at] for at in own),
    )
    return FillModel(summary, index, context, projection, ranker)


def _low_similarities(held_out: Iterable[HeldOutRow]) -> dict[str, float]:
    similarities = defaultdict(list)
    for row in held_out:
        for name, similarity in zip(row.choices.attributes, row.choices.similarities(), strict=True):
            similarities[name].append(similarity)
    return {name: round(float(np.quantile(own, 0.1)), 3) for name, own in similarities.items()}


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
    means = dict(zip(numbers, mean_vectors(engine, (labelled[at].text for at in numbers)), strict=True))
    projection, rows = fit_projection([mean for mean in means.values() if mean is not None], recipe), []
    for at, row in enumerate(labelled):
        document = read_document(row.text, engine.assets.profile.fields)
        embedding = embed(projection, means[at]) if at in means else None
        rows.append(
            Row(document, row.category, row.labels, hash_product(document, row.category, row.labels), embedding)
        )
    return rows, projection


def _cross_validate(
    rows: Sequence[Row],
    own: list[int],
    dev: list[int],
    build: Callable[[Sequence[int]], tuple[ValueIndex, Any]],
    recipe: FillRecipe,
) -> list[HeldOutRow]:
    random, is_dev = Random(0), set(dev)
    others = [at for at in own if at not in is_dev and rows[at].embedding is not None]
    chosen = [*dev, *random.sample(others, len(others))][: recipe.max_held_out]
    labelled = sum(bool(rows[at].labels) for at in own)
    folds = max(min(math.ceil(recipe.folds * len(chosen) / labelled), recipe.folds), 1)
    # A text that stands under several categories is held out with all of them.
    texts = {text: at for at, text in enumerate(dict.fromkeys(rows[at].document.text for at in chosen))}
    held_out = []
    for fold in range(folds):
        numbers = [at for at in chosen if texts[rows[at].document.text] % folds == fold]
        if not numbers or not (rest := sorted(set(own) - set(numbers))):
            continue
        index, _ = build(rest)
        for number in numbers:
            for with_cells in (False, True)[: 1 + (random.random() < recipe.with_cells_rate)]:
                held_out.append(_propose(index, number, rows[number], with_cells))
    return held_out


def _propose(index: ValueIndex, number: int, row: Row, with_cells: bool) -> HeldOutRow:
    """No attribute's classifier has weights for its own cell, so all of the row's cells can be given at once."""
    attributes = [name for name in row.labels if name in index.columns]
    vector = index.vocabulary.vector(row.hashes if with_cells else hash_product(row.document, row.category, {}))
    assert row.embedding is not None
    choices = find_choices(index, row.document, attributes, vector, row.embedding, with_cells)
    gold, right = [set(map(key_of, row.labels[name].values)) for name in attributes], []
    mentioned = [iter(own) for own in choices.mentioned]
    for place, value_id in choices.candidates.tolist():
        name, mention = attributes[place], next(mentioned[place], None)
        value = mention.value if mention else index.columns[name].values[value_id - index.offsets[index.places[name]]]
        right.append(key_of(value) in gold[place])
    return HeldOutRow(number, with_cells, choices, index, right)


def _fit_calibrated_ranker(
    held_out: Sequence[HeldOutRow], columns: NDArray[np.float32], recipe: FillRecipe
) -> tuple[list[NDArray[np.float64]], list[NDArray[np.float64]]]:
    """The ranker, and each row's logits by a ranker that did not learn from it, both after Platt scaling."""
    sizes = [len(it.right) for it in held_out]
    firsts = np.cumsum([0, *(len(it.choices.attributes) for it in held_out)])
    cells = np.concatenate([it.choices.candidates[:, 0] + first for it, first in zip(held_out, firsts, strict=False)])
    places = np.array([it.source.places[name] for it in held_out for name in it.choices.attributes], dtype=np.int64)
    features = np.concatenate([it.choices.features for it in held_out])
    data = Candidates(
        features, places[cells], cells, np.array([each for it in held_out for each in it.right], dtype=bool)
    )
    folds, logits = np.repeat([it.number % _RANKER_FOLDS for it in held_out], sizes), np.zeros(len(cells))
    for fold in np.unique(folds):
        weights = fit_ranker(data.keep(folds != fold), columns, recipe)
        logits[folds == fold] = rank(weights, *data.keep(folds == fold)[:3])
    slope, offset = fit_logistic(np.column_stack([logits, np.ones(len(logits))]), data.right, [1, 0], 1)
    *ranker, last, direct = fit_ranker(data, columns, recipe)
    direct = slope * direct + offset * (np.arange(len(direct)) == len(direct) - 1)
    return [*ranker, slope * last, direct], np.split(slope * logits + offset, np.cumsum(sizes)[:-1])


def _fit_combination(
    engine: Engine,
    dev: Sequence[tuple[HeldOutRow, NDArray[np.float64]]],
    labelled: Sequence[LabelledRow],
    recipe: FillRecipe,
) -> list[float]:
    features, right, assets = [], [], engine.assets
    for (number, _, choices, index, _), logits in dev:
        job = Job(labelled[number].text, {name: name for name in choices.attributes})
        (product,), _ = engine.fill_task.products(engine, engine.read([job], FILL), engine.decoding)
        offsets = [index.offsets[index.places[name]] for name in choices.attributes]
        ranked = ranked_options(choices, logits.tolist(), index.columns, offsets, assets.profile.negatable)
        for name, candidates in zip(choices.attributes, ranked, strict=True):
            column, gold = index.columns[name], set(map(key_of, labelled[number].labels[name].values))
            options = merge_options(
                candidates, product.reads.get(name, ()), name, column, product.document, assets.knowledge
            )
            features += combination_features(options, column)
            right += [key_of(option.value) in gold for option in options]
    weights: list[float] = fit_logistic(features, right, recipe.combination_prior, recipe.combination_strength).tolist()
    return weights


def _judge(
    held_out: Iterable[tuple[HeldOutRow, NDArray[np.float64]]],
    rows: Sequence[Row],
    columns: dict[str, Column],
    recipe: FillRecipe,
) -> tuple[float, dict[str, float]]:
    """The share of the cells that the ranker gets right, and that of each attribute that it is seldom sure of."""
    asked, sure, right = Counter[str](), Counter[str](), Counter[str]()
    for (number, _, choices, _, rights), logits in held_out:
        best: dict[int, tuple[float, bool]] = {}
        for place, logit, is_right in zip(choices.candidates[:, 0].tolist(), logits.tolist(), rights, strict=True):
            best[place] = max(best.get(place, (-math.inf, False)), (logit, is_right))
        for place, name in enumerate(choices.attributes):
            if rows[number].labels[name].has_value:
                logit, is_right = best.get(place, (-math.inf, False))
                asked[name] += 1
                right[name] += is_right
                sure[name] += sigmoid(logit) >= CELL_CONFIDENCE
    unpredictable = {
        name: round(right[name] / count, 2)
        for name, count in asked.items()
        if sure[name] < recipe.min_sure_share * count and columns[name].in_text < recipe.min_in_text
    }
    return right.total() / max(asked.total(), 1), unpredictable
