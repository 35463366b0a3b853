"""Which products are alike: the cosine of their TF-IDF vectors, through an inverted index."""

from array import array
from collections import defaultdict
from collections.abc import Iterable
from itertools import count

import numpy as np
from numpy.typing import NDArray

from runtime.text.document import Document, value_key

_MAX_CHARACTERS = 1000
_TITLE_WEIGHT = 3
# A word that more products have than this says little, and would take most of a search's time.
_MAX_POSTINGS = 20_000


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
        size = len(starts) - 1
        shared = weights * (np.bincount(words, weights)[words] - weights)
        self.typicality = np.bincount(products, shared, size) / max(size - 1, 1)
        """Each product's mean similarity to the others."""

    def to(self, product: int) -> NDArray[np.float64]:
        """Every product's similarity to this one."""
        own = slice(self._starts[product], self._starts[product + 1])
        holders, terms = [np.zeros(0, np.int32)], [np.zeros(0, np.float32)]
        for word, weight in zip(self._words[own].tolist(), self._weights[own].tolist(), strict=True):
            start, end = self._holder_starts[word : word + 2].tolist()
            if end - start <= _MAX_POSTINGS:
                holders.append(self._holders[start:end])
                terms.append(weight * self._holder_weights[start:end])
        return np.bincount(np.concatenate(holders), np.concatenate(terms), len(self.typicality)).astype(np.float64)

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
