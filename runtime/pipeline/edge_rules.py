"""The rules for a value's edges, as one model's labels allow them."""

from functools import lru_cache, partial

from runtime._candidates import is_plain
from runtime.model.profile import CatalogueProfile
from runtime.text.document import Document, value_key
from runtime.text.ranges import whole_range
from runtime.text.span_edges import has_cues, names_another_product, negated_phrase, stated_value, trim
from runtime.values.knowledge import Knowledge

_name_key = lru_cache(maxsize=1024)(value_key)


class EdgeRules:
    """They leave a plain span as it is, unless its surroundings have cues."""

    has_cues = staticmethod(has_cues)

    def __init__(self, profile: CatalogueProfile, knowledge: Knowledge) -> None:
        self._profile, self._knowledge = profile, knowledge

    def apply(self, document: Document, start: int, end: int, attribute: str) -> tuple[int, int] | None:
        """Where the span lies under the rules, if any of it is left. A value that the labels have stays as it is."""
        knowledge = self._knowledge
        if attribute in self._profile.own_only and names_another_product(document.text, start):
            return None
        phrase = negated_phrase(document.text, start, end)
        if phrase and attribute not in self._profile.negatable and not attribute.endswith("?"):
            return phrase if knowledge.spelling(attribute, document.key(*phrase)) is not None else None
        if attribute in self._profile.whole_ranges:
            start, end = whole_range(document.text, start, end) or (start, end)
        if is_plain(document.text[start:end], attribute):
            return start, end
        if knowledge.spelling(attribute, document.key(start, end)) is None:
            start, end = trim(document, start, end, partial(knowledge.has_at_edge, attribute))
        key = document.key(start, end)
        if key == _name_key(attribute):
            if stated := stated_value(document, end):
                start, end = trim(document, *stated, partial(knowledge.has_at_edge, attribute))
            elif knowledge.spelling(attribute, key) is None:
                return None
        return (start, end) if start < end else None
