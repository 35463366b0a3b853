# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""The DT span search and no-answer rule of Pismenny and Sokolov (2022), for a whole batch."""

from libc.math cimport INFINITY, exp, isfinite, log
from libc.string cimport memcpy

import numpy as np

include "flags.pxi"
include "found_spans.pxi"

cdef enum:
    S, E, B  # the start, end and inside logits

cdef struct Best:
    Py_ssize_t first, last
    double score, inside


cdef inline double sigmoid(double x) noexcept nogil:
    return 1 / (1 + exp(-x))


cdef inline bint is_finite(const float* token) noexcept nogil:
    return isfinite(token[S]) and isfinite(token[E]) and isfinite(token[B])


cdef Best best_span(
    const float* logits, const unsigned char* edges, Py_ssize_t size, double alpha, double beta, Py_ssize_t longest
) noexcept nogil:
    cdef Best best = Best(0, 0, -INFINITY, 0)
    cdef Py_ssize_t i, j
    cdef double total, inside, score
    for i in range(1, size):
        if not edges[i] & OPENS:
            continue
        total = 0
        for j in range(i, min(size, i + longest)):
            if edges[j] & WALL:
                break
            total += logits[3 * j + B]
            if edges[j] & CLOSES:
                inside = total / (j - i + 1)
                score = <double>logits[3 * i + S] + logits[3 * j + E] + alpha * inside + beta * total
                if score > best.score:
                    best = Best(i, j, score, inside)
    return best


cdef void pool_numbers(float* logits, const unsigned char* edges, Py_ssize_t size) noexcept nogil:
    """Give a number's best start logit to its first token, and its best end logit to its last.

    So a network that points at the "2 lb" of "1/2 lb" answers "1/2 lb".
    """
    cdef Py_ssize_t k
    for k in range(size - 1, 1, -1):
        if edges[k] & JOINED and logits[3 * k + S] > logits[3 * (k - 1) + S]:
            logits[3 * k + S], logits[3 * (k - 1) + S] = logits[3 * (k - 1) + S], logits[3 * k + S]
    for k in range(2, size):
        if edges[k] & JOINED and logits[3 * (k - 1) + E] > logits[3 * k + E]:
            logits[3 * k + E], logits[3 * (k - 1) + E] = logits[3 * (k - 1) + E], logits[3 * k + E]


cdef Py_ssize_t count_free(const unsigned char* edges, Py_ssize_t size) noexcept nogil:
    """The positions that are not walls, "no answer" among them."""
    cdef Py_ssize_t k, count = 1
    for k in range(1, size):
        count += not edges[k] & WALL
    return count


cdef double peak(const float* logits, const unsigned char* edges, Py_ssize_t size, int part) noexcept nogil:
    cdef double top = -INFINITY
    cdef Py_ssize_t k
    for k in range(1, size):
        if not edges[k] & WALL:
            top = max(top, logits[3 * k + part])
    return top


cdef double log_total(
    const float* logits, const unsigned char* edges, Py_ssize_t size, int part
) noexcept nogil:
    cdef double top = max(peak(logits, edges, size, part), logits[part])
    cdef double total = exp(logits[part] - top)
    cdef Py_ssize_t k
    for k in range(1, size):
        if not edges[k] & WALL:
            total += exp(logits[3 * k + part] - top)
    return top + log(total)


def search_spans(
    const float[:, :, ::1] logits,
    const long long[::1] sources,
    const unsigned char[:, ::1] edges,
    const double[::1] penalties,
    *,
    double alpha,
    bint likelihood,
    double tau,
    bint plain_rule,
    Py_ssize_t longest,
    Py_ssize_t top_k,
):
    """Find up to `top_k` spans that do not overlap in each row that passes the no-answer rule.

    logits     (rows, positions, 3)   start, end and inside; position 0 stands for "no answer"
    sources    (rows,)                the window that each row read
    edges      (windows, positions)   `Edge` bits, with WALL on padding
    penalties  (windows,)             taken off the text's side of the no-answer rule, as a logit

    A span scores s_i + e_j + alpha · mean(b_i … b_j). With `likelihood` it scores P(i, j) instead, which is
    s_i + e_j + sum(b_i … b_j) / n less a term that all spans of a window of n positions share.

    Returns one line for each span, in the order of rows and best first: row, first position, last position,
    DT score less the null score, margin in the no-answer rule, log probability of the two ends, and mean
    inside logit. A later span is judged as if the earlier ones were not in the text. Ties go to the
    earliest, then the shortest span. No span holds a token with a logit that is not finite.
    """
    cdef Py_ssize_t row, k, _, count = 0, rows = logits.shape[0], size = logits.shape[1]
    if logits.shape[2] != 3 or size < 1 or sources.shape[0] != rows or edges.shape[1] != size:
        raise ValueError("The logits, sources and edges differ in shape.")
    if penalties.shape[0] != edges.shape[0]:
        raise ValueError("Each window needs one penalty.")
    if longest < 1 or top_k < 1:
        raise ValueError("longest and top_k must be at least 1.")
    for row in range(rows):
        if not 0 <= sources[row] < edges.shape[0]:
            raise ValueError(f"Row {row} reads the window {sources[row]}, which is not in the batch.")
    longest = min(longest, size)
    top_k = min(top_k, size)
    if likelihood:
        alpha = 0

    table = np.empty((rows * top_k, COLUMNS))
    cdef double[:, ::1] found = table
    cdef unsigned char[::1] free = bytearray(size)
    cdef float[::1] copy = np.empty(3 * size, dtype=np.float32)
    cdef float* at = &copy[0]
    cdef double penalty, beta = 0, margin = 0
    cdef Best best
    with nogil:
        for row in range(rows):
            memcpy(at, &logits[row, 0, 0], 3 * size * sizeof(float))
            if not is_finite(at):
                continue
            penalty = penalties[sources[row]]
            for k in range(1, size):
                free[k] = edges[sources[row], k] if is_finite(at + 3 * k) else WALL
            pool_numbers(at, &free[0], size)
            if likelihood:
                beta = 1.0 / count_free(&free[0], size)
            for _ in range(top_k):
                if plain_rule:
                    best = best_span(at, &free[0], size, 0, 0, longest)
                    margin = best.score - penalty - at[S] - at[E]
                else:
                    margin = sigmoid(peak(at, &free[0], size, B) - penalty) - sigmoid(at[B])
                if not margin > tau:
                    break
                best = best_span(at, &free[0], size, alpha, beta, longest)
                if not best.first:
                    break
                found[count, ROW] = row
                found[count, FIRST] = best.first
                found[count, LAST] = best.last
                found[count, SCORE] = best.score - (<double>at[S] + at[E] + (alpha + beta) * at[B])
                found[count, MARGIN] = margin
                found[count, LOG_PROBABILITY] = (
                    at[3 * best.first + S] - log_total(at, &free[0], size, S)
                    + at[3 * best.last + E] - log_total(at, &free[0], size, E)
                )
                found[count, INSIDE] = best.inside
                count += 1
                for k in range(best.first, best.last + 1):
                    free[k] = WALL
    return table[:count]
