"""A column's house style, which also applies to values that it has never had."""

import re
from typing import Literal, TypeAlias

import msgspec
import regex

from runtime.values.loose_matching import strip_accents

Case: TypeAlias = Literal["keep", "lower", "upper", "title", "sentence"]
Ending: TypeAlias = Literal["keep", "plural", "singular"]

_PUNCTUATION = regex.compile(r"[^\p{L}\p{M}\p{N}]+")
_WORD = regex.compile(r"\p{L}[\p{L}\p{M}']*")


class Spelling(msgspec.Struct, frozen=True, omit_defaults=True):
    case: Case = "keep"
    joiner: str | None = None
    """What replaces each run of spaces and punctuation, as in "ocean-blue". None leaves them."""
    accents: bool = True
    ending: Ending = "keep"
    reliability: float = 1.0

    def apply(self, phrase: str) -> str:
        if self.ending != "keep" and phrase[-3:].replace("'", "").isalpha():
            phrase = _plural(phrase) if self.ending == "plural" else _singular(phrase)
        if self.joiner is not None:
            phrase = self.joiner.join(filter(None, _PUNCTUATION.split(phrase.replace("'", "")))) or phrase
        if not self.accents:
            phrase = strip_accents(phrase)
        match self.case:
            case "lower":
                return phrase.lower()
            case "upper":
                return phrase.upper()
            case "title":
                return _WORD.sub(lambda word: word[0].capitalize(), phrase)
            case "sentence":
                return phrase.capitalize()
        return phrase


def split_cell(cell: str, separator: str | None) -> list[str]:
    """The values of a cell, in a column that puts `separator` between several."""
    mark = separator and (separator.strip() or separator)
    if not mark or mark not in cell:
        return [cell]
    # The comma of "1,5 l" and the stroke of "1/2" part nothing.
    parts = re.split(rf"(?<!\d){mark}|{mark}(?!\d)", cell) if mark in ",/" else cell.split(mark)
    return [part.strip() for part in parts if part.strip()] or [cell]


def _plural(phrase: str) -> str:
    lower = phrase.lower()
    if lower.endswith(("ss", "x", "ch", "sh")):
        return phrase + "es"
    if lower.endswith("y") and lower[-2:-1] not in "aeiou":
        return phrase[:-1] + "ies"
    return phrase if lower.endswith("s") else phrase + "s"


def _singular(phrase: str) -> str:
    lower = phrase.lower()
    if lower.endswith(("sses", "xes", "ches", "shes", "'s")):
        return phrase[:-2]
    if len(lower) > 4 and lower.endswith("ies"):
        return phrase[:-3] + "y"
    return phrase[:-1] if len(lower) > 3 and lower.endswith("s") and not lower.endswith(("ss", "us")) else phrase
