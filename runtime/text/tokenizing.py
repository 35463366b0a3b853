"""Text to token ids, with offsets."""

from dataclasses import dataclass

import msgspec
import numpy as np
import tokenizers
from numpy.typing import NDArray

from runtime._words import describe_tokens
from runtime.text.cleaning import WALL, clean
from runtime.text.document import Document

START, END, EDGES, SHAPE = range(4)
"""The columns of `Tokens.table`."""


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

    def __init__(self, definition: str, special: SpecialTokens) -> None:
        self.definition = definition
        self.special = special
        self._backend = tokenizers.Tokenizer.from_str(definition)
        self._backend.no_truncation()
        self._backend.no_padding()
        self._backend.encode_special_tokens = True
        # A Unigram vocabulary holds its special tokens as ordinary pieces too.
        self._reserved = frozenset(msgspec.structs.astuple(special)) - {special.unk}

    def tokenize(self, document: Document) -> Tokens:
        """The document's tokens, with a separator at each wall."""
        ids: list[int] = []
        offsets: list[tuple[int, int]] = []
        at = 0
        for block in document.text.split(WALL):
            if at:
                ids.append(self.special.sep)
                offsets.append((at - 1, at))
            block_ids, encoding = self._encode(block)
            ids += block_ids
            offsets += [(at + (start and start - 1), at + (end and end - 1)) for start, end in encoding.offsets]
            at += len(block) + 1
        return Tokens(ids, describe_tokens(document.text, document.boundaries, offsets))

    def ids(self, phrase: str) -> list[int]:
        """The token ids of a name or a value."""
        return self._encode(clean(phrase).text.replace(WALL, " "))[0]

    def _encode(self, block: str) -> tuple[list[int], tokenizers.Encoding]:
        # With a space in front, byte-level vocabularies spell the first word like any other.
        encoding = self._backend.encode(block and " " + block, add_special_tokens=False)
        ids = encoding.ids
        if not self._reserved.isdisjoint(ids):
            ids = [self.special.unk if token in self._reserved else token for token in ids]
        return ids, encoding
