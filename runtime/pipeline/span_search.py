"""Logits to candidate spans: the DT score and the no-answer rule across windows, then the rules for a value's edges."""

import math
from collections import defaultdict
from collections.abc import Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from runtime._span_search import search_spans
from runtime._words import EDGES, END, START, Edge
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.confidence import SpanFeatures, span_confidence, span_features
from runtime.text.document import Document, value_key
from runtime.text.span_edges import is_tidy, names_another_product, negated_phrase, stated_value, trim

# Among many windows, one may pass the no-answer rule only because its "no answer" logit is as low as all the others.
_MIN_LONG_TEXT_CONFIDENCE = 0.02


class Candidate(NamedTuple):
    """A span of a document's cleaned text that passed the no-answer rule."""

    score: float
    """Its DT score, less that of "no answer"."""
    document: Document
    start: int
    end: int
    features: SpanFeatures
    is_fallback: bool = False
    is_first: bool = True
    """Whether it was the best span of its window."""


def find_candidates(
    outputs: Iterable[ReaderOutput], decoding: Decoding, assets: Assets, top_k: int = 1
) -> dict[tuple[int, str], list[Candidate]]:
    """The candidates of each (input, attribute) that has any, best first: up to `top_k` from each window."""
    candidates, may_decline = defaultdict(list), decoding.abstains and not decoding.plain_rule
    for logits, windows, sources, cells, *_ in outputs:
        edges = np.full((len(windows), logits.shape[1]), Edge.WALL, dtype=np.uint8)
        for row, window in enumerate(windows):
            edges[row, 1 : 1 + len(window.ids)] = window.table[:, EDGES]
        found = search_spans(
            logits,
            sources,
            edges,
            # n windows are n chances of a false answer, so each needs odds that are n times as good.
            np.array([math.log(window.count) for window in windows]),
            alpha=decoding.alpha,
            likelihood=decoding.likelihood,
            tau=decoding.tau if decoding.abstains else -math.inf,
            plain_rule=decoding.plain_rule,
            longest=assets.config.longest_span,
            top_k=top_k,
        )
        places, scores = found[:, :3].astype(np.int64).tolist(), found[:, 3:].tolist()
        previous = -1
        for (row, first, last), (score, *signals) in zip(places, scores, strict=True):
            window, features = windows[sources.item(row)], span_features(*signals)
            start, end = window.table.item(first - 1, START), window.table.item(last - 1, END)
            candidate = Candidate(score, window.document, start, end, features, window.is_fallback, row != previous)
            previous = row
            if window.count > 1 and may_decline and span_confidence(features, decoding) < _MIN_LONG_TEXT_CONFIDENCE:
                continue
            if tidy := apply_edge_rules(candidate, cells[row][1], assets):
                candidates[cells[row]].append(tidy)
    for cell in candidates.values():
        if len(cell) > 1:
            cell.sort(key=lambda candidate: (candidate.is_fallback, -candidate.score, candidate.start))
    return dict(candidates)


def apply_edge_rules(candidate: Candidate, attribute: str, assets: Assets) -> Candidate | None:
    """The candidate under the rules for a value's edges. A value that the labels have stays as it is."""
    document, start, end, knowledge = candidate.document, candidate.start, candidate.end, assets.knowledge
    if attribute in assets.profile.own_only and names_another_product(document.text, start):
        return None
    phrase = negated_phrase(document.text, start, end)
    if phrase and attribute not in assets.profile.negatable and not attribute.endswith("?"):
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
