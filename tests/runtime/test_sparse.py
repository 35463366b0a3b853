"""The kernels of `fill`, against plain NumPy."""

import numpy as np
import pytest

from runtime._ranker import Ranker
from runtime._sparse import SIGNAL_COUNT, Sparse, ValueScorer, fit_softmax
from runtime._text_features import Kind, hash_phrase, weigh
from runtime.text.document import read_document
from runtime.values.features import hash_product
from train.filling.classifier import Entries, to_sparse


def sparse(dense):
    return to_sparse([Entries(*np.nonzero(dense), dense[np.nonzero(dense)])], *dense.shape)


def scattered(random, *shape):
    return (random.random(shape) * (random.random(shape) < 0.3)).astype(np.float32)


@pytest.mark.parametrize("seed", range(5))
def test_a_product_is_the_dense_one(seed):
    random = np.random.default_rng(seed)
    rows, dense = scattered(random, 4, 30), scattered(random, 30, 7)
    np.testing.assert_allclose(sparse(dense).combine(sparse(rows)), rows @ dense, atol=1e-5)
    np.testing.assert_allclose(sparse(dense.T).transposed().combine(sparse(rows)), rows @ dense, atol=1e-5)


@pytest.mark.parametrize("seed", range(3))
def test_the_softmax_takes_the_steps_of_plain_adagrad(seed):
    random = np.random.default_rng(seed)
    rows = (random.random((20, 9)) * (random.random((20, 9)) < 0.4)).astype(np.float32)
    allowed, labels = random.random((9, 4)) < 0.6, random.integers(0, 4, 20, dtype=np.int32)
    order, optional = random.integers(0, 20, 50, dtype=np.int32), np.arange(9) > 6
    weights, squares = np.zeros((9, 4)), np.full((9, 4), 0.01)
    for step, row in enumerate(order):
        inputs = rows[row] * ~(optional & bool(step % 2))
        chances = np.exp(inputs @ weights)
        gradient = np.outer(inputs, chances / chances.sum() - np.eye(4)[labels[row]]) * allowed
        squares += gradient**2
        weights -= 0.5 * gradient / np.sqrt(squares)
    fitted = fit_softmax(sparse(rows), labels, sparse(allowed), order, optional.view(np.uint8), 0.5)
    np.testing.assert_allclose(fitted, weights[allowed], atol=1e-4)


def test_entries_and_features_outside_a_matrix_are_refused():
    starts, ones = np.array([0, 1]), np.ones(1, dtype=np.float32)
    with pytest.raises(ValueError, match="outside"):
        Sparse(starts, np.array([3], dtype=np.int32), ones, 3)
    with pytest.raises(ValueError, match="fit together"):
        sparse(np.ones((2, 3))).combine(sparse(np.ones((2, 3))))


def unit_vectors(random, *shape):
    vectors = random.normal(size=shape).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def scorer_parts(random):
    """For 30 features, 20 products, and four attributes, of which one has no values."""
    matrices = [scattered(random, *shape) for shape in [(30, 15)] * 3 + [(30, 20), (20, 15), (20, 15)]]
    counts = random.integers(1, 9, 15).astype(np.float32)
    return matrices, np.array([0, 4, 4, 9, 15]), counts, unit_vectors(random, 15, 2, 12)


@pytest.mark.parametrize("seed", range(3))
def test_the_scorer_describes_each_cell_as_dense_matrices_would(seed):
    random = np.random.default_rng(seed)
    matrices, offsets, counts, vectors = scorer_parts(random)
    linear, rules, names, products, cells, ridge = matrices
    texts, embeddings = scattered(random, 20, 30) / 3, unit_vectors(random, 20, 12)
    owners, attributes = [0, 0, 2, 2, 2, 18], np.array([3, 0, 1, 2, 3, 0], dtype=np.int32)
    firsts = np.searchsorted(owners, np.arange(21))
    # Each cell has a mention of a new value.
    starts, ids, signals, nearest = ValueScorer(*map(sparse, matrices), offsets, counts, vectors).describe(
        sparse(texts), embeddings, firsts, attributes, np.arange(7), np.full(6, -1, np.int32), 22
    )
    assert not signals[:, SIGNAL_COUNT:].any()
    for cell, (owner, attribute) in enumerate(zip(owners, attributes, strict=True)):
        text, own = texts[owner], slice(*offsets[attribute : attribute + 2])
        (new, *known), rows = ids[starts[cell] : starts[cell + 1]], signals[starts[cell] + 1 : starts[cell + 1]]
        assert (new, len(set(known)), bool(known)) == (-1, len(known), attribute != 1)
        if not known:
            continue
        similarities = text @ products * (text @ products > 0.015)
        odds, votes = np.exp(text @ linear[:, own]), similarities**2 @ cells[:, own]
        closest = (similarities[:, None] * (cells[:, own] > 0)).max(0)
        expected = {
            1: np.log(counts[own]) / 3,
            3: odds / odds.sum(),
            6: votes / votes.sum(),
            8: closest,
            10: (text > 0) @ names[:, own],
            12: vectors[own, 0] @ embeddings[owner],
            14: vectors[own, 1] @ embeddings[owner],
            16: 2 * similarities @ ridge[:, own],
            18: -np.log(1.001 - rules[text > 0, own].max(0)) / 2,
        }
        for column, by_value in expected.items():
            np.testing.assert_allclose(rows[:, column], by_value[known], atol=2e-4)
        assert odds.argmax() == known[0]
        assert nearest[cell] == pytest.approx(closest.max())


@pytest.mark.parametrize(("attribute", "found", "end"), [(4, 0, 1), (0, 4, 1), (0, -2, 1), (0, 0, 2)])
def test_the_scorer_refuses_cells_that_are_out_of_range(attribute, found, end):
    matrices, *rest = scorer_parts(np.random.default_rng(0))
    scorer, ends = ValueScorer(*map(sparse, matrices), *rest), np.array([0, end])
    text = sparse(np.ones((1, 30))), np.zeros((1, 12), np.float32)
    with pytest.raises(ValueError, match="attribute"):
        scorer.describe(*text, ends, np.int32([attribute]), ends, np.int32([found]), SIGNAL_COUNT)


@pytest.mark.parametrize("size", [5, 32, 40])
def test_the_ranker_is_the_network_that_was_fitted(size):
    random = np.random.default_rng(size)
    shapes = [(7, size), (3, size), (size, size), (size, size), (size,), (size,), (8,)]
    first, by_attribute, own, pooled, bias, last, direct = weights = [random.normal(size=it) / 3 for it in shapes]
    features, attributes, starts = scattered(random, 9, 7), np.int32([2, 1, 0, 2]), np.int32([0, 3, 3, 4, 9])
    logits = Ranker(weights).rank(features, attributes, starts)
    for attribute, rows in zip(attributes, map(slice, starts, starts[1:]), strict=True):
        hidden = np.maximum(features[rows] @ first + by_attribute[attribute], 0)
        mixed = np.maximum(hidden @ own + hidden.max(0, initial=0) @ pooled + bias, 0)
        np.testing.assert_allclose(logits[rows], mixed @ last + features[rows] @ direct[:-1] + direct[-1], atol=1e-5)
    with pytest.raises(ValueError, match="out of range"):
        Ranker(weights).rank(features, attributes + 1, starts)


def hashes(text):
    return hash_product(read_document(text), None, {})


def test_features_ignore_letter_case_and_keep_numbers_whole():
    assert hashes("Navy LOAFER").tolist() == hashes("navy Loafer").tolist()
    assert hash_phrase("2", Kind.WORD) in hashes("Tea 2 lb")
    assert hash_phrase("2", Kind.WORD) not in hashes("Tea 1/2 lb")


def test_the_hash_that_stored_models_hold_is_fnv_1a():
    state = 2166136261
    for character in "größe":
        state = (state ^ ord(character)) * 16777619 % 2**32
    assert hash_phrase("größe", Kind.WORD) == ((state ^ state >> 15) * 16777619 % 2**32) & ~7


def test_the_features_of_a_text_have_length_one_with_its_unknown_words():
    vocabulary = np.unique(hashes("navy loafer"))
    for text, unknown in (("navy loafer", 0), ("navy loafer hollis", 1)):
        ids, values = weigh(hashes(text), vocabulary, np.ones(len(vocabulary), dtype=np.float32), 2.0)
        own = values[vocabulary[ids] & 7 < Kind.CATEGORY]
        np.testing.assert_allclose(own, 1 / np.sqrt(len(own) + 4 * unknown), rtol=1e-5)
