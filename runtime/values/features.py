"""A product as a sparse vector: its text, its category and its filled cells."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._sparse import Sparse
from runtime._text_features import Kind, hash_phrase, hash_text, weigh
from runtime.text.document import Document
from runtime.values.labels import Label

_MAX_TITLE = 300
_MAX_CHARACTERS = 3000
_BIAS = hash_phrase("", Kind.CATEGORY)


class Vector(NamedTuple):
    ids: NDArray[np.int32]
    values: NDArray[np.float32]


NO_FEATURES = Vector(np.zeros(0, dtype=np.int32), np.zeros(0, dtype=np.float32))


def title_end(document: Document) -> int:
    return min(len(document.fields[0].cleaned.text), _MAX_TITLE) if document.fields else 0


def cell_hash(attribute: str, value: str) -> int:
    return hash_phrase(f"{attribute}={value.casefold()}", Kind.CELL)


def hash_product(document: Document, category: str | None, known: Mapping[str, Label]) -> NDArray[np.uint32]:
    more = [_BIAS, *(cell_hash(name, value) for name, label in known.items() for value in label.values)]
    if category:
        more.append(hash_phrase(category.casefold(), Kind.CATEGORY))
    return hash_text(document.text[:_MAX_CHARACTERS], document.boundaries, title_end(document), more)


class Vocabulary(NamedTuple):
    hashes: NDArray[np.uint32]
    """Sorted. A feature's id is its place here."""
    weights: NDArray[np.float32]
    unknown_weight: float

    def vector(self, hashes: NDArray[np.uint32]) -> Vector:
        return Vector(*weigh(hashes, *self))

    def stack(self, vectors: Sequence[Vector]) -> Sparse:
        """A row for each."""
        ids, values = zip(NO_FEATURES, *vectors, strict=True)
        starts = np.array(list(accumulate(map(len, ids))), dtype=np.int64)
        return Sparse(starts, np.concatenate(ids), np.concatenate(values), len(self.hashes))
