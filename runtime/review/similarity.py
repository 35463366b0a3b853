"""Which products are alike: the cosine of their TF-IDF vectors, through an inverted index."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from random import Random
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime.text.document import Document, value_key

_MAX_CHARACTERS = 1000
_TITLE_WEIGHT = 3
# A word that more products have than this says little, and would take most of a search's time.
_MAX_POSTINGS = 20_000
_MAX_SAMPLE, _NEAREST, _BLOCK = 1000, 32, 64


class Neighbours(NamedTuple):
    """Every product's nearest others in a sample of the products."""

    sample: list[int]
    nearest: NDArray[np.int16]
    """A row for each product, of places in the sample."""
    weights: NDArray[np.float32]
    """Their squared similarities."""


class SimilarityBuilder:
    def __init__(self) -> None:
        self._vocabulary: defaultdict[str, int] = defaultdict(count().__next__)
        self._words, self._title_sizes, self._sizes = array("i"), array("i"), array("i")

    def add(self, document: Document) -> None:
        end = min(len(document.text), _MAX_CHARACTERS)
        title_end = min(len(document.fields[0].cleaned.text), end) if document.fields else 0
        title = dict.fromkeys(document.key(0, title_end).split())
        words = title | dict.fromkeys(document.key(title_end, end).split()) if title_end < end else title
        self._words.extend(map(self._vocabulary.__getitem__, words))
        self._title_sizes.append(len(title))
        self._sizes.append(len(words))

    def build(self) -> "Similarity":
        words, sizes = np.array(self._words, np.int32), np.array(self._sizes, np.int64)
        starts = np.concatenate([[0], sizes.cumsum()])
        products = np.arange(len(sizes), dtype=np.int32).repeat(sizes)
        in_title = np.arange(len(words)) < (starts[:-1] + np.array(self._title_sizes, np.int64))[products]
        idf = np.log((1 + len(sizes)) / np.bincount(words).clip(1))
        weights = idf[words] * np.where(in_title, _TITLE_WEIGHT, 1)
        weights /= np.sqrt(np.bincount(products, weights**2, len(sizes)))[products]
        return Similarity(dict(self._vocabulary), starts, products, words, weights.astype(np.float32))


class Similarity:
    def __init__(
        self,
        vocabulary: dict[str, int],
        starts: NDArray[np.int64],
        products: NDArray[np.int32],
        words: NDArray[np.int32],
        weights: NDArray[np.float32],
    ) -> None:
        """The last three have an entry for each word of each product, and `starts` says where a product's begin."""
        self._vocabulary, self._starts, self._words, self._weights = vocabulary, starts, words, weights
        order = np.argsort(words, kind="stable")
        self._holders, self._holder_weights = products[order], weights[order]
        self._holder_starts = np.searchsorted(words[order], np.arange(len(vocabulary) + 1))
        self._size = len(starts) - 1
        self.neighbours = self.nearest(range(self._size))

    def to(self, product: int) -> NDArray[np.float64]:
        """Every product's similarity to this one."""
        own = slice(self._starts[product], self._starts[product + 1])
        holders, terms = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
        for word, weight in zip(self._words[own].tolist(), self._weights[own].tolist(), strict=True):
            start, end = self._holder_starts[word : word + 2].tolist()
            if end - start <= _MAX_POSTINGS:
                holders.append(self._holders[start:end])
                terms.append(weight * self._holder_weights[start:end])
        return np.bincount(np.concatenate(holders), np.concatenate(terms), self._size).astype(np.float64)

    def nearest(self, products: Sequence[int]) -> Neighbours:
        """Among these products or, of very many, a sample."""
        sample = Random(0).sample(products, min(len(products), _MAX_SAMPLE))
        places, scores = np.zeros((self._size, 0), np.int16), np.zeros((self._size, 0), np.float32)
        for first in range(0, len(sample), _BLOCK):
            block = sample[first : first + _BLOCK]
            own = np.array([self.to(at).astype(np.float32) for at in block]).T
            own[block, range(len(block))] = 0
            numbers = np.broadcast_to(np.arange(first, first + len(block), dtype=np.int16), own.shape)
            places, scores = np.hstack([places, numbers]), np.hstack([scores, own])
            kept = np.argpartition(scores, max(scores.shape[1] - _NEAREST, 0))[:, -_NEAREST:]
            places, scores = np.take_along_axis(places, kept, 1), np.take_along_axis(scores, kept, 1)
        return Neighbours(sample, places, scores**2)

    def among(self, products: Iterable[int]) -> NDArray[np.float32]:
        """The matrix of a few hundred products' similarities."""
        entries = [np.arange(self._starts[at], self._starts[at + 1]) for at in products]
        rows, flat = np.arange(len(entries)).repeat(list(map(len, entries))), np.concatenate(entries)
        _, columns, counts = np.unique(self._words[flat], return_inverse=True, return_counts=True)
        is_shared = counts[columns] > 1
        vectors = np.zeros((len(entries), (counts > 1).sum()), np.float32)
        vectors[rows[is_shared], ((counts > 1).cumsum() - 1)[columns[is_shared]]] = self._weights[flat[is_shared]]
        matrix = vectors @ vectors.T
        np.fill_diagonal(matrix, 1)
        return matrix

    def holding(self, phrase: str) -> NDArray[np.int32]:
        """The products that have all of the phrase's words."""
        found = None
        for word in value_key(phrase).split():
            at = self._vocabulary.get(word)
            holders = self._holders[:0] if at is None else self._holders[slice(*self._holder_starts[at : at + 2])]
            found = holders if found is None else np.intersect1d(found, holders, assume_unique=True)
        return self._holders[:0] if found is None else found
