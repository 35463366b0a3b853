"""Building the index of known values from labelled products."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from random import Random

import msgspec
import numpy as np
from numpy.typing import NDArray

from runtime._text_features import KIND_MASK, Kind, hash_text
from runtime.model.fill_model import Column, ValueIndex
from runtime.text.document import Document, read_document, value_key
from runtime.values.features import Vector, Vocabulary, cell_hash
from runtime.values.labels import Label
from train.filling.classifier import Entries, fit_classifier, fit_ridge, fit_rules, stack, to_sparse
from train.recipe import FillRecipe

key_of = lru_cache(200_000)(value_key)


@dataclass(frozen=True, slots=True)
class Row:
    document: Document
    category: str | None
    labels: dict[str, Label]
    hashes: NDArray[np.uint32]
    """With the category and all cells."""
    embedding: NDArray[np.float32] | None
    """Of a large catalogue, only a sample has one."""


def known_values(rows: Sequence[Row]) -> dict[str, dict[str, int]]:
    """Each attribute's values with their counts, each in its commonest spelling."""
    spellings: defaultdict[str, defaultdict[str, Counter[str]]] = defaultdict(lambda: defaultdict(Counter))
    for row in rows:
        for name, label in row.labels.items():
            for value in label.values:
                spellings[name][key_of(value)][value] += 1
    return {
        name: {counts.most_common(1)[0][0]: counts.total() for key, counts in own.items() if key}
        for name, own in spellings.items()
    }


def build_index(
    rows: Sequence[Row],
    columns: Mapping[str, Column],
    embedded_names: Mapping[str, NDArray[np.float32]],
    embedding_size: int,
    recipe: FillRecipe,
) -> tuple[ValueIndex, list[Vector]]:
    """The index of the values that these rows have, and the rows' vectors."""
    known = known_values(rows)
    columns = {name: with_values(column, list(known.get(name, ()))) for name, column in columns.items()}
    values = [value for column in columns.values() for value in column.values]
    counts = np.array([count for name in columns for count in known.get(name, {}).values()], dtype=np.float32)
    name_hashes = [_hash_name(value) for value in values]
    vocabulary = _build_vocabulary([row.hashes for row in rows], name_hashes, recipe)
    vectors, kinds = [vocabulary.vector(row.hashes) for row in rows], vocabulary.hashes & KIND_MASK
    size, offset, linear, rules, starts = len(kinds), 0, [], [], {}
    cells: list[list[int]] = [[] for _ in rows]
    holders: defaultdict[str, list[tuple[int, int]]] = defaultdict(list)
    for number, row in enumerate(rows):
        for name, label in row.labels.items():
            holders[name] += (
                [(number, columns[name].ids[key]) for key in map(key_of, label.values) if key]
                if name in columns
                else []
            )
    for name, column in columns.items():
        own = [cell_hash(name, value) for number, _ in holders[name] for value in rows[number].labels[name].values]
        usable, classes = ~np.isin(vocabulary.hashes, own), range(offset, offset + len(column.values))
        examples = [(vectors[number], at) for number, at in holders[name]]
        linear.append(fit_classifier(examples, classes, usable, kinds == Kind.CELL, recipe))
        rules.append(fit_rules(examples, classes, usable & (kinds != Kind.CHARACTERS), recipe))
        for number, at in holders[name]:
            cells[number].append(offset + at)
        starts[name], offset = offset, classes.stop
    labelled = [number for number, own in enumerate(cells) if own]
    sample = Random(0).sample(labelled, min(len(labelled), recipe.max_neighbours))
    products = stack([vectors[number] for number in sample])
    usable = (kinds < Kind.CATEGORY) & (np.bincount(products.columns, minlength=size) <= recipe.rows_per_feature)
    by_row = _transposed(products.keep(usable[products.columns]))
    first = {number: at for at, number in enumerate(sample[: recipe.max_ridge_rows])}
    among_first = to_sparse([by_row.keep(by_row.columns < len(first))], size, len(first))
    kernel = among_first.combine(vocabulary.stack([vectors[number] for number in first]))
    ridge = [
        fit_ridge(kernel, [(first[number], start + at) for number, at in holders[name] if number in first], recipe)
        for name, start in starts.items()
    ]
    listed = stack([Vector(np.array(cells[at], np.int32), np.ones(len(cells[at]), np.float32)) for at in sample])
    names = stack([vocabulary.vector(hashes) for hashes in name_hashes])
    names = _transposed(names._replace(weights=names.weights**2)).strongest(recipe.classes_per_feature)
    index = ValueIndex(
        columns,
        vocabulary,
        to_sparse(linear, size, len(values)),
        to_sparse(rules, size, len(values)),
        to_sparse([names], size, len(values)),
        to_sparse([by_row], size, len(sample)),
        to_sparse([listed], len(sample), len(values)),
        to_sparse(ridge, len(sample), len(values)),
        counts,
        np.zeros(len(values), dtype=np.float32),
        _value_vectors(rows, cells, values, embedded_names, embedding_size),
    )
    _count_mentions(index, [(rows[number], cells[number]) for number in sample])
    return index, vectors


def with_values(column: Column, values: list[str]) -> Column:
    return msgspec.structs.replace(column, values=values)


def _transposed(entries: Entries) -> Entries:
    return Entries(entries.columns, entries.rows, entries.weights)


@lru_cache(200_000)
def _hash_name(value: str) -> NDArray[np.uint32]:
    document = read_document(value)
    hashes = hash_text(document.text, document.boundaries, len(document.text), [])
    return hashes[np.isin(hashes & KIND_MASK, [Kind.WORD, Kind.CHARACTERS])]


def _build_vocabulary(
    texts: Sequence[NDArray[np.uint32]], names: Sequence[NDArray[np.uint32]], recipe: FillRecipe
) -> Vocabulary:
    """The commonest features, each weighted by its kind and its inverse document frequency."""
    hashes, counts = np.unique(np.concatenate([np.unique(own) for own in (*texts, *names)]), return_counts=True)
    kept = np.sort(np.argsort(-counts, kind="stable")[: recipe.max_features])
    hashes, idf = hashes[kept], 1 + np.log((1 + len(texts) + len(names)) / (1 + counts[kept]))
    kinds = hashes & KIND_MASK
    weights = np.array(recipe.feature_weights)[kinds] * np.where(kinds < Kind.CATEGORY, idf, 1)
    return Vocabulary(hashes, weights.astype(np.float32), float(recipe.feature_weights[Kind.WORD] * idf.max()))


def _value_vectors(
    rows: Sequence[Row],
    cells: Sequence[list[int]],
    values: Sequence[str],
    embedded_names: Mapping[str, NDArray[np.float32]],
    size: int,
) -> NDArray[np.float32]:
    vectors = np.zeros((len(values), 2, size), dtype=np.float32)
    for row, own in zip(rows, cells, strict=True):
        if row.embedding is not None:
            vectors[own, 0] += row.embedding
    for at, value in enumerate(values):
        vectors[at, 1] = embedded_names.get(value, 0)
    vectors /= np.linalg.norm(vectors, axis=2, keepdims=True) + 1e-9
    return vectors


def _count_mentions(index: ValueIndex, rows: Sequence[tuple[Row, list[int]]]) -> None:
    """Each value's precision, drawn towards its column's. The row that made a value known does not count."""
    hits, seen = np.zeros((2, len(index.counts)))
    for row, own in rows:
        matches = (entry for *_, entries in index.matcher.find(row.document) for entry in entries)
        found = {index.offsets[index.places[name]] + at for name, at in matches if name in row.labels}
        seen[list(found)] += 1
        hits[list(found.intersection(own))] += 1
    first = np.minimum(hits, 1)
    hits, seen = hits - first, seen - first
    for part in map(slice, index.offsets, index.offsets[1:]):
        prior = (hits[part].sum() + 1) / (seen[part].sum() + 2)
        index.mention_precision[part] = (hits[part] + prior) / (seen[part] + 1)
