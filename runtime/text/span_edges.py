"""Rules for where a value begins and ends: no decoration, no half of a bracket, and not the attribute's own name."""

import re
from collections.abc import Callable

from runtime.text.cleaning import WALL
from runtime.text.document import Document
from runtime.text.ranges import find_ranges

_CLOSER_OF = {"(": ")", "[": "]", "{": "}", "【": "】", "「": "」", "«": "»"}
_OPENER_OF = {closer: opener for opener, closer in _CLOSER_OF.items()}
_BRACKET = re.compile(f"[{re.escape(''.join([*_CLOSER_OF, *_OPENER_OF]))}]")
_FIRST = re.compile(r"[^\W_]|[$€£¥₹¢<>≤≥±⌀]|[#+.-]\.?\d")
_LAST = re.compile(r"[^\W_]$|[$€£¥₹¢%‰°+#.]$|\d ?['\"]+$|s'$")
# What follows "Name: " up to a separator, the end of a sentence, or the next name.
_STATED_VALUE = re.compile(rf" ?: ?(.{{1,80}}?)(?=[;|{WALL}]|[,.] | [-/] | \(| \w+ ?: |\.?$)")
_MAX_STATED_WORDS = 4
# Only negations that leave no doubt. The network learns the others, from derived examples.
_NEGATING_PREFIX = re.compile(r"\b(?:non[- ]|not |faux[- ]|fake |imitation )$", re.IGNORECASE)
_NEGATING_SUFFIX = re.compile(r"-free\b(?! (?:ship|deliver|return|gift))", re.IGNORECASE)
_NEGATING_LAST = frozenset("ntxeNTXE")
_OTHER_PRODUCT = re.compile(
    r"\b(?:compatible (?:with|for)|replacement for|for use with|(?:works|goes|pairs) (?:well )?with|also bought:?)"
    r"(?: [\w'&]+){0,2} $",
    re.IGNORECASE,
)
# Every match of the three patterns above holds one of these.
_CUE = re.compile("non|not |faux|fake|tation |-free|ible |ment for|[esl] with|bought")
_CUE_REACH = 60


def has_cues(text: str, start: int, end: int) -> bool:
    """A quick test: without cues, no span in this stretch is negated, names another product or cuts a range."""
    around = text[max(start - _CUE_REACH, 0) : end + len("-free")].lower()
    return _CUE.search(around) is not None or any(find_ranges(text, start, end))


def trim(document: Document, start: int, end: int, is_allowed: Callable[[str], bool]) -> tuple[int, int]:
    """The span with its brackets paired and without symbols at its edges, less those that `is_allowed`.

    The result is empty if nothing else is left.
    """
    text, before = document.text, None
    while start < end and before != (start, end):
        before = start, end
        start, end = _pair_brackets(text, start, end)
        while start < end and not (_may_begin(text, start, end) or is_allowed(text[start])):
            start += 1
        while start < end and not (_may_end(document, start, end) or is_allowed(text[end - 1])):
            end -= 1
    return start, end


def stated_value(document: Document, name_end: int) -> tuple[int, int] | None:
    """The value of "Name: value", given where the name ends. A longer stretch is a sentence, not a value."""
    match = _STATED_VALUE.match(document.text, name_end)
    return match.span(1) if match and len(match[1].split()) <= _MAX_STATED_WORDS else None


def negated_phrase(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The whole of "Non-Leather" or "Leather-Free", given the place of "Leather"."""
    if suffix := _NEGATING_SUFFIX.match(text, end):
        return start, suffix.end()
    prefix = text[start - 2 : start - 1] in _NEGATING_LAST and _NEGATING_PREFIX.search(text, max(start - 10, 0), start)
    return (prefix.start(), end) if prefix else None


def names_another_product(text: str, start: int) -> bool:
    """Whether this place is among the first three words after such as "compatible with"."""
    low = max(start - _CUE_REACH, 0)
    before = text[low:start].lower()
    return ("with" in before or "for" in before or "also" in before) and bool(_OTHER_PRODUCT.search(text, low, start))


def _may_begin(text: str, start: int, end: int) -> bool:
    quotes_a_part = text[start] in "'\"" and text[start] in text[start + 1 : end]
    return bool(_FIRST.match(text, start, end)) or text[start] in _CLOSER_OF or quotes_a_part


def _may_end(document: Document, start: int, end: int) -> bool:
    text, last = document.text, document.text[end - 1]
    is_accent = not document.boundaries[end - 1] and end - 1 > start
    quotes_a_part = last in "'\"" and last in text[start : end - 1]
    return bool(_LAST.search(text, max(start, end - 4), end)) or last in _OPENER_OF or is_accent or quotes_a_part


def _pair_brackets(text: str, start: int, end: int) -> tuple[int, int]:
    """Take in a partner that touches the span. Otherwise cut at the lone bracket."""
    opened: list[int] = []
    for match in _BRACKET.finditer(text, start, end):
        at = match.start()
        if match[0] in _CLOSER_OF:
            opened.append(at)
        elif opened and text[opened[-1]] == _OPENER_OF[match[0]]:
            opened.pop()
        elif at < end - 1 and text[start - 1 : start] == _OPENER_OF[match[0]]:
            return start - 1, end
        else:
            return (start, at) if at - start >= end - at - 1 else (at + 1, end)
    if not opened:
        return start, end
    at = opened[-1]
    if at == start:
        return start + 1, end
    return (start, end + 1) if text[end : end + 1] == _CLOSER_OF[text[at]] else (start, at)
