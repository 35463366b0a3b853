"""Ranges of numbers, such as "8-12 oz", "8 to 12 oz" and "8oz-12oz". One end of a range is not the product's value."""

import re
from collections.abc import Iterator

_NUMBER = r"\d{1,6}+(?:,\d{3}){0,3}+(?:[.,]\d{1,3}+)?+"
_UNIT = r"""\ ?(?:fl\.?\ ?oz|°?[^\W\d_]{1,6}|[%"'°])"""
# Digits that follow a letter or a hyphen, or that go on with another, belong to a code such as "DDR4-3200".
_RANGE = re.compile(
    rf"""(?=\d) (?<![\w./#-]) (?<!\d,) (?P<low>{_NUMBER}) (?P<unit>{_UNIT})?? (?P<joiner>\ ?[-~]\ ?|\ to\ )
    (?P<high>{_NUMBER}) (?![\d/]|-\d) (?(unit)(?P=unit)(?![^\W\d_]))""",
    re.VERBOSE | re.IGNORECASE,
)
# A count and a size: "Pack of 2-12 oz" and "2-12 oz bags".
_BEFORE_COUNT = re.compile(r"\b(?:pack|set|case|box|lot) of $", re.IGNORECASE)
_AFTER_SIZE = re.compile(rf"{_UNIT}\.? (?:bags|bars|bottles|boxes|cans|jars|packs|packets|pouches)\b", re.IGNORECASE)
# Titles part their phrases with " - ", and the number of "iPhone 12 - 64 GB" belongs to the word before it.
_BEFORE_SPACED = re.compile(r"(?:^|\n|[(\[]|[,;:|] |\b(?:for|from|fits|holds|ages?|sizes?) )$", re.IGNORECASE)
_REACH = 50


def find_ranges(text: str, start: int, end: int) -> Iterator[re.Match[str]]:
    """The ranges in and around this part of the text."""
    for match in _RANGE.finditer(text, max(start - _REACH, 0), end + _REACH):
        if _size(match["low"]) < _size(match["high"]) and (match["unit"] or not _is_two_values(text, match)):
            yield match


def whole_range(text: str, start: int, end: int) -> tuple[int, int] | None:
    """The place of "8-12 oz", given that of "12 oz". None unless the span has just one end of a range."""
    for match in find_ranges(text, start, end):
        if (start <= match.start("low") < end) != (start <= match.start("high") < end):
            return min(start, match.start()), max(end, match.end())
    return None


def _size(number: str) -> float:
    return float(re.sub(r",(?=\d{3})", "", number).replace(",", "."))


def _is_two_values(text: str, match: re.Match[str]) -> bool:
    before = text[max(match.start() - _REACH, 0) : match.start()]
    if match["joiner"] == " - " and not _BEFORE_SPACED.search(before):
        return True
    return "-" in match["joiner"] and bool(_BEFORE_COUNT.search(before) or _AFTER_SIZE.match(text, match.end()))
