"""How a column writes what a text says. `train.data.conventions` learns it from the filled cells."""

import re
from collections.abc import Sequence
from functools import cached_property

import msgspec

from runtime._matcher import Matcher
from runtime.text.document import Document, value_key
from runtime.values.loose_matching import loose_key
from runtime.values.quantities import Quantity
from runtime.values.quantity_rules import Candidate, Converted, QuantityRules
from runtime.values.spelling import Spelling

__all__ = ["DIGIT_CODE", "Candidate", "Convention", "Converted", "Slice"]

DIGIT_CODE = re.compile(r"(?<!\d)(?<!\d[.,])\d{8,20}(?![.,]?\d)")


class Slice(msgspec.Struct, frozen=True, array_like=True):
    """The part of a long digit code that the column keeps, such as the maker's number in a barcode."""

    start: int
    end: int
    reliability: float


class Convention(msgspec.Struct, frozen=True, omit_defaults=True, dict=True):
    """With no arguments, a phrase is copied as it stands."""

    aliases: dict[str, str] = {}
    """The `value_key` of words in texts, and the value that they stand for."""
    alias_reliability: dict[str, float] = {}
    """An alias with no entry was given by the user, and is trusted."""
    known: dict[str, tuple[str, ...]] = {}
    """The column's values by their `loose_key`, the commonest spelling first. Short numbers are left out."""
    known_reliability: float = 1.0
    prefers_known: bool = True
    """False where the shop follows each text's spelling more often than its own earlier cells."""
    spelling: Spelling = Spelling()
    quantities: QuantityRules | None = None
    slices: dict[int, Slice] = {}
    """By the length of the code."""

    def convert(self, phrase: str) -> list[Converted]:
        """The values that the column would write for a phrase of a cleaned text, best first. There is always one."""
        if self.aliases and (key := value_key(phrase)) in self.aliases:
            return [Converted(self.aliases[key], self.alias_reliability.get(key, 1.0))]
        if self.slices and phrase.isdecimal() and (part := self.slices.get(len(phrase))):
            return [Converted(phrase[part.start : part.end], part.reliability)]
        if self.quantities and not self.quantities.verbatim and (found := self.quantities.convert(phrase)):
            return found
        respelled = Converted(self.spelling.apply(phrase), self.spelling.reliability)
        if not self.known or not (spellings := self.known.get(loose_key(phrase))):
            return [respelled]
        value = spellings[0]
        if len(spellings) > 1:
            # "Short" and "Shorts" share a key, and a column may have both.
            value = next((each for each in spellings if each.casefold() == phrase.casefold()), value)
        if value == respelled.value:
            return [Converted(value, max(self.known_reliability, respelled.reliability))]
        known = Converted(value, self.known_reliability)
        return [known] if self.prefers_known else [respelled, known]

    def scan(self, document: Document, quantities: Sequence[Quantity]) -> list[Candidate]:
        """The document's quantities and digit codes that could fill the column.

        `quantities` comes from `find_quantities`, once for all columns.
        """
        found = self.quantities.scan(document.text, quantities) if self.quantities else []
        if self.slices:
            for code in DIGIT_CODE.finditer(document.text):
                if part := self.slices.get(len(code[0])):
                    found.append(Candidate(*code.span(), code[0][part.start : part.end], part.reliability))
        return found

    def find_aliases(self, document: Document) -> list[Candidate]:
        matches = self._alias_matcher.find(document.text, document.boundaries, 0, len(document.text))
        return [
            Candidate(start, end, value, self.alias_reliability.get(key, 1.0)) for start, end, key, value in matches
        ]

    @cached_property
    def _alias_matcher(self) -> "Matcher[str]":
        return Matcher(self.aliases)
