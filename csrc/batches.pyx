# cython: language_level=3, boundscheck=False, wraparound=False
"""Windows as padded arrays, with a row for each. Position 0 is CLS, and position k is the window's token k - 1."""

import numpy as np


def token_ids(windows, Py_ssize_t width, long long cls, long long sep, long long pad):
    """Return the int64 ids, with SEP after each window's tokens, and the int32 lengths."""
    cdef Py_ssize_t row, at
    cdef list own
    result, sizes = np.empty((len(windows), width), dtype=np.int64), np.empty(len(windows), dtype=np.int32)
    cdef long long[:, ::1] ids = result
    cdef int[::1] lengths = sizes
    for row in range(ids.shape[0]):
        own = windows[row].ids
        if len(own) + 2 > width:
            raise ValueError("A window does not fit the width.")
        ids[row, 0] = cls
        for at in range(len(own)):
            ids[row, 1 + at] = own[at]
        ids[row, 1 + len(own)] = sep
        for at in range(2 + len(own), width):
            ids[row, at] = pad
        lengths[row] = len(own) + 2
    return result, sizes


def token_column(windows, Py_ssize_t width, Py_ssize_t column, long long filler):
    """Return one column of the token tables as int64, with `filler` at the positions that have no token."""
    cdef Py_ssize_t row, at
    cdef const int[:, ::1] table
    result = np.empty((len(windows), width), dtype=np.int64)
    cdef long long[:, ::1] found = result
    for row in range(found.shape[0]):
        table = windows[row].table
        if table.shape[0] >= width or not 0 <= column < table.shape[1]:
            raise ValueError("A window does not fit the width, or has no such column.")
        for at in range(width):
            found[row, at] = table[at - 1, column] if 0 < at <= table.shape[0] else filler
    return result
