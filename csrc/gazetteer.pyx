# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Gazetteer features: the known values found in a window, as numbers for each (attribute, token)."""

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
# In the order of the logits: a known value begins at the token, ends at it, and covers it.
SHARE_COLUMNS = [group * SIGNALS + SHARE for group in (VALUE_BEGINS, VALUE_ENDS, VALUE_COVERS)]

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


cdef inline float share_of(stats):
    return <float>stats.labelled / (<float>stats.occurrences + 0.5)


def gazetteer_features(list windows not None, Py_ssize_t width):
    """Return features[row, 1 + token] for a list of (`Matches`, token table, attributes), with a row for each attribute.

    The signals are the log count, the share of occurrences that were labelled, whether the value was
    listed, and the best share that another attribute has. Overlapping matches leave their maximum.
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
        add_matches(own, values, tokens, rows, VALUE_COVERS, VALUE_BEGINS, VALUE_ENDS)
        add_matches(own, patterns, tokens, rows, PATTERN_COVERS, PATTERN_BEGINS, PATTERN_ENDS)
        add_matches(own, words, tokens, rows, WORD_COVERS, WORD_COVERS, WORD_COVERS)
        # Training asks for some attributes twice, and only the last of such rows has been written as theirs.
        for row in range(len(attributes) if len(rows) < len(attributes) else 0):
            same = rows[attributes[row]]
            if same != row:
                memcpy(&own[row, 0, 0], &own[same, 0, 0], width * GROUPS * SIGNALS * sizeof(float))
        first += len(attributes)
    return result


cdef add_matches(
    float[:, :, ::1] features, list matches, const int[:, ::1] tokens, dict rows, int covers, int begins, int ends
):
    cdef Py_ssize_t row, token, first, last, leader
    cdef float share, best, second, competitor
    cdef float[SIGNALS] signals
    cdef dict by_attribute
    signals[COMPETITOR] = 0
    for start, end, _, by_attribute in matches:
        first = 1 + first_ending_after(tokens, start)
        last = min(1 + first_ending_after(tokens, <Py_ssize_t>end - 1), tokens.shape[0])
        if first > last:
            continue
        best, second, leader = 0, 0, -1
        for name, stats in by_attribute.items():
            row = rows.get(name, -1)
            signals[SHARE], signals[LISTED] = share_of(stats), <bint>stats.listed
            share = max(signals[SHARE], LISTED_SHARE * signals[LISTED])
            if share > best:
                best, second, leader = share, best, row
            elif share > second:
                second = share
            if row >= 0:
                signals[COUNT] = log1pf(stats.labelled) / 2
                for token in range(first, last + 1):
                    keep_maximum(&features[row, token, covers * SIGNALS], signals)
                keep_maximum(&features[row, first, begins * SIGNALS], signals)
                keep_maximum(&features[row, last, ends * SIGNALS], signals)
        for row in range(features.shape[0]):
            competitor = second if row == leader else best
            for token in range(first, last + 1):
                raise_to(&features[row, token, covers * SIGNALS + COMPETITOR], competitor)
            raise_to(&features[row, first, begins * SIGNALS + COMPETITOR], competitor)
            raise_to(&features[row, last, ends * SIGNALS + COMPETITOR], competitor)
