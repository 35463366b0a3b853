# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Gazetteer features: the known values found in a window, as numbers for each (attribute, token)."""

from libc.math cimport log1pf

include "flags.pxi"

cdef enum:
    COUNT, SHARE, LISTED, COMPETITOR, SIGNALS

# Each group of columns has the four signals.
cdef enum:
    VALUE_COVERS, VALUE_BEGINS, VALUE_ENDS, PATTERN_COVERS, PATTERN_BEGINS, PATTERN_ENDS, WORD_COVERS, GROUPS

FEATURES = GROUPS * SIGNALS
# In the order of the logits: a known value begins at the token, ends at it, and covers it.
SHARE_COLUMNS = [group * SIGNALS + SHARE for group in (VALUE_BEGINS, VALUE_ENDS, VALUE_COVERS)]
LISTED_COLUMNS = [group * SIGNALS + LISTED for group in (VALUE_BEGINS, VALUE_ENDS, VALUE_COVERS)]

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


cdef inline void keep_maximum(float* features, const float* signals) noexcept:
    cdef int signal
    for signal in range(SIGNALS):
        features[signal] = max(features[signal], signals[signal])


cdef inline float share_of(stats):
    return <float>stats.labelled / (<float>stats.occurrences + 0.5)


def write_features(float[:, :, ::1] features, matches, const int[:, ::1] tokens, list attributes not None):
    """Write the signals of the `Matches` into features[attribute, 1 + token].

    The signals are the log count, the share of occurrences that were labelled, whether the value was
    listed, and the best share that another attribute has. Overlapping matches leave their maximum.
    """
    if (
        features.shape[0] != len(attributes)
        or features.shape[1] <= tokens.shape[0]
        or features.shape[2] != GROUPS * SIGNALS
        or tokens.shape[1] != 4
    ):
        raise ValueError("The features do not fit the attributes and tokens.")
    add_matches(features, matches.values, tokens, attributes, VALUE_COVERS, VALUE_BEGINS, VALUE_ENDS)
    add_matches(features, matches.patterns, tokens, attributes, PATTERN_COVERS, PATTERN_BEGINS, PATTERN_ENDS)
    add_matches(features, matches.words, tokens, attributes, WORD_COVERS, WORD_COVERS, WORD_COVERS)


cdef add_matches(
    float[:, :, ::1] features, list matches, const int[:, ::1] tokens, list attributes, int covers, int begins, int ends
):
    cdef Py_ssize_t row, token, first, last
    cdef float share, best, second
    cdef float[SIGNALS] signals
    cdef dict by_attribute
    for start, end, _, by_attribute in matches:
        first = first_ending_after(tokens, start)
        last = min(first_ending_after(tokens, end - 1), tokens.shape[0] - 1)
        if first > last:
            continue
        best = second = 0
        leader = None
        for stats in by_attribute.values():
            share = max(share_of(stats), LISTED_SHARE if stats.listed else 0)
            if share > best:
                best, second, leader = share, best, stats
            elif share > second:
                second = share
        for row in range(len(attributes)):
            stats = by_attribute.get(attributes[row])
            signals[COUNT] = signals[SHARE] = signals[LISTED] = 0
            signals[COMPETITOR] = second if stats is leader else best
            if stats is not None:
                signals[COUNT] = log1pf(stats.labelled) / 2
                signals[SHARE] = share_of(stats)
                signals[LISTED] = stats.listed
            for token in range(first, last + 1):
                keep_maximum(&features[row, 1 + token, covers * SIGNALS], signals)
            keep_maximum(&features[row, 1 + first, begins * SIGNALS], signals)
            keep_maximum(&features[row, 1 + last, ends * SIGNALS], signals)
