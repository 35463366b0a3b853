"""Matching that ignores letter case, accents, punctuation, spaces and plural endings. See csrc/loose_matching.pyx."""

from functools import lru_cache

from runtime._loose_matching import LooseMatcher, locate_words, loose_key, scan_words, strip_accents
from runtime.text.cleaning import clean

__all__ = ["LooseMatcher", "locate_words", "loose_key", "searchable_key", "split_words", "strip_accents"]

_LONGEST_SHORT_NUMBER = 4


def split_words(text: str) -> list[str]:
    """The runs of letters and of digits, in lower case and without accents."""
    return [word for _, _, word in scan_words(text)]


@lru_cache(maxsize=50_000)
def searchable_key(value: str) -> str:
    """Empty for a short number: that is in many texts by chance, and "1/2" must not meet "12"."""
    key = loose_key(clean(value).text)
    return "" if len(key) <= _LONGEST_SHORT_NUMBER and not any(map(str.isalpha, key)) else key
