# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A small network that gives each candidate a logit. It also sees the maximum over the candidates of the cell.

Each sum has one fixed order, so other cells in the batch cannot change a logit by a bit.
"""

from libc.string cimport memcpy

import numpy as np

cdef enum:
    LANES = 32  # So many sums fit in the vector registers. The hidden layers are padded to a multiple of it.


cdef void layer(
    const float* inputs, Py_ssize_t count, const float* weights, const float* bias, Py_ssize_t size,
    float floor, float* out,
) noexcept nogil:
    """out = max(inputs @ weights + bias, floor)"""
    cdef float[LANES] sums
    cdef Py_ssize_t number, block, at, lane
    for number in range(size // LANES):
        block = number * LANES
        memcpy(sums, bias + block, sizeof(sums))
        for at in range(count):
            for lane in range(LANES):
                sums[lane] += inputs[at] * weights[at * size + block + lane]
        for lane in range(LANES):
            out[block + lane] = max(sums[lane], floor)


cdef inline float dot(const float* one, const float* other, Py_ssize_t size) noexcept nogil:
    cdef float total = 0
    cdef Py_ssize_t at
    for at in range(size):
        total += one[at] * other[at]
    return total


def padded(weights, *axes):
    widths = [(0, -size % LANES * (axis in axes)) for axis, size in enumerate(weights.shape)]
    return np.ascontiguousarray(np.pad(weights, widths), dtype=np.float32)


cdef class Ranker:
    """Of the weights that `train.filling.ranker` fits."""

    cdef const float[:, ::1] first, by_attribute, own, pooled
    cdef const float[::1] bias, last, direct

    def __init__(self, weights):
        first, by_attribute, own, pooled, bias, last, direct = weights
        count, size = first.shape
        shapes = [(len(by_attribute), size), (size, size), (size, size), (size,), (size,), (count + 1,)]
        if not count or not size or [each.shape for each in weights[1:]] != shapes:
            raise ValueError("The ranker's weights do not fit together.")
        self.first, self.by_attribute = padded(first, 1), padded(by_attribute, 1)
        self.own, self.pooled = padded(own, 0, 1), padded(pooled, 0, 1)
        self.bias, self.last, self.direct = padded(bias, 0), padded(last, 0), padded(direct)

    def rank(self, const float[:, ::1] features, const int[::1] attributes, const int[::1] starts):
        """Cell k is of `attributes[k]`, and has the rows of `features` from `starts[k]` to `starts[k + 1]`."""
        cdef Py_ssize_t cell, first, end, most = 0, cells = attributes.shape[0]
        if starts.shape[0] != cells + 1 or starts[0] or starts[cells] != features.shape[0]:
            raise ValueError("The cells do not divide the candidates.")
        if features.shape[1] != self.first.shape[0]:
            raise ValueError("The candidates have the wrong number of features.")
        for cell in range(cells):
            if starts[cell + 1] < starts[cell] or not 0 <= attributes[cell] < self.by_attribute.shape[0]:
                raise ValueError("A cell is out of range.")
            most = max(most, starts[cell + 1] - starts[cell])
        table = np.empty(features.shape[0], dtype=np.float32)
        cdef float[::1] logits = table, scratch = np.empty((most + 3) * self.bias.shape[0], dtype=np.float32)
        with nogil:
            for cell in range(cells):
                first, end = starts[cell], starts[cell + 1]
                self.rank_cell(&features[first, 0], end - first, attributes[cell], &scratch[0], &logits[first])
        return table

    cdef void rank_cell(
        self, const float* features, Py_ssize_t rows, Py_ssize_t attribute, float* scratch, float* logits
    ) noexcept nogil:
        cdef Py_ssize_t row, at, count = self.first.shape[0], size = self.bias.shape[0]
        cdef const float* own_bias = &self.by_attribute[attribute, 0]
        cdef float* tops = scratch
        cdef float* context = scratch + size
        cdef float* mixed = scratch + 2 * size
        cdef float* hidden = scratch + 3 * size
        for at in range(size):
            tops[at] = 0
        for row in range(rows):
            layer(features + row * count, count, &self.first[0, 0], own_bias, size, 0, hidden + row * size)
            for at in range(size):
                tops[at] = max(tops[at], hidden[row * size + at])
        layer(tops, size, &self.pooled[0, 0], &self.bias[0], size, -1e30, context)
        for row in range(rows):
            layer(hidden + row * size, size, &self.own[0, 0], context, size, 0, mixed)
            logits[row] = dot(mixed, &self.last[0], size) + dot(features + row * count, &self.direct[0], count)
            logits[row] += self.direct[count]
