# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Gazetteer features: the known values found in a window, as numbers for each (attribute, token)."""

from cpython.mem cimport PyMem_Free, PyMem_Malloc
from libc.math cimport log1pf
from libc.string cimport memcpy

import numpy as np

include "flags.pxi"

cdef enum:
    COUNT, SHARE, LISTED, COMPETITOR, SIGNALS

# Each group of columns has the four signals.
cdef enum:
    VALUE_COVERS, VALUE_BEGINS, VALUE_ENDS, PATTERN_COVERS, PATTERN_BEGINS, PATTERN_ENDS, WORD_COVERS, GROUPS

FEATURES = GROUPS * SIGNALS

# A listed value has no counts. As a competitor, it is taken to have this share.
cdef float LISTED_SHARE = 0.5


cdef inline Py_ssize_t first_ending_after(const int[:, ::1] tokens, Py_ssize_t position) noexcept:
    cdef Py_ssize_t middle, low = 0, high = tokens.shape[0]
    while low < high:
        middle = (low + high) // 2
        if tokens[middle, END] > position:
            high = middle
        else:
            low = middle + 1
    return low


cdef inline void raise_to(float* feature, float signal) noexcept:
    feature[0] = max(feature[0], signal)


cdef inline void keep_maximum(float* features, const float* signals) noexcept:
    cdef int signal
    for signal in range(SIGNALS):
        raise_to(&features[signal], signals[signal])


cdef class Signals:
    """What the statistics of one key say, for each attribute that has it."""

    cdef list names
    cdef float* own  # SIGNALS for each name, with no competitor
    cdef float best, second  # the two highest shares
    cdef Py_ssize_t leader  # the name that has the best

    def __cinit__(self, dict by_attribute not None):
        cdef Py_ssize_t at = 0
        cdef float share
        cdef float* own
        self.names, self.leader = list(by_attribute), -1
        self.own = <float*>PyMem_Malloc(len(by_attribute) * SIGNALS * sizeof(float))
        if not self.own:
            raise MemoryError
        for stats in by_attribute.values():
            own = self.own + at * SIGNALS
            own[COUNT], own[LISTED], own[COMPETITOR] = log1pf(stats.labelled) / 2, <bint>stats.listed, 0
            own[SHARE] = <float>stats.labelled / (<float>stats.occurrences + 0.5)
            share = max(own[SHARE], LISTED_SHARE * own[LISTED])
            if share > self.best:
                self.best, self.second, self.leader = share, self.best, at
            elif share > self.second:
                self.second = share
            at += 1

    def __dealloc__(self):
        PyMem_Free(self.own)


def gazetteer_features(list windows not None, Py_ssize_t width, tuple caches=None):
    """Return features[row, 1 + token] for a list of (`Matches`, token table, attributes), with a row for each attribute.

    The signals are the log count, the share of occurrences that were labelled, whether the value was
    listed, and the best share that another attribute has. Overlapping matches leave their maximum.

    `caches` is a dict for each kind of match, to be passed again for as long as a key's statistics stay the same.
    """
    cdef Py_ssize_t row, same, first = 0
    cdef const int[:, ::1] tokens
    cdef list attributes
    cdef dict rows
    result = np.zeros((sum([len(window[2]) for window in windows]), width, GROUPS * SIGNALS), dtype=np.float32)
    cdef float[:, :, ::1] own, features = result
    for (values, words, patterns), tokens, attributes in windows:
        if width <= tokens.shape[0] or tokens.shape[1] != 4:
            raise ValueError("The tokens do not fit the width.")
        own = features[first:first + len(attributes)]
        rows = {name: row for row, name in enumerate(attributes)}
        add_matches(own, values, caches and caches[0], tokens, rows, VALUE_COVERS, VALUE_BEGINS, VALUE_ENDS)
        add_matches(own, patterns, caches and caches[2], tokens, rows, PATTERN_COVERS, PATTERN_BEGINS, PATTERN_ENDS)
        add_matches(own, words, caches and caches[1], tokens, rows, WORD_COVERS, WORD_COVERS, WORD_COVERS)
        # Training asks for some attributes twice, and only the last of such rows has been written as theirs.
        for row in range(len(attributes) if len(rows) < len(attributes) else 0):
            same = rows[attributes[row]]
            if same != row:
                memcpy(&own[row, 0, 0], &own[same, 0, 0], width * GROUPS * SIGNALS * sizeof(float))
        first += len(attributes)
    return result


cdef add_matches(
    float[:, :, ::1] features,
    list matches,
    dict cache,
    const int[:, ::1] tokens,
    dict rows,
    int covers,
    int begins,
    int ends,
):
    cdef Py_ssize_t at, row, token, first, last, leader
    cdef float competitor
    cdef Signals signals
    for start, end, key, by_attribute in matches:
        first = 1 + first_ending_after(tokens, start)
        last = min(1 + first_ending_after(tokens, <Py_ssize_t>end - 1), tokens.shape[0])
        if first > last:
            continue
        signals = cache.get(key) if cache else None
        if signals is None:
            signals = Signals(by_attribute)
            if cache is not None:
                cache[key] = signals
        leader = -1
        for at in range(len(signals.names)):
            row = rows.get(signals.names[at], -1)
            if row >= 0:
                leader = row if at == signals.leader else leader
                for token in range(first, last + 1):
                    keep_maximum(&features[row, token, covers * SIGNALS], signals.own + at * SIGNALS)
                keep_maximum(&features[row, first, begins * SIGNALS], signals.own + at * SIGNALS)
                keep_maximum(&features[row, last, ends * SIGNALS], signals.own + at * SIGNALS)
        for row in range(features.shape[0]):
            competitor = signals.second if row == leader else signals.best
            for token in range(first, last + 1):
                raise_to(&features[row, token, covers * SIGNALS + COMPETITOR], competitor)
            raise_to(&features[row, first, begins * SIGNALS + COMPETITOR], competitor)
            raise_to(&features[row, last, ends * SIGNALS + COMPETITOR], competitor)


def add_shares(const float[:, :, :] logits, const float[:, :, ::1] features, float weight):
    """The logits plus `weight` times the share of a known value that begins at the token, ends at it, and covers it."""
    cdef Py_ssize_t row, at, rows = features.shape[0], width = features.shape[1]
    if (logits.shape[0], logits.shape[1], logits.shape[2], features.shape[2]) != (rows, width, 3, FEATURES):
        raise ValueError("The logits and the features differ in shape.")
    result = np.empty((rows, width, 3), dtype=np.float32)
    cdef float[:, :, ::1] sums = result
    with nogil:
        for row in range(rows):
            for at in range(width):
                sums[row, at, 0] = logits[row, at, 0] + weight * features[row, at, VALUE_BEGINS * SIGNALS + SHARE]
                sums[row, at, 1] = logits[row, at, 1] + weight * features[row, at, VALUE_ENDS * SIGNALS + SHARE]
                sums[row, at, 2] = logits[row, at, 2] + weight * features[row, at, VALUE_COVERS * SIGNALS + SHARE]
    return result
