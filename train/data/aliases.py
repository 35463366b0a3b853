"""Learns the abbreviations and misspellings under which a column's values appear in texts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import lru_cache

from runtime._matcher import Matcher
from runtime.text.cleaning import WALL
from runtime.text.document import Document
from runtime.values.loose_matching import locate_words, loose_key, split_words
from train.data.quantity_evidence import Row
from train.data.support import MIN_HITS, beats_chance, smoothed

_MAX_WORDS = 5
_MIN_PRECISION = 0.7
_LONGEST_ENDING = 3
_VOWELS = frozenset("aeiou")


def learn_aliases(
    rows: Sequence[Row], missing: Sequence[tuple[Document, str]], known: frozenset[str]
) -> dict[str, tuple[str, float]]:
    """The value and the reliability of each alias.

    `missing` has the values that are not in their texts, and `known` the loose keys of all values. An alias has to
    look like its value, and the texts that have it must mostly have that value.
    """
    votes = Counter(
        (key, value) for document, value in missing for key in sorted(set(_look_alikes(document, value, known)))
    )
    proposed = {key: value for (key, value), count in reversed(votes.most_common()) if count >= MIN_HITS}
    matcher, seen, hits = Matcher(proposed), Counter[str](), Counter[str]()
    for document, values in rows if proposed else ():
        for key in {key for _, _, key, _ in matcher.find(document.text, document.boundaries, 0, len(document.text))}:
            seen[key] += 1
            hits[key] += loose_key(proposed[key]) in map(loose_key, values)
    counts = Counter(value for _, values in rows for value in values)

    def holds(key: str, value: str) -> bool:
        # One or two letters look like too much, unless they are a name's initials.
        shorter, longer = sorted((split_words(key), split_words(value)), key=lambda words: len("".join(words)))
        weak = len("".join(shorter)) < 3 and len(longer) == 1
        if weak and not beats_chance(hits[key], seen[key], seen[key] * counts[value] / len(rows)):
            return False
        return hits[key] >= max(MIN_HITS, _MIN_PRECISION * seen[key])

    return {key: (value, smoothed(hits[key], seen[key])) for key, value in proposed.items() if holds(key, value)}


def _look_alikes(document: Document, value: str, known: frozenset[str]) -> Iterator[str]:
    """The keys of the phrases that could be the value in another spelling."""
    target, words = tuple(split_words(value)), locate_words(document.text)
    if not target or len(target) > _MAX_WORDS or not any(word.isalpha() for word in target):
        return
    for first, (start, _, word) in enumerate(words):
        if word[:1] != target[0][:1] or not document.is_edge(start):
            continue
        for last in range(first, min(first + _MAX_WORDS, len(words))):
            end = words[last][1]
            phrase = document.text[start:end]
            # A single letter is an abbreviation only as a capital.
            if WALL in phrase or not document.is_edge(end) or (len(phrase) == 1 and phrase.islower()):
                continue
            folded = tuple(each for *_, each in words[first : last + 1])
            if _resembles(folded, target) and loose_key(phrase) not in known:
                yield document.key(start, end)


def _resembles(phrase: tuple[str, ...], value: tuple[str, ...]) -> bool:
    if len(phrase) == len(value):
        return all(map(_same_word, phrase, value))
    short, long = sorted((phrase, value), key=len)
    return short == ("".join(word[0] for word in long),) and short[0].isalpha()


@lru_cache(maxsize=10_000)
def _same_word(one: str, other: str) -> bool:
    """As "med" and "medium", "blk" and "black", or "grey" and "gray"."""
    if one[:1] != other[:1] or not (one + other).isalpha():
        return one == other
    short, long = sorted((one, other), key=len)
    if long.startswith(short):
        # A much longer word in a text is another word, as "carpet" is no "car".
        return short == one or len(short) == 1 or len(long) - len(short) <= _LONGEST_ENDING
    letters = iter(long)
    if _VOWELS.isdisjoint(short[1:]) and short.isascii() and all(letter in letters for letter in short):
        return True
    shared = sum(block.size for block in SequenceMatcher(None, short, long).get_matching_blocks())
    return len(short) > 3 and shared >= len(long) - 1
