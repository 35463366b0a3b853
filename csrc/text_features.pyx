# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True, initializedcheck=False
"""A text as hashed words, word pairs and character 4-grams, weighted by TF-IDF."""

from cpython.unicode cimport Py_UNICODE_TOLOWER
from libc.math cimport sqrtf

import numpy as np

include "flags.pxi"
include "hashing.pxi"

# The low bits of a hash say what kind of feature it is.
cpdef enum Kind:
    WORD, TITLE_WORD, WORD_PAIR, CHARACTERS, CATEGORY, CELL

cpdef enum:
    KIND_MASK = 7


cdef inline unsigned int finish(unsigned int state, int kind) noexcept:
    return (mix(state, state >> 15) & ~<unsigned int>KIND_MASK) | kind


def hash_phrase(str phrase not None, int kind):
    cdef unsigned int state = SEED
    cdef Py_UCS4 character
    for character in phrase:
        state = mix(state, character)
    return finish(state, kind)


def hash_text(str text not None, const unsigned char[::1] boundaries, Py_ssize_t title_end, list more not None):
    """The sorted hashes of `text` and `more`, with repeats. Only the title gives character 4-grams."""
    cdef Py_ssize_t at, back, count = 0, size = len(text)
    cdef unsigned int word = SEED, previous = 0, state
    cdef bint in_word = False
    cdef Py_UCS4 character
    if boundaries.shape[0] <= size:
        raise ValueError("The boundaries belong to another text.")
    title_end = min(title_end, size)
    table = np.empty(4 * size + len(more) + 4, dtype=np.uint32)
    cdef unsigned int[::1] hashes = table
    for at in range(size):
        character = text[at]
        if character.isalnum() or (in_word and not is_edge(boundaries[at])):
            word, in_word = mix(word, Py_UNICODE_TOLOWER(character)), True
        if in_word and (is_edge(boundaries[at + 1]) or at + 1 == size):
            hashes[count], hashes[count + 1] = finish(word, WORD), finish(mix(previous * 31u, word), WORD_PAIR)
            hashes[count + 2] = finish(word, TITLE_WORD)
            count += 2 + (at < title_end)
            previous, word, in_word = word, SEED, False
    for at in range(2, title_end + 1):
        state = SEED
        for back in range(at - 3, at + 1):
            state = mix(state, Py_UNICODE_TOLOWER(text[back]) if 0 <= back < title_end else 32)
        hashes[count] = finish(state, CHARACTERS)
        count += 1
    for state in more:
        hashes[count] = state
        count += 1
    table = table[:count]
    table.sort()
    return table


def weigh(const unsigned int[::1] hashes, const unsigned int[::1] vocabulary, const float[::1] weights, float unknown):
    """The ids and weights of the sorted `hashes` that the sorted `vocabulary` has.

    The text's features have length 1 together, where each unknown word weighs `unknown`. The category and the
    cells keep their own weights.
    """
    cdef Py_ssize_t at, place, half, count = 0, size = vocabulary.shape[0], remaining = size
    cdef float squares = 1e-9
    if weights.shape[0] != size:
        raise ValueError("Each feature needs one weight.")
    id_table, value_table = np.zeros(hashes.shape[0], dtype=np.int32), np.empty(hashes.shape[0], dtype=np.float32)
    cdef int[::1] ids = id_table
    cdef float[::1] values = value_table
    # All the binary searches take each step together and without a branch, so they wait for memory at the same time.
    while remaining > 1:
        half = remaining // 2
        for at in range(hashes.shape[0]):
            ids[at] += half * (vocabulary[ids[at] + half] <= hashes[at])
        remaining -= half
    for at in range(hashes.shape[0]):
        if at and hashes[at] == hashes[at - 1]:
            continue
        place = ids[at]
        if size and vocabulary[place] == hashes[at]:
            ids[count], values[count] = place, weights[place]
            squares += weights[place] * weights[place] * (hashes[at] & KIND_MASK < CATEGORY)
            count += 1
        elif hashes[at] & KIND_MASK == WORD:
            squares += unknown * unknown
    for at in range(count):
        if vocabulary[ids[at]] & KIND_MASK < CATEGORY:
            values[at] /= sqrtf(squares)
    return id_table[:count], value_table[:count]
