# cython: language_level=3, wraparound=False, cdivision=True
"""The work that `fill` does for each cell, from the mentions in the text to the `Value`.

This file has the objects. The three that it includes at its end are the steps, in their order.
"""

cimport cython
from libc.math cimport log, log1p, sqrt, tanh

import numpy as np

from runtime._candidates import make_span
from runtime.text.document import value_key
from runtime.text.ranges import whole_range
from runtime.text.span_edges import has_cues, negated_phrase
from runtime.value import Value
from runtime.values.features import title_end
from runtime.values.quantities import find_quantities

include "frozen.pxi"
include "pausing.pxi"

cdef Py_ssize_t MAX_READS = 4
cdef double MIN_READ_CONFIDENCE = 0.02
MIN_READ = MIN_READ_CONFIDENCE
# Most cells have no mentions and no spans. They share this list, which must stay empty.
cdef list NOTHING = []


@cython.final
cdef class IndexedColumn:
    """A `Column` with its part of the index, in C types."""

    cdef readonly str name
    cdef readonly int place
    cdef list values
    cdef dict ids
    cdef object convention
    cdef const float[::1] mention_precision
    cdef double novelty, in_text
    cdef bint has_reader, takes_several, is_closed, supports_guesses, prefers_known, has_aliases, has_numbers

    def __init__(self, str name, column, int place, mention_precision):
        self.name, self.place, self.mention_precision = name, place, mention_precision
        self.values, self.ids, self.novelty, self.in_text = column.values, column.ids, column.novelty, column.in_text
        self.has_reader, self.takes_several, self.is_closed = column.has_reader, column.takes_several, column.is_closed
        self.supports_guesses = column.supports_guesses
        self.convention = convention = column.convention
        self.prefers_known, self.has_aliases = convention.prefers_known, convention.aliases
        self.has_numbers = convention.quantities or convention.slices


@cython.final
@cython.no_gc
cdef class Mention:
    """A value that the text speaks of."""

    cdef str value
    cdef int id  # its place in the column, or -1 if it is new
    cdef Py_ssize_t start, end, count
    cdef double as_words, as_alias, as_quantity  # how often each kind of evidence is right
    cdef bint is_part  # whether each mention lies inside a longer value of the same attribute
    cdef bint is_part_of_other, is_negated
    cdef bint is_range_end  # whether each mention is one end of a range


@cython.final
@cython.no_gc
cdef class Read:
    """A span of the reader's, at its place in the cleaned text."""

    cdef Py_ssize_t start, end
    cdef double confidence


cdef list to_reads(list candidates):
    """From `Candidate`s, best first. Fields that training never saw count only where the others have none."""
    cdef Read read
    cdef list reads = untracked([])
    for candidate in candidates[:MAX_READS]:
        if candidate.confidence >= MIN_READ_CONFIDENCE and candidate.is_fallback == candidates[0].is_fallback:
            read = Read.__new__(Read)
            read.start, read.end, read.confidence = candidate.start, candidate.end, candidate.confidence
            reads.append(read)
    return reads


@cython.final
@cython.no_gc
cdef class Option:
    """A value that a cell could get. It was ranked, read, or both."""

    cdef str value
    cdef Mention mention
    cdef Read read
    cdef bint is_ranked
    cdef bint is_listed  # whether the user listed the span's words, and the column has not had them
    cdef double logit, reliability, confidence


@cython.final
@cython.no_gc
cdef class Cell:
    """One attribute of one product."""

    cdef readonly IndexedColumn column
    cdef object document
    cdef dict mentioned  # by value, from the first mention on
    cdef list mentions  # the first of those, which are the cell's first candidates
    cdef list reads, options
    cdef bint has_cues  # whether the text may negate a value, or has a range
    cdef Py_ssize_t reached_start, reached_end  # the mention that has reached furthest into the text

    def __init__(self, IndexedColumn column not None, document):
        self.column, self.document = column, document
        self.mentions = self.reads = self.options = NOTHING

    def take_spans(self, list candidates not None):
        self.reads = to_reads(candidates)

    cdef str candidate(self, Py_ssize_t rank, int id):
        return (<Mention>self.mentions[rank]).value if rank < len(self.mentions) else self.column.values[id]

    def candidate_values(self, const int[::1] ids):
        """Given the cell's part of `Choices.ids`."""
        return [self.candidate(rank, ids[rank]) for rank in range(ids.shape[0])]

    def option_features(self):
        """Each option's value, and its features in the combination."""
        cdef double[FEATURE_COUNT] row
        cdef Option option
        cdef list described = []
        for option in self.options:
            describe_option(option, self, row)
            described.append((option.value, row))
        return described


include "mentions.pxi"
include "combination.pxi"
include "choosing.pxi"
