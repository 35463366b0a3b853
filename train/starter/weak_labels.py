"""Distant supervision (Mintz et al. 2009): labelling a shop's titles by the starter's lists, where that is safe."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from itertools import takewhile
from typing import NamedTuple

from runtime.values.labels import ABSENT, Label
from train.starter.grammar import words_in
from train.starter.knowledge import BRAND, Starter

_BREAK_BEFORE = re.compile(r"(^|[,;:|(\[]|\s[-–—/]|\b(size|in|colou?r))\s*$", re.IGNORECASE)
_BREAK_AFTER = re.compile(r"\s*($|[,;:|()\[\]®™]|[-–—/]\s|(flavou?r|scent|fragrance))", re.IGNORECASE)
_BREAK = re.compile(r"[,;:|()\[\]]\s*|\s[-–—]\s+|\s(?=flavou?r|scent|fragrance\b(?!.free))", re.IGNORECASE)
_DETAIL = re.compile(r"(?!(with|for|in|colou?r)\b)[^\s\d]+( [^\s\d]+){0,3}", re.IGNORECASE)
_JOINED = re.compile(r"\w\w|\w['’./-]\w|\d,\d\d\d|\W\.\d")
_NAME_END = re.compile(r"[,;:|(\[®™]|\s[-–—/]\s|$")
_NO_NAME = re.compile(r"\d\d|^\W|[^\w.'’]$|\b(the|of|by|for|and|with)$", re.IGNORECASE)
_MAX_NAME_WORDS = 2


class _Phrase(NamedTuple):
    start: int
    end: int
    attribute: str | None
    """None for the product's noun and other words that are known to be no value."""


class WeakTitle(NamedTuple):
    trade: str | None
    labels: dict[str, Label]


def label_titles(starter: Starter, titles: Sequence[str], categories: Sequence[str | None]) -> list[WeakTitle]:
    """A title whose trade is unknown gets at most a brand, since "Orange" may then be a color, a flavor or a scent."""
    finders = [starter.grammar.finder(title) for title in titles]
    trades = _trades(starter, finders, categories)
    openings = defaultdict(list)
    for title in dict.fromkeys(titles):
        openings[_opening(starter, title)].append(title.casefold().split())
    shared = {first: _common_words(own) for first, own in openings.items() if len(own) > 1}
    labelled = []
    for title, find, trade in zip(titles, finders, trades, strict=True):
        phrases = _phrases(starter, title, find, trade)
        labels = _values(starter, title, phrases, trade) if trade else {}
        if brand := _brand(title, phrases, shared.get(_opening(starter, title))):
            labels[BRAND] = Label.of(brand)
        labelled.append(WeakTitle(trade, labels))
    return labelled


def _trades(
    starter: Starter, finders: Sequence[Callable[[str], list[tuple[int, int]]]], categories: Sequence[str | None]
) -> list[str | None]:
    """The trade whose nouns cover most of a title. In a tie, or with no noun, the category's usual trade."""
    votes = [
        Counter({it: size for it in starter.trades if (size := sum(end - start for start, end in find(f"{it} items")))})
        for find in finders
    ]
    usual: defaultdict[str | None, Counter[str]] = defaultdict(Counter)
    for own, category in zip(votes, categories, strict=True):
        usual[category].update(own.keys())
    sizes, trades = Counter(categories), []
    for own, category in zip(votes, categories, strict=True):
        shares = {trade: count / sizes[category] for trade, count in usual[category].items()}
        scores = {trade: (own[trade] + 0.01) * share for trade, share in shares.items() if own[trade] or share > 0.5}
        trades.append(max(scores, key=scores.__getitem__, default=None))
    return trades


def _phrases(
    starter: Starter, title: str, find: Callable[[str], list[tuple[int, int]]], trade: str | None
) -> list[_Phrase]:
    """The longest known phrases that do not overlap. Of two attributes, the trade's commoner one gets the words."""
    lists: list[tuple[str | None, str]] = [("Gender", "gender"), (None, "puff")]
    if trade:
        slots = sorted(starter.trades[trade].items(), key=lambda it: -it[1].chance)
        lists[:0] = [*((name, it.values) for name, it in slots), (None, f"{trade} items"), (None, f"{trade} extras")]
    found = [_Phrase(*place, name) for name, own in lists for place in find(own) if _is_whole(title, *place)]
    kept: list[_Phrase] = []
    for phrase in sorted(found, key=lambda it: it.start - it.end):
        holders = starter.attributes[phrase.attribute].within if phrase.attribute else ()
        if all(it.end <= phrase.start or phrase.end <= it.start or it.attribute in holders for it in kept):
            kept.append(phrase)
    return sorted(kept, key=lambda it: it.start)


def _is_whole(title: str, start: int, end: int) -> bool:
    joined = ((at, _JOINED.match(title, at - back)) for at in (start, end) for back in (1, 2) if at >= back)
    return not any(match and at < match.end() for at, match in joined)


def _values(starter: Starter, title: str, phrases: Sequence[_Phrase], trade: str) -> dict[str, Label]:
    """The attributes that the trade lacks are absent. Those with no safe value stay unknown."""
    starts, ends = {it.start for it in phrases}, {it.end for it in phrases}
    values, unsure = defaultdict(list), set()
    for start, end, name in phrases:
        if name is None:
            continue
        if starter.attributes[name].open and name != "Size":
            start, end = _whole_value(title, _Phrase(start, end, name), phrases)
        words = title[start:end]
        values[name].append(words)
        opens, closes = bool(_BREAK_BEFORE.search(title[:start])), bool(_BREAK_AFTER.match(title, end))
        if any(map(str.isalpha, words)) and len(words) > 2:
            opens, closes = opens or start - 1 in ends, closes or end + 1 in starts
        if starter.attributes[name].open and not (opens and closes):
            unsure.add(name)
    absent = {name: ABSENT for name in starter.attributes if name not in (BRAND, *starter.trades[trade])}
    return absent | {name: Label.of(*dict.fromkeys(own)) for name, own in values.items() if name not in unsure}


def _whole_value(title: str, phrase: _Phrase, phrases: Sequence[_Phrase]) -> tuple[int, int]:
    """A short detail between two breaks is one value, such as "Regatta Navy", if no other attribute is in it."""
    start = max((it.end() for it in _BREAK.finditer(title, 0, phrase.start)), default=0)
    end = next((it.start() for it in _BREAK.finditer(title, phrase.end)), len(title))
    inside = {it.attribute for it in phrases if start <= it.start < end}
    words = title[start:end].rstrip()
    if start and inside == {phrase.attribute} and _DETAIL.fullmatch(words):
        return start, start + len(words)
    return phrase.start, phrase.end


def _opening(starter: Starter, title: str) -> tuple[str, ...]:
    """The first word or, after a common one such as "Nature's" or "The", the first two."""
    words = title.casefold().split()
    is_common = starter.grammar.words.issuperset(words_in(" ".join(words[:1])))
    return tuple(words[: 1 + is_common])


def _common_words(titles: Sequence[Sequence[str]]) -> int:
    return len(list(takewhile(lambda words: len(set(words)) == 1, zip(*titles, strict=False))))


def _brand(title: str, phrases: Sequence[_Phrase], shared: int | None) -> str | None:
    """The few unknown words that open the title, as far as they are `shared` by the titles with the same opening."""
    nouns = [it for it in phrases if it.attribute is None]
    # Of two nouns, a shared first one may be part of the name, as in "Hilltop Tea Jasmine Green Tea".
    stops = [it.start for it in phrases if not (shared and len(nouns) > 1 and it is nouns[0])]
    end = min([it.start() for it in _NAME_END.finditer(title)] + stops)
    words = title[:end].split()[:shared]
    name = " ".join(words)
    is_name = 0 < len(words) <= _MAX_NAME_WORDS + bool(shared) and not _NO_NAME.search(name)
    return name if is_name else None
