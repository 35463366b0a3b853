# cython: language_level=3, boundscheck=False, wraparound=False
"""The spans that the search found, as objects: candidates with a confidence, and then a caller's `Span`."""

cimport cython
from libc.math cimport exp, floor, log1p, tanh

from runtime._matcher import Words
from runtime.span import Span
from runtime.text.inflection import ending_size

include "flags.pxi"
include "found_spans.pxi"
include "frozen.pxi"

cdef tuple SPAN_FIELDS = Span.__slots__


@cython.final
@cython.no_gc
cdef class Candidate:
    """A span of a document's cleaned text that passed the no-answer rule."""

    cdef readonly object document
    cdef public Py_ssize_t start, end
    cdef readonly double score, logit, margin, inside, confidence
    cdef readonly bint is_fallback, is_first

    @property
    def features(self):
        return 1.0, self.logit, self.margin, self.inside


def add_candidates(
    dict candidates not None,
    const double[:, ::1] found,
    output,
    tuple calibration not None,
    double min_in_long_text,
    double min_if_weak,
    double tau,
    rules,
):
    """Append a `Candidate` to its cell's list for each line of `search_spans`, under the `EdgeRules`.

    In a text of several windows, one whose confidence is below `min_in_long_text` is dropped. In a text of one, so is
    a weak span below `min_if_weak`: one that is not the window's best, or whose margin is not above `tau`.
    """
    cdef Py_ssize_t line, row, first, last, previous = -1, source = -1
    cdef const long long[::1] sources = output.sources
    cdef const int[:, ::1] tokens
    cdef double bias, by_logit, by_margin, by_inside, logit
    cdef bint has_cues = False, is_long = False, is_fallback = False
    cdef Candidate it
    cdef str text, attribute
    bias, by_logit, by_margin, by_inside = calibration
    windows, cells = output.windows, output.cells
    if found.shape[1] != COLUMNS:
        raise ValueError("These are not the lines of search_spans.")
    for line in range(found.shape[0]):
        row, first, last = <Py_ssize_t>found[line, ROW], <Py_ssize_t>found[line, FIRST], <Py_ssize_t>found[line, LAST]
        if not 0 <= row < sources.shape[0]:
            raise ValueError("The lines belong to another batch.")
        if sources[row] != source:
            source = sources[row]
            window = windows[<object>source]
            document, tokens, is_long, is_fallback = window.document, window.table, window.count > 1, window.is_fallback
            text = document.text
            has_cues = tokens.shape[0] and rules.has_cues(text, tokens[0, START], tokens[tokens.shape[0] - 1, END])
        if not 1 <= first <= last <= tokens.shape[0]:
            raise ValueError("The lines belong to another batch.")
        it = Candidate.__new__(Candidate)
        it.document, it.start, it.end = document, tokens[first - 1, START], tokens[last - 1, END]
        it.score, it.margin, it.inside = found[line, SCORE], found[line, MARGIN], found[line, INSIDE]
        it.logit = found[line, LOG_PROBABILITY] - log1p(1e-4 - exp(found[line, LOG_PROBABILITY]))
        # Platt scaling, which `export.calibration` fits.
        logit = bias + by_logit * it.logit + by_margin * it.margin + by_inside * it.inside
        it.confidence = floor(1e4 * (0.5 + 0.5 * tanh(logit / 2)) + 0.5) / 1e4
        it.is_fallback, it.is_first, previous = is_fallback, row != previous, row
        if is_long and it.confidence < min_in_long_text:
            continue
        if not is_long and it.confidence < min_if_weak and not (it.is_first and it.margin > tau):
            continue
        cell = cells[<object>row]
        attribute = cell[1]
        if has_cues or not is_plain(text[it.start:it.end], attribute):
            place = rules.apply(document, it.start, it.end, attribute)
            if place is None:
                continue
            it.start, it.end = place
        (<list>candidates.setdefault(cell, untracked([]))).append(it)


cpdef bint is_plain(str words, str attribute) except -1:
    """Whether a span needs no trimming: letters or digits at its ends, no brackets, and not the attribute's name."""
    cdef Py_UCS4 c
    if not (words and words[0].isalnum() and words[len(words) - 1].isalnum()):
        return False
    for c in words:
        if c in "()[]{}【】「」«»":
            return False
    return len(attribute) > len(words) or attribute.lower() not in words.lower()


def spans_by_name(dict names not None, index, dict candidates not None, knowledge, choose=None):
    """For each of an input's names, the spans that `choose` makes of its candidates, or else that of the best one."""
    cdef Candidate best
    cdef dict spans = {}
    for name, attribute in names.items():
        found = candidates.get((index, attribute))
        if not found:
            spans[name] = []
        elif choose is None:
            best = found[0]
            spans[name] = [make_span(best.document, best.start, best.end, attribute, knowledge, best.confidence)]
        else:
            spans[name] = choose(found, attribute)
    return spans


cpdef make_span(document, Py_ssize_t start, Py_ssize_t end, str attribute, knowledge, confidence):
    """A `Span`, from offsets in the cleaned text."""
    cdef str cleaned = (<str?>document.text)[start:end]
    value = knowledge.spelling(attribute, Words(document.text, document.boundaries, start, end).key)
    if value and len(cleaned) > len(value):
        end -= ending_size(cleaned, value)
    field, start, end = document.trace(start, end)
    cdef str text = (<str?>field.original)[start:end]
    if value is None:
        value = text if text.isprintable() and not ("<" in text or "&" in text or "[" in text) else cleaned
    return new_frozen(Span, SPAN_FIELDS, (text, start, end, field.name, value, confidence))
