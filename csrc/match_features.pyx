# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Turns the known values found in a window into numbers for each (attribute, token)."""

from libc.math cimport log1pf

include "flags.pxi"

cdef enum:
    COUNT, SHARE, LISTED, RIVAL, SIGNALS

SIGNAL_COUNT = SIGNALS

# What a listed value, which has no counts, is worth as another attribute's claim.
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


cdef inline void lift(float* features, const float* signals) noexcept:
    cdef int signal
    for signal in range(SIGNALS):
        features[signal] = max(features[signal], signals[signal])


cdef inline float share_of(claim):
    return <float>claim.labelled / (<float>claim.occurrences + 0.5)


def add_matches(
    float[:, :, ::1] features,
    Py_ssize_t column,
    bint ends,
    list matches not None,
    const int[:, ::1] tokens,
    list attributes not None,
):
    """Write the signals of `matches` into features[attribute, 1 + token, column:].

    The signals are the log count, the share of occurrences that were labelled, whether the value was
    listed, and the best share that another attribute has. They go on every token that a match covers and,
    with `ends`, into two more groups of columns on its first and on its last token. Overlapping matches
    leave their maximum.
    """
    cdef Py_ssize_t row, token, first, last
    cdef float share, best, second
    cdef float[SIGNALS] signals
    cdef dict claims
    if (
        features.shape[0] != len(attributes)
        or features.shape[1] <= tokens.shape[0]
        or not 0 <= column <= features.shape[2] - SIGNALS * (3 if ends else 1)
        or tokens.shape[1] != 4
    ):
        raise ValueError("The features do not fit the attributes and tokens.")
    for start, end, _, claims in matches:
        first = first_ending_after(tokens, start)
        last = min(first_ending_after(tokens, end - 1), tokens.shape[0] - 1)
        if first > last:
            continue
        best = second = 0
        leader = None
        for claim in claims.values():
            share = max(share_of(claim), LISTED_SHARE if claim.listed else 0)
            if share > best:
                best, second, leader = share, best, claim
            elif share > second:
                second = share
        for row in range(len(attributes)):
            claim = claims.get(attributes[row])
            signals[COUNT] = signals[SHARE] = signals[LISTED] = 0
            signals[RIVAL] = second if claim is leader else best
            if claim is not None:
                signals[COUNT] = log1pf(claim.labelled) / 2
                signals[SHARE] = share_of(claim)
                signals[LISTED] = claim.listed
            for token in range(first, last + 1):
                lift(&features[row, 1 + token, column], signals)
            if ends:
                lift(&features[row, 1 + first, column + SIGNALS], signals)
                lift(&features[row, 1 + last, column + 2 * SIGNALS], signals)
