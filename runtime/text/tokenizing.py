"""Text to token ids, with offsets."""

from dataclasses import dataclass
from typing import Any

import msgspec
import numpy as np
import tokenizers
from numpy.typing import NDArray

from runtime._words import describe_tokens
from runtime.text.cleaning import WALL, clean
from runtime.text.document import Document

_LONG_BLOCK = 10_000


class SpecialTokens(msgspec.Struct, frozen=True):
    cls: int
    sep: int
    pad: int
    unk: int
    seen: int
    unseen: int


@dataclass(frozen=True, slots=True)
class Tokens:
    ids: list[int]
    table: NDArray[np.int32]
    """For each token: its offsets in the document's text, its `Edge` bits and its shape."""


class Tokenizer:
    """A Hugging Face tokenizer that never cuts, pads, or reads typed text as a special token."""

    def __init__(self, definition: str, special: SpecialTokens, verbatim: bool = False) -> None:
        """With `verbatim`, no space is put before a text, and a span may cross a colon."""
        self._verbatim = verbatim
        # With a space in front, byte-level vocabularies spell the first word like any other.
        self._lead = "" if verbatim else " "
        self.definition = definition
        self.special = special
        self._backend = tokenizers.Tokenizer.from_str(definition)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        # A Unigram vocabulary holds its special tokens as ordinary pieces too.
        self._reserved = frozenset(msgspec.structs.astuple(special)) - {special.unk}

    def __reduce__(self) -> tuple[Any, ...]:
        # The backend's own pickle forgets how to read special tokens.
        return Tokenizer, (self.definition, self.special, self._verbatim)

    def tokenize(self, document: Document) -> Tokens:
        """The document's tokens, with a separator at each wall."""
        first, *others = document.text.split(WALL)
        ids, encoding = self._encode(first)
        offsets, lead, at = encoding.offsets, len(self._lead), len(first) + 1
        for block in others:
            block_ids, encoding = self._encode(block)
            ids += [self.special.sep, *block_ids]
            offsets.append((at + lead - 1, at + lead))
            offsets += [(at + (start or lead), at + (end or lead)) for start, end in encoding.offsets]
            at += len(block) + 1
        return Tokens(ids, describe_tokens(document.text, document.boundaries, offsets, lead, not self._verbatim))

    def ids(self, phrase: str) -> list[int]:
        """The token ids of a name or a value."""
        return self._encode(clean(phrase).text.replace(WALL, " "))[0]

    def _encode(self, block: str) -> tuple[list[int], tokenizers.Encoding]:
        if len(block) > _LONG_BLOCK:
            # `encode` is quicker, but holds Python's lock, which a long text would keep from every other thread.
            [encoding] = self._backend.encode_batch([self._lead + block], add_special_tokens=False)
        else:
            encoding = self._backend.encode(block and self._lead + block, add_special_tokens=False)
        ids = encoding.ids
        if not self._reserved.isdisjoint(ids):
            ids = [self.special.unk if token in self._reserved else token for token in ids]
        return ids, encoding
