"""Logits to candidate spans: the DT score and the no-answer rule across windows, then the rules for a value's edges."""

import math
from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np

from runtime._batches import token_column
from runtime._candidates import Candidate, add_candidates
from runtime._cells import MIN_READ
from runtime._span_search import search_spans
from runtime._words import EDGES, Edge
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.edge_rules import EdgeRules

# Among many windows, one may pass the no-answer rule only because its "no answer" logit is as low as all the others.
_MIN_LONG_TEXT_CONFIDENCE = 0.02
_WIDE_TAU, _WIDE_PLAIN_TAU = -0.9, -3.0
_RUNS_AHEAD = 32


def find_candidates(
    outputs: Iterable[ReaderOutput], decoding: Decoding, assets: Assets, top_k: int = 1, wide: bool = False
) -> dict[tuple[int, str], list[Candidate]]:
    """The candidates of each (input, attribute) that has any, best first: up to `top_k` from each window.

    A `wide` search, which is for `fill`, also gives spans that the no-answer rule would drop, unless they are too weak
    for it to weigh.
    """
    tau = decoding.tau if decoding.abstains else -math.inf
    search_tau = min(tau, _WIDE_PLAIN_TAU if decoding.plain_rule else _WIDE_TAU) if wide else tau
    candidates: dict[tuple[int, str], list[Candidate]] = {}
    rules = EdgeRules(assets.profile, assets.knowledge)
    min_in_long_text = _MIN_LONG_TEXT_CONFIDENCE * (decoding.abstains and not decoding.plain_rule)
    for output in _read_ahead(outputs):
        found = search_spans(
            output.logits,
            output.sources,
            token_column(output.windows, output.logits.shape[1], EDGES, Edge.WALL).astype(np.uint8),
            # n windows are n chances of a false answer, so each needs odds that are n times as good.
            np.array([math.log(window.count) for window in output.windows]),
            alpha=decoding.alpha,
            likelihood=decoding.likelihood,
            tau=search_tau,
            plain_rule=decoding.plain_rule,
            longest=assets.config.longest_span,
            top_k=top_k,
        )
        add_candidates(candidates, found, output, decoding.calibration, min_in_long_text, wide * MIN_READ, tau, rules)
    for cell in candidates.values():
        if len(cell) > 1:
            cell.sort(key=lambda candidate: (candidate.is_fallback, -candidate.score, candidate.start))
    return candidates


def _read_ahead(outputs: Iterable[ReaderOutput]) -> Iterator[ReaderOutput]:
    """A run of the network empties the processor's caches, so decoding is faster for several runs in a row."""
    light = (output._replace(features=None, hidden=None) for output in outputs)
    while ahead := list(islice(light, _RUNS_AHEAD)):
        yield from ahead
