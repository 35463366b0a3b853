"""Logits to spans: the DT score and the no-answer rule, across windows."""

import math
from collections import defaultdict
from collections.abc import Container, Iterable
from dataclasses import replace
from functools import partial
from operator import mul
from typing import NamedTuple

import msgspec
import numpy as np

from runtime._span_search import search_spans
from runtime._words import Edge
from runtime.knowledge import Knowledge
from runtime.lexicon import Lexicon
from runtime.readers.base import Reading
from runtime.span import Span
from runtime.text.document import Document, value_key
from runtime.text.inflection import ending_size
from runtime.text.span_edges import is_tidy, negated_phrase, stated_value, trim
from runtime.text.tokenizing import EDGES, END, START

_MARKUP_SIGNS = frozenset("<&[")
MOST_VALUES = 16
"""The most spans that one window gives for one attribute."""


class Decoding(msgspec.Struct, frozen=True, kw_only=True):
    """The values that export tunes."""

    alpha: float = 0.25
    tau: float = 0.0
    plain_rule: bool = False
    """Whether "no answer" is judged by the start and end logits, for a model with no inside logit."""
    likelihood: bool = False
    """Whether spans are ranked by the paper's P(i, j), which has no α."""
    abstains: bool = True
    """False for a model that never learned to say "no answer"."""
    calibration: tuple[float, float, float, float] = (0.0, 1.0, 0.0, 0.0)
    """The weights that turn `Candidate.evidence` into the logit of the confidence."""


PLAIN = Decoding(alpha=0.0, plain_rule=True)
"""For a model with no inside logit."""


class Candidate(NamedTuple):
    """A span of a document's cleaned text that passed the no-answer rule."""

    gain: float
    document: Document
    start: int
    end: int
    evidence: tuple[float, float, float, float]
    """1, the logit of the two ends' probability, the no-answer margin, and the mean inside logit."""
    is_fallback: bool = False


def decode(
    readings: Iterable[Reading], decoding: Decoding, lexicon: Lexicon, most: int = 1
) -> dict[tuple[int, str], list[Candidate]]:
    """The candidates of each (ask, attribute) that has any, best first: up to `most` from each window."""
    candidates = defaultdict(list)
    for reading in readings:
        edges = np.full((len(reading.windows), reading.logits.shape[1]), Edge.WALL, dtype=np.uint8)
        for row, window in enumerate(reading.windows):
            edges[row, 1 : 1 + len(window.ids)] = window.table[:, EDGES]
        # n windows are n chances of a false answer, so each needs odds that are n times as good.
        handicaps = np.array([math.log(window.count) for window in reading.windows])
        found = search_spans(
            reading.logits,
            reading.sources,
            edges,
            handicaps,
            alpha=decoding.alpha,
            likelihood=decoding.likelihood,
            tau=decoding.tau if decoding.abstains else -math.inf,
            plain_rule=decoding.plain_rule,
            longest=lexicon.settings.longest_span,
            most=most,
        )
        places, scores = found[:, :3].astype(np.int64).tolist(), found[:, 3:].tolist()
        for (row, first, last), (gain, margin, log_probability, inside) in zip(places, scores, strict=True):
            window = reading.windows[reading.sources.item(row)]
            start, end = window.table.item(first - 1, START), window.table.item(last - 1, END)
            odds = log_probability - math.log1p(1e-4 - math.exp(log_probability))
            candidate = Candidate(gain, window.document, start, end, (1.0, odds, margin, inside), window.is_fallback)
            if mended := _mend(candidate, reading.cells[row][1], lexicon.knowledge, lexicon.settings.negatable):
                candidates[reading.cells[row]].append(mended)
    for cell in candidates.values():
        if len(cell) > 1:
            cell.sort(key=lambda candidate: (candidate.is_fallback, -candidate.gain, candidate.start))
    return dict(candidates)


def _mend(
    candidate: Candidate, attribute: str, knowledge: Knowledge, negatable: Container[str] = ()
) -> Candidate | None:
    """The candidate under the rules for a value's edges. A value that the labels have stays as it is."""
    document, start, end = candidate.document, candidate.start, candidate.end
    phrase = negated_phrase(document.text, start, end)
    if phrase and attribute not in negatable and not attribute.endswith("?"):
        is_known = knowledge.spelling(attribute, document.key(*phrase)) is not None
        return candidate._replace(start=phrase[0], end=phrase[1]) if is_known else None
    text = document.text[start:end]
    if is_tidy(text) and attribute.lower() not in text.lower():
        return candidate
    if knowledge.spelling(attribute, document.key(start, end)) is None:
        start, end = trim(document, start, end, partial(knowledge.has_at_edge, attribute))
    key = document.key(start, end)
    if key == value_key(attribute):
        if stated := stated_value(document, end):
            start, end = trim(document, *stated, partial(knowledge.has_at_edge, attribute))
        elif knowledge.spelling(attribute, key) is None:
            return None
    return candidate._replace(start=start, end=end) if start < end else None


def distinct(candidates: list[Candidate]) -> list[Candidate]:
    """The best candidate, and each other value that is more likely inside than not, in the order of the text."""
    best, *others = candidates
    likely = [candidate for candidate in others if candidate.evidence[-1] > 0]
    return sorted(_apart([best, *likely]), key=lambda candidate: candidate.start)


def alternatives(candidates: list[Candidate], attribute: str, knowledge: Knowledge, decoding: Decoding) -> list[Span]:
    """Rival answers, best first. Each has the best one's confidence, scaled by its odds against the best."""
    best, *others = _apart(candidates)
    spans = [to_span(best, attribute, knowledge, decoding)]
    left = 1 - spans[0].confidence
    for candidate in others:
        confidence = max(min(spans[0].confidence * math.exp(min(candidate.gain - best.gain, 0)), left), 0)
        spans.append(replace(to_span(candidate, attribute, knowledge, decoding), confidence=round(confidence, 4)))
        left -= confidence
    return spans


def _apart(candidates: list[Candidate]) -> list[Candidate]:
    """Those that neither overlap nor repeat an earlier one."""
    kept: dict[str, Candidate] = {}
    taken: set[int] = set()
    for candidate in candidates:
        covered = range(candidate.start, candidate.end)
        if taken.isdisjoint(covered):
            kept.setdefault(candidate.document.key(candidate.start, candidate.end), candidate)
            taken.update(covered)
    return list(kept.values())


def to_span(candidate: Candidate, attribute: str, knowledge: Knowledge, decoding: Decoding) -> Span:
    document = candidate.document
    cleaned = document.text[candidate.start : candidate.end]
    value = knowledge.spelling(attribute, document.key(candidate.start, candidate.end))
    ending = ending_size(cleaned, value) if value and len(cleaned) > len(value) else 0
    field, start, end = document.trace(candidate.start, candidate.end - ending)
    text = field.original[start:end]
    if value is None:
        value = text if text.isprintable() and _MARKUP_SIGNS.isdisjoint(text) else cleaned
    logit = sum(map(mul, decoding.calibration, candidate.evidence))
    return Span(text, start, end, field.name, value, round(0.5 + 0.5 * math.tanh(logit / 2), 4))
