"""For a network that cannot be shown an attribute's values, the answer is the longest of them that the text holds."""

from runtime._candidates import make_span
from runtime.span import Span
from runtime.text.document import Document
from runtime.values.knowledge import Knowledge

# About how often the only listed value in a title is right. Several values share it.
_CONFIDENCE = 0.75


def longest_listed(document: Document, attribute: str, knowledge: Knowledge, top_k: int) -> list[Span]:
    """Up to `top_k` values that lie in no longer one, in the order of the text. A tie in length goes to the later."""
    places: dict[str, tuple[int, int]] = {}
    reached = 0
    for start, end, key, by_attribute in sorted(knowledge.find_values(document), key=lambda it: (it[0], -it[1])):
        if attribute in by_attribute and end > reached:
            places.setdefault(key, (start, end))
            reached = end
    longest = sorted(sorted(places.values(), key=lambda place: (place[0] - place[1], -place[0]))[:top_k])
    return [make_span(document, *place, attribute, knowledge, round(_CONFIDENCE / len(places), 4)) for place in longest]
