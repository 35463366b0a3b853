"""Logits to candidate spans: the DT score and the no-answer rule across windows, then the rules for a value's edges."""

import math
from collections.abc import Iterable

import numpy as np

from runtime._batches import token_column
from runtime._candidates import Candidate, add_candidates
from runtime._span_search import search_spans
from runtime._words import EDGES, Edge
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput
from runtime.pipeline.edge_rules import EdgeRules

# Among many windows, one may pass the no-answer rule only because its "no answer" logit is as low as all the others.
_MIN_LONG_TEXT_CONFIDENCE = 0.02


def find_candidates(
    outputs: Iterable[ReaderOutput], decoding: Decoding, assets: Assets, top_k: int = 1
) -> dict[tuple[int, str], list[Candidate]]:
    """The candidates of each (input, attribute) that has any, best first: up to `top_k` from each window."""
    candidates: dict[tuple[int, str], list[Candidate]] = {}
    rules = EdgeRules(assets.profile, assets.knowledge)
    min_in_long_text = _MIN_LONG_TEXT_CONFIDENCE * (decoding.abstains and not decoding.plain_rule)
    for output in outputs:
        found = search_spans(
            output.logits,
            output.sources,
            token_column(output.windows, output.logits.shape[1], EDGES, Edge.WALL).astype(np.uint8),
            # n windows are n chances of a false answer, so each needs odds that are n times as good.
            np.array([math.log(window.count) for window in output.windows]),
            alpha=decoding.alpha,
            likelihood=decoding.likelihood,
            tau=decoding.tau if decoding.abstains else -math.inf,
            plain_rule=decoding.plain_rule,
            longest=assets.config.longest_span,
            top_k=top_k,
        )
        add_candidates(candidates, found, output, decoding.calibration, min_in_long_text, rules)
    for cell in candidates.values():
        if len(cell) > 1:
            cell.sort(key=lambda candidate: (candidate.is_fallback, -candidate.score, candidate.start))
    return candidates
