"""Each attribute's known values, with counts: the knowledge of Shinzato et al. (2022)."""

import heapq
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, Self, TypeAlias

import msgspec

from runtime._matcher import Matcher, Words
from runtime.errors import InputError
from runtime.strings import plain_string
from runtime.text.document import Document, value_key

MAX_VALUE_CHARACTERS = 300


class ValueStats(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """How often one key was a value of one attribute."""

    labelled: int
    """The training texts in which it was the attribute's value."""
    occurrences: int
    """The training texts that held it and had a label for the attribute. Blanks say nothing."""
    spelling: str = ""
    """Empty for a value of the starter knowledge that the shop has never had. Only the reader sees that."""
    listed: bool = False
    """Whether it was named as a value without a text to show it in."""


StatsByAttribute: TypeAlias = dict[str, ValueStats]
Table: TypeAlias = dict[str, StatsByAttribute]
"""Key to attribute to statistics."""
Match: TypeAlias = tuple[int, int, str, StatsByAttribute]
"""Start and end in a document's text, the key, and the attributes that have it."""


class Matches(NamedTuple):
    values: list[Match]
    words: list[Match]
    patterns: list[Match]


class Tables(msgspec.Struct, frozen=True):
    values: Table = {}
    words: Table = {}
    """The single words of the values."""
    patterns: Table = {}
    """The values that have digits, with each digit as 0."""


class Knowledge:
    """Known values, and the search for them. It never changes: `with_values` makes a new one."""

    def __init__(self, tables: Tables | None = None) -> None:
        self.tables = tables or Tables()
        self._values = Matcher(self.tables.values)
        self._words = Matcher(self.tables.words)
        self._patterns = Matcher(self.tables.patterns)

    def __reduce__(self) -> tuple[Any, ...]:
        return Knowledge, (self.tables,)

    def find_values(self, document: Document, start: int = 0, end: int | None = None) -> list[Match]:
        return self._values.find(document.text, document.boundaries, start, len(document.text) if end is None else end)

    def find(self, document: Document, start: int, end: int) -> Matches:
        """Everything known in a part of the document."""
        words = Words(document.text, document.boundaries, start, end)
        return Matches(self._values.find_in(words), self._words.find_in(words), self._patterns.find_in(words, True))

    def spelling(self, attribute: str, key: str) -> str | None:
        stats = (by_attribute := self.tables.values.get(key)) and by_attribute.get(attribute)
        return (stats.spelling or None) if stats else None

    def knows(self, attribute: str) -> bool:
        """Whether the attribute has any values."""
        return attribute in self._stats

    def count(self, attribute: str) -> int:
        """How many values and aliases the attribute has."""
        return len(self._stats.get(attribute, ()))

    def examples(self, attribute: str) -> int:
        """How many of the training labels of the attribute were in their texts."""
        return sum(stats.labelled for stats in self._stats.get(attribute, ()))

    def most_frequent(self, attribute: str, count: int) -> list[ValueStats]:
        """An attribute's values, the most frequent first, and otherwise in the order they came in."""
        own = (stats for stats in self._stats.get(attribute, ()) if stats.spelling)
        return heapq.nlargest(count, own, key=lambda stats: stats.labelled)

    def has_at_edge(self, attribute: str, symbol: str) -> bool:
        """Whether one of the attribute's values begins or ends with this character."""
        return (attribute, symbol) in self._edges

    @cached_property
    def listed(self) -> dict[str, dict[str, str]]:
        """For each attribute that has listed values, their spellings by their keys."""
        spellings = defaultdict[str, dict[str, str]](dict)
        for key, by_attribute in self.tables.values.items():
            for attribute, stats in by_attribute.items():
                if stats.listed:
                    spellings[attribute][key] = stats.spelling
        return dict(spellings)

    @cached_property
    def _edges(self) -> set[tuple[str, str]]:
        values = self.tables.values.items()
        return {(name, edge) for key, by_attribute in values for edge in (key[0], key[-1]) for name in by_attribute}

    @cached_property
    def _stats(self) -> dict[str, list[ValueStats]]:
        grouped = defaultdict(list)
        for by_attribute in self.tables.values.values():
            for attribute, stats in by_attribute.items():
                grouped[attribute].append(stats)
        return dict(grouped)

    def with_values(self, values: Iterable[tuple[str, Iterable[str]]], respelled: Container[str] = ()) -> Self:
        """Knowledge that also lists these values, each attribute's as a list or as a mapping to aliases.

        A value that was known keeps its counts and, unless its attribute is `respelled`, its spelling. An alias
        takes the spelling of its value.
        """
        table = dict(self.tables.values)

        def add(attribute: str, written: str, spelling: str | None) -> str:
            written = _checked_value(attribute, written)
            key = value_key(written)
            by_attribute = table.get(key, {})
            old = by_attribute.get(attribute) or ValueStats(0, 0)
            kept = "" if attribute in respelled and not old.listed else old.spelling
            new = ValueStats(old.labelled, old.occurrences, spelling or kept or written.strip(), listed=True)
            if key:
                table[key] = {**by_attribute, attribute: new}
            return new.spelling

        for attribute, listed in values:
            for value in _checked_list(attribute, listed):
                aliases = _checked_list(attribute, listed[value]) if isinstance(listed, Mapping) else ()
                spelling = add(attribute, value, None)
                for alias in aliases:
                    add(attribute, alias, spelling)
        return type(self)(msgspec.structs.replace(self.tables, values=table))


def _checked_list(attribute: str, listed: Iterable[str]) -> Iterable[str]:
    if isinstance(listed, str) or not isinstance(listed, Iterable):
        raise InputError(f"The values and aliases of {attribute!r} must be lists of strings, not {listed!r:.60}.")
    return listed


def _checked_value(attribute: str, value: str) -> str:
    if not isinstance(value, str) or len(value) > MAX_VALUE_CHARACTERS:
        raise InputError(
            f"A value of {attribute!r} must be a string of at most {MAX_VALUE_CHARACTERS} characters, "
            f"not {value!r:.60}."
        )
    return plain_string(value)
