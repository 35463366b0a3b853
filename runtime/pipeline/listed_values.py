"""An attribute that the network was not trained on is answered with the longest of its listed values in the text."""

import math

from runtime._candidates import make_span
from runtime.pipeline.confidence import sigmoid
from runtime.span import Span
from runtime.text.document import Document
from runtime.text.span_edges import names_another_product, negated_phrase
from runtime.values.knowledge import Knowledge, Match


def longest_listed(document: Document, attribute: str, knowledge: Knowledge, top_k: int) -> list[Span]:
    """Up to `top_k` values that lie in no longer one, in the order of the text. A tie in length goes to the later."""
    matches, reached = knowledge.find_values(document), 0
    own: dict[str, Match] = {}
    for match in sorted((it for it in matches if attribute in it[3]), key=lambda it: (it[0], -it[1])):
        start, end, key, _ = match
        if end > reached and not negated_phrase(document.text, start, end):
            own.setdefault(key, match)
        reached = max(reached, end)
    spans = []
    for match in sorted(own.values(), key=lambda it: (it[0] - it[1], -it[0]))[:top_k]:
        confidence = _confidence(match, attribute, len(own), knowledge.count(attribute), matches)
        if names_another_product(document.text, match[0]):
            confidence /= 2
        spans.append((match[0], make_span(document, *match[:2], attribute, knowledge, round(confidence, 4))))
    return [span for _, span in sorted(spans, key=lambda it: it[0])]


def _confidence(match: Match, attribute: str, in_text: int, in_list: int, matches: list[Match]) -> float:
    """A logistic regression, with weights that were fitted on the training files of seven public catalogues."""
    start, end, key, by_attribute = match
    is_quantity = any(map(str.isdecimal, key)) and any(map(str.isalpha, key))
    is_part = any(it[0] <= start and end <= it[1] and it[1] - it[0] > end - start for it in matches)
    is_shared = any(stats.listed for name, stats in by_attribute.items() if name != attribute)
    ambiguity = 1.5 * math.log(in_text) + 0.37 * math.log(in_list) + 0.4 * is_part + 0.75 * is_shared
    return sigmoid(2.4 + 0.25 * math.log(1 + key.count(" ")) + 0.9 * is_quantity - 0.4 * (len(key) < 3) - ambiguity)
