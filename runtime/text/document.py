"""A product's text, cleaned and joined, with the way back to the caller's strings."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from typing import TypeAlias

import msgspec

from runtime._matcher import Words
from runtime._words import Boundary, find_boundaries
from runtime.errors import InputError
from runtime.strings import plain_string
from runtime.text.cleaning import WALL, Cleaned, clean

Text: TypeAlias = str | Mapping[str, str | None]
"""A plain string, or named fields such as a title and a description."""

MAX_CHARACTERS = 1_000_000


class Field(msgspec.Struct, frozen=True, gc=False):
    name: str | None
    original: str
    cleaned: Cleaned
    offset: int
    """Where the field begins in the document's text."""
    rank: int
    """Its place among the fields that the caller passed, the empty ones too."""


class Document(msgspec.Struct, frozen=True, gc=False):
    text: str
    boundaries: bytes
    fields: tuple[Field, ...]

    def key(self, start: int = 0, end: int | None = None) -> str:
        """The form in which `text[start:end]` is compared with known values."""
        return Words(self.text, self.boundaries, start, len(self.text) if end is None else end).key

    def is_edge(self, at: int) -> bool:
        """Whether a value may begin or end here: between words, and outside any number."""
        return self.boundaries[at] in (Boundary.CASE_BOUNDARY, Boundary.WORD_BOUNDARY)

    def trace(self, start: int, end: int) -> tuple[Field, int, int]:
        """The field that holds `text[start:end]`, and the offsets in its original string."""
        fields = self.fields
        field = fields[bisect_right(fields, start, key=lambda field: field.offset) - 1 if len(fields) > 1 else 0]
        return field, field.cleaned.starts[start - field.offset], field.cleaned.ends[end - 1 - field.offset]


def named_fields(text: Text) -> list[tuple[str | None, str]]:
    """The (name, string) pairs of a text, after checking its type and length."""
    fields: list[tuple[str | None, str]]
    if isinstance(text, str):
        fields = [(None, text)]
    elif isinstance(text, Mapping):
        fields = [(name, part) for name, part in text.items() if part is not None]
        for name, part in fields:
            if not isinstance(part, str):
                raise InputError(f"The field {name!r} must be a string, not {type(part).__name__}.")
    else:
        raise InputError(f"A text must be a string or a mapping of named strings, not {type(text).__name__}.")
    if (size := sum(len(part) for _, part in fields)) > MAX_CHARACTERS:
        raise InputError(f"The text has {size:,} characters, and the limit is {MAX_CHARACTERS:,}.")
    return [(name, plain_string(part)) for name, part in fields]


def text_size(text: Text) -> int:
    """The characters of all fields, after the same checks."""
    if type(text) is str and len(text) <= MAX_CHARACTERS:
        return len(text)
    return sum(len(part) for _, part in named_fields(text))


def read_document(text: Text, order: Sequence[str] = (), prose: bool = False) -> Document:
    """Clean and join a text's fields: those named in `order` first, then a title, then the others by name."""
    parts = [(None, text)] if type(text) is str and len(text) <= MAX_CHARACTERS else named_fields(text)
    if len(parts) > 1:
        ranks = [name.casefold() for name in (*order, "title", "name")]
        folded = {name: str(name).casefold() for name, _ in parts}
        places = {name: (ranks.index(fold) if fold in ranks else len(ranks), fold) for name, fold in folded.items()}
        parts.sort(key=lambda part: places[part[0]])
    fields, texts, offset = [], [], 0
    for rank, (name, original) in enumerate(parts):
        cleaned = clean(original, prose)
        if cleaned.text:
            fields.append(Field(name, original, cleaned, offset, rank))
            texts.append(cleaned.text)
            offset += len(cleaned.text) + len(WALL)
    joined = WALL.join(texts)
    return Document(joined, find_boundaries(joined), tuple(fields))


def value_key(value: str) -> str:
    """The form that the spellings of one value share: "100ML" and "100 ml" both give "100 ml"."""
    text = clean(plain_string(value)).text
    return Words(text, find_boundaries(text), 0, len(text)).key
