# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""Sparse linear models over a text's features, and what they say of each candidate value."""

cimport cython
from libc.math cimport expf, logf, rintf, sqrtf
from libc.string cimport memchr, memset

import numpy as np

include "prefetch.pxi"

cdef enum:
    CACHE_LINE = 16  # entries
    FETCHED_ENTRIES = 64  # After so many, the processor sees by itself that a row is being read.


cdef bint is_within(const int[::1] places, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(places.shape[0]):
        if not 0 <= places[at] < size:
            return False
    return True


cdef bint divides(const long long[::1] starts, Py_ssize_t size) noexcept nogil:
    """Whether the starts rise from 0 to the size."""
    cdef Py_ssize_t at
    for at in range(1, starts.shape[0]):
        if starts[at] < starts[at - 1]:
            return False
    return starts.shape[0] and starts[0] == 0 and starts[starts.shape[0] - 1] == size


@cython.final
cdef class Sparse:
    """A matrix in compressed sparse rows."""

    cdef const long long[::1] starts
    cdef const int[::1] columns
    cdef const float[::1] weights
    cdef readonly Py_ssize_t height, width
    cdef readonly tuple parts

    def __init__(self, starts, columns, weights, width):
        self.starts, self.columns, self.weights, self.width = self.parts = starts, columns, weights, int(width)
        self.height = len(starts) - 1
        if len(columns) != len(weights) or not divides(self.starts, len(columns)):
            raise ValueError("The rows do not divide the entries.")
        if not is_within(self.columns, self.width):
            raise ValueError("An entry lies outside the matrix.")

    def __reduce__(self):
        return Sparse, self.parts

    def combine(self, Sparse rows not None):
        """The dense product `rows @ self`."""
        if rows.width != self.height:
            raise ValueError("The matrices do not fit together.")
        table = np.zeros((rows.height, self.width), dtype=np.float32)
        cdef float[:, ::1] sums = table
        cdef Py_ssize_t row
        with nogil:
            for row in range(rows.height):
                self.add(rows, row, &sums[row, 0])
        return table

    def transposed(self):
        starts, columns, weights, _ = self.parts
        order, rows = np.argsort(columns, kind="stable"), np.arange(self.height, dtype=np.int32).repeat(np.diff(starts))
        starts = np.searchsorted(columns[order], np.arange(self.width + 1)).astype(np.int64)
        return Sparse(starts, rows[order], weights[order], self.height)

    cdef void add(self, Sparse rows, Py_ssize_t row, float* sums) noexcept nogil:
        """sums += rows[row] @ self"""
        cdef Py_ssize_t at
        self.fetch(rows, row)
        for at in range(rows.starts[row], rows.starts[row + 1]):
            self.add_row(rows.columns[at], rows.weights[at], sums)

    cdef void fetch(self, Sparse rows, Py_ssize_t row) noexcept nogil:
        """Ask for all the rows that rows[row] names at once, since waiting for each takes longer than adding it."""
        cdef Py_ssize_t at, entry, end
        for at in range(rows.starts[row], rows.starts[row + 1]):
            entry = self.starts[rows.columns[at]]
            end = min(self.starts[rows.columns[at] + 1], entry + FETCHED_ENTRIES)
            while entry < end:
                prefetch(&self.columns[entry])
                prefetch(&self.weights[entry])
                entry += CACHE_LINE

    cdef inline void add_row(self, Py_ssize_t row, float factor, float* sums) noexcept nogil:
        cdef const int* columns = &self.columns[0]
        cdef const float* weights = &self.weights[0]
        cdef Py_ssize_t entry
        for entry in range(self.starts[row], self.starts[row + 1]):
            sums[columns[entry]] += factor * weights[entry]


def fit_softmax(
    Sparse rows not None,
    const int[::1] labels,
    Sparse pattern not None,
    const int[::1] order,
    const unsigned char[::1] optional,
    float rate,
):
    """Fit the entries of `pattern` (features, classes) as a multinomial logistic regression, by AdaGrad.

    `order` names the row of each step. The `optional` features are hidden in every other step. A step touches
    only the classes that its features have entries for, so its cost does not grow with the number of classes.
    """
    cdef Py_ssize_t step, at, entry, feature, touched_count, row, column
    cdef float top, total, gradient
    if not (labels.shape[0] == rows.height and rows.width == pattern.height == optional.shape[0]):
        raise ValueError("The rows, labels and pattern do not fit together.")
    if not (is_within(order, rows.height) and is_within(labels, pattern.width)):
        raise ValueError("A step or a label is out of range.")
    table = np.zeros(pattern.columns.shape[0], dtype=np.float32)
    cdef float[::1] weights = table, squares = np.full(len(table), 0.01, dtype=np.float32)
    cdef float[::1] scores = np.zeros(pattern.width, dtype=np.float32)
    cdef int[::1] touched = np.zeros(pattern.width, dtype=np.int32), seen_at = np.full(pattern.width, -1, dtype=np.int32)
    with nogil:
        for step in range(order.shape[0]):
            row, touched_count, top = order[step], 0, 0
            for at in range(rows.starts[row], rows.starts[row + 1]):
                feature = rows.columns[at]
                if optional[feature] and step % 2:
                    continue
                for entry in range(pattern.starts[feature], pattern.starts[feature + 1]):
                    column = pattern.columns[entry]
                    if seen_at[column] != step:
                        seen_at[column], scores[column], touched[touched_count] = step, 0, column
                        touched_count += 1
                    scores[column] += rows.weights[at] * weights[entry]
            for at in range(touched_count):
                top = max(top, scores[touched[at]])
            total = (pattern.width - touched_count) * expf(-top)
            for at in range(touched_count):
                scores[touched[at]] = expf(scores[touched[at]] - top)
                total += scores[touched[at]]
            for at in range(touched_count):
                scores[touched[at]] = scores[touched[at]] / total - (touched[at] == labels[row])
            for at in range(rows.starts[row], rows.starts[row + 1]):
                feature = rows.columns[at]
                if optional[feature] and step % 2:
                    continue
                for entry in range(pattern.starts[feature], pattern.starts[feature + 1]):
                    gradient = scores[pattern.columns[entry]] * rows.weights[at]
                    squares[entry] += gradient * gradient
                    weights[entry] -= rate * gradient / sqrtf(squares[entry])
    return table


include "value_scorer.pxi"
