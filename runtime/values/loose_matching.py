"""Matching that ignores letter case, accents, punctuation, spaces and plural endings."""

import unicodedata
from bisect import bisect_left
from collections.abc import Mapping
from functools import lru_cache
from typing import Generic, TypeVar

import regex

from runtime.text.cleaning import WALL, clean
from runtime.text.document import Document

_Entry = TypeVar("_Entry")

_UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0010ffff"
# The point of "1.5" and ".5", the stroke of "1/2" and the plus of "A+" tell values apart. The hyphens of a code do not.
_NUMBER = r"(?<![\w.])\.\d+|(?<!\w[-/:]?)(?:\d{1,3}[-/ ](?=\d\d?/))?\d{1,3}[-/:]\d{1,2}(?![-/.,]?\d)|\d+(?:[.,]\d+)*"
_WORD = regex.compile(rf"[^\P{{L}}{_UNSPACED}][^\W\d_{_UNSPACED}]*(?:'[sS]\b)?|{_NUMBER}|\p{{L}}\p{{M}}*|\+")
_NUMBER_MARKS = str.maketrans(",-:", ".//", "'")
_ACCENT = regex.compile(r"[\u0300-\u036f]")
_SILENT_E = regex.compile(r"(?<=ch|sh|ss|..[xzo]|...[lrnd])e$")
_LONGEST_GAP = 3
_HEAD = 3
_LONGEST_SHORT_NUMBER = 4


def strip_accents(text: str) -> str:
    return text if text.isascii() else unicodedata.normalize("NFC", _ACCENT.sub("", unicodedata.normalize("NFD", text)))


def split_words(text: str) -> list[str]:
    """The runs of letters and of digits, in lower case and without accents."""
    return [_fold(word) for word in _WORD.findall(text)]


def loose_key(phrase: str) -> str:
    """The form that "T-shirt" and "Tshirts" share, as do "ocean-blue" and "Ocean Blue", or "Café" and "cafe"."""
    if phrase.isascii() and phrase.isalpha():
        return _stem(phrase.lower())
    words = split_words(phrase)
    return _join("".join(words[:-1]), "".join(map(_singular, words[:-1])), words[-1]) if words else ""


@lru_cache(maxsize=50_000)
def searchable_key(value: str) -> str:
    """Empty for a short number: that is in many texts by chance, and "1/2" must not meet "12"."""
    key = loose_key(clean(value).text)
    return "" if len(key) <= _LONGEST_SHORT_NUMBER and not any(map(str.isalpha, key)) else key


def _join(whole: str, singular: str, last: str) -> str:
    """The key of a last word after others, which are given as they stand and in the singular."""
    # An "s" inside a code is no plural, and neither is that of "Model S".
    joined = (singular if (whole + last).isalpha() else whole) + last
    return _stem(joined) if len(last) > 1 else joined


def _fold(word: str) -> str:
    return strip_accents(word.casefold()).translate(_NUMBER_MARKS)


def _singular(word: str) -> str:
    return word[:-1] if len(word) > 3 and word[-1] == "s" and word[-2] != "s" and word[-4:].isalpha() else word


def _stem(word: str) -> str:
    word = _singular(word)
    if len(word) < 4 or word[-1] != "e":
        return word
    return word[:-2] + "y" if word[-2] == "i" else _SILENT_E.sub("", word)


@lru_cache(maxsize=1)
def locate_words(text: str) -> list[tuple[int, int, str]]:
    """The start, end and folded form of each word. The last text is kept, as each column asks for it in turn."""
    if text.isascii() and "'" not in text:
        return [(*match.span(), match[0]) for match in _WORD.finditer(text.lower().translate(_NUMBER_MARKS))]
    return [(*match.span(), _fold(match[0])) for match in _WORD.finditer(text)]


class LooseMatcher(Generic[_Entry]):
    """Searches texts for the loose keys of `entries`. One matcher can serve all columns."""

    def __init__(self, entries: Mapping[str, _Entry]) -> None:
        self.entries = entries
        self._keys = sorted(entries)
        self._heads = {key[:size] for key in entries for size in range(1, _HEAD + 1)}

    def find(self, document: Document) -> list[tuple[int, int, str, _Entry]]:
        """(start, end, key, entry) for every key in the text, ordered by start, then end."""
        text, is_edge = document.text, document.is_edge
        words, found = locate_words(text), []
        for first, (start, previous_end, head) in enumerate(words):
            if head[:_HEAD] not in self._heads or not is_edge(start):
                continue
            whole = singular = ""
            for last in range(first, len(words)):
                at, end, word = words[last]
                if at - previous_end > _LONGEST_GAP or WALL in text[previous_end:at]:
                    break
                key = _join(whole, singular, word)
                if key in self.entries and is_edge(end) and (len(key) > 2 or _stands_alone(text, start, end, key)):
                    found.append((start, end, key, self.entries[key]))
                whole, singular, previous_end = whole + word, singular + _singular(word), end
                if not self._continues(whole) and (singular == whole or not self._continues(singular)):
                    break
        return found

    def _continues(self, beginning: str) -> bool:
        index = bisect_left(self._keys, beginning)
        return index < len(self._keys) and self._keys[index].startswith(beginning)


def _stands_alone(text: str, start: int, end: int, key: str) -> bool:
    """The "L" of "2L" is no size, and neither is "x l"."""
    return end - start == len(key) and not (text[start - 1 : start].isdecimal() or text[end : end + 1].isdecimal())
