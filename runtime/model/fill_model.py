"""What `fill` has learned from a catalogue's cells. `train.filling` fits it."""

import io
from collections import defaultdict
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any, Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from runtime._cells import IndexedColumn
from runtime._sparse import Sparse, ValueScorer
from runtime.text.document import value_key
from runtime.values.conventions import Convention
from runtime.values.features import Vocabulary
from runtime.values.loose_matching import LooseMatcher, searchable_key


class Column(msgspec.Struct, frozen=True, dict=True):
    """One attribute of the catalogue."""

    values: list[str]
    """Each in its commonest spelling."""
    convention: Convention
    novelty: float
    """The chance that a new product has a value that the column lacks."""
    in_text: float
    """The share of its cells that were copied or converted from the text."""
    has_reader: bool
    """Whether enough of them were for the span reader to be trusted."""
    takes_several: bool
    is_closed: bool
    supports_guesses: bool = True
    """Whether its cells can show that a guess is sure enough to be written."""

    @cached_property
    def ids(self) -> dict[str, int]:
        """Each value's place, by its spelling and by its `value_key`."""
        return {form: at for at, value in enumerate(self.values) for form in (value_key(value), value)}


class _Arrays:
    """A dataclass that pickles without what it has cached."""

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), tuple(getattr(self, field.name) for field in fields(self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class ValueIndex(_Arrays):
    """The known values, and all that proposes them. `ValueScorer` describes the matrices."""

    columns: dict[str, Column]
    vocabulary: Vocabulary
    linear: Sparse
    rules: Sparse
    names: Sparse
    products: Sparse
    cells: Sparse
    ridge: Sparse
    counts: NDArray[np.float32]
    mention_precision: NDArray[np.float32]
    """For each value, how often a text that has its words has it in the cell."""
    vectors: NDArray[np.float32]

    @cached_property
    def offsets(self) -> list[int]:
        return np.cumsum([0, *(len(column.values) for column in self.columns.values())]).tolist()  # type: ignore[no-any-return]

    @cached_property
    def places(self) -> dict[str, int]:
        return {name: place for place, name in enumerate(self.columns)}

    @cached_property
    def indexed_columns(self) -> dict[str, IndexedColumn]:
        return {
            name: IndexedColumn(name, column, at, self.mention_precision[self.offsets[at] : self.offsets[at + 1]])
            for at, (name, column) in enumerate(self.columns.items())
        }

    @cached_property
    def scorer(self) -> ValueScorer:
        offsets = np.array(self.offsets, dtype=np.int64)
        return ValueScorer(
            self.linear,
            self.rules,
            self.names,
            self.products,
            self.cells,
            self.ridge,
            offsets,
            self.counts,
            self.vectors,
        )

    @cached_property
    def matcher(self) -> "LooseMatcher[list[tuple[str, int]]]":
        """Finds the values of all columns, as (attribute, place in the column)."""
        entries = defaultdict(list)
        for name, column in self.columns.items():
            for at, value in enumerate(column.values):
                if key := searchable_key(value):
                    entries[key].append((name, at))
        return LooseMatcher(dict(entries))


class Summary(msgspec.Struct, frozen=True):
    """The parts of a `FillModel` that are not arrays."""

    columns: dict[str, Column]
    categories: list[str]
    """The first classes of `FillModel.context`. A pair for each of `usually_filled` follows: blank, then filled."""
    usually_filled: dict[str, tuple[float, float, float]]
    """The slope and offset that calibrate "this cell is filled", and its usual chance among the cells that are."""
    combination: list[float]
    """The weights of the features in csrc/combination.pxi."""
    threshold: float
    """Below this confidence, an answer does more harm than none."""
    unpredictable: dict[str, float]
    """The attributes that the text does not tell, each with the share of held-out cells that were guessed right."""
    follows_cells: frozenset[str]
    """Those of them that the product's other cells do tell."""
    min_similarity: dict[str, float]
    """For each attribute: nine in ten held-out products were at least so like one that has it filled."""
    corrections: dict[str, dict[str, tuple[str, ...]]]
    """The cells that a reviewer set, by the hash of the product's text."""


@dataclass(frozen=True)
class FillModel(_Arrays):
    summary: Summary
    index: ValueIndex
    context: Sparse
    """A classifier of the product's category, and of which of its cells the shop fills."""
    projection: NDArray[np.float32]
    """From the encoder's mean vector, and a 1, to an embedding."""
    ranker: list[NDArray[np.float64]]
    """The weights of `runtime._ranker.Ranker`."""

    def to_bytes(self) -> bytes:
        """The arrays, as an .npz file."""
        index, buffer = self.index, io.BytesIO()
        matrices = (self.context, index.linear, index.rules, index.names, index.products, index.cells, index.ridge)
        dense: tuple[Any, ...] = (
            *index.vocabulary,
            index.counts,
            index.mention_precision,
            index.vectors,
            self.projection,
            *self.ranker,
        )
        np.savez(buffer, *(part for matrix in matrices for part in matrix.parts), *dense)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, summary: Summary, content: bytes) -> Self:
        arrays = iter(np.load(io.BytesIO(content), allow_pickle=False).values())
        context, *matrices = (Sparse(next(arrays), next(arrays), next(arrays), next(arrays)) for _ in range(7))
        hashes, weights, unknown, counts, precision, vectors, projection, *ranker = arrays
        vocabulary = Vocabulary(hashes, weights, float(unknown))
        index = ValueIndex(summary.columns, vocabulary, *matrices, counts, precision, vectors)  # type: ignore[arg-type, call-arg]
        return cls(summary, index, context, projection, ranker)
