"""The kernels of `fill`, against plain NumPy."""

import numpy as np
import pytest

from runtime._sparse import Sparse, fit_softmax
from runtime._text_features import Kind, hash_phrase, weigh
from runtime.text.document import read_document
from runtime.values.features import hash_product
from train.filling.classifier import Entries, to_sparse


def sparse(dense):
    return to_sparse([Entries(*np.nonzero(dense), dense[np.nonzero(dense)])], *dense.shape)


@pytest.mark.parametrize("seed", range(5))
def test_a_product_is_the_dense_one(seed):
    random = np.random.default_rng(seed)
    dense = (random.normal(size=(30, 7)) * (random.random((30, 7)) < 0.3)).astype(np.float32)
    ids, values = random.integers(0, 30, 12, dtype=np.int32), random.normal(size=12).astype(np.float32)
    np.testing.assert_allclose(sparse(dense).product(ids, values), values @ dense[ids], atol=1e-5)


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
    with pytest.raises(ValueError, match="outside"):
        Sparse(starts, np.array([2], dtype=np.int32), ones, 3).product(np.array([1], dtype=np.int32), ones)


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
