"""Text to token ids, with offsets."""

from typing import Any

import msgspec
import numpy as np
import tokenizers
from numpy.typing import NDArray
from tokenizers import normalizers, pre_tokenizers

from runtime._words import tokenize
from runtime.pausing import pause
from runtime.text.cleaning import WALL, clean
from runtime.text.document import Document

_BLOCK = 2_000
_CACHED_WORDS, _CACHED_CHARACTERS = 50_000, 24
_NORMALIZERS_OF_CHARACTERS = normalizers.BertNormalizer, normalizers.Precompiled, normalizers.Lowercase


class SpecialTokens(msgspec.Struct, frozen=True):
    cls: int
    sep: int
    pad: int
    unk: int
    seen: int
    unseen: int


class Tokens(msgspec.Struct, frozen=True):
    ids: list[int]
    table: NDArray[np.int32]
    """For each token: its offsets in the document's text, its `Edge` bits and its shape."""


class _Pieces(dict[str, tuple[int, ...]]):
    """The tokens of each part of a text, as a flat tuple of ids, starts and ends. Short parts are remembered."""

    def __init__(self, backend: tokenizers.Tokenizer, special: SpecialTokens, lead: str) -> None:
        self._backend, self._lead = backend, lead
        # A Unigram vocabulary holds its special tokens as ordinary pieces too.
        self._reserved = dict.fromkeys(msgspec.structs.astuple(special), special.unk)

    def __missing__(self, part: str) -> tuple[int, ...]:
        flat, text, at, lead = list[int](), part and self._lead + part, 0, len(self._lead)
        # The backend holds Python's lock, so a long part goes in blocks, which end before a space if there is one.
        while at < len(text):
            stop = at + _BLOCK
            if stop < len(text):
                pause()
                stop = space if (space := text.rfind(" ", at + 1 + lead, stop)) > 0 else stop
            encoding, shift = self._backend.encode(text[at:stop], add_special_tokens=False), at - lead
            for token, (start, end) in zip(encoding.ids, encoding.offsets, strict=True):
                flat += self._reserved.get(token, token), max(start + shift, 0), max(end + shift, 0)
            at = stop
        if len(part) > _CACHED_CHARACTERS:
            return tuple(flat)
        if len(self) >= _CACHED_WORDS:
            self.clear()
        return self.setdefault(part, tuple(flat))


class Tokenizer:
    """A Hugging Face tokenizer that never cuts, pads, or reads typed text as a special token."""

    def __init__(self, definition: str, special: SpecialTokens, verbatim: bool = False) -> None:
        """With `verbatim`, no space is put before a text, and a span may cross a colon."""
        self._verbatim = verbatim
        self.definition = definition
        self.special = special
        backend = tokenizers.Tokenizer.from_str(definition)
        backend.no_truncation()
        backend.no_padding()
        backend.encode_special_tokens = True
        # With a space in front, byte-level vocabularies spell the first word like any other.
        self._pieces = _Pieces(backend, special, "" if verbatim else " ")
        self._by_word = _reads_words_alone(backend)

    def __reduce__(self) -> tuple[Any, ...]:
        # The backend's own pickle forgets how to read special tokens.
        return Tokenizer, (self.definition, self.special, self._verbatim)

    def tokenize(self, document: Document) -> Tokens:
        """The document's tokens, with a separator at each wall."""
        text, boundaries = document.text, document.boundaries
        return Tokens(*tokenize(text, boundaries, self._pieces, self._by_word, self.special.sep, not self._verbatim))

    def ids(self, phrase: str) -> list[int]:
        """The token ids of a name or a value."""
        return list(self._pieces[clean(phrase).text.replace(WALL, " ")][::3])


def _reads_words_alone(backend: tokenizers.Tokenizer) -> bool:
    """Whether a word's tokens are the same in any text, as they are for BERT and XLM-R."""
    first, *later = _steps(backend.pre_tokenizer) or [None]
    return (
        isinstance(first, pre_tokenizers.BertPreTokenizer | pre_tokenizers.WhitespaceSplit)
        and all(isinstance(it, pre_tokenizers.Metaspace) and it.prepend_scheme == "always" for it in later)
        and all(isinstance(it, _NORMALIZERS_OF_CHARACTERS) for it in _steps(backend.normalizer))
        and all(token.special for token in backend.get_added_tokens_decoder().values())
    )


def _steps(stage: Any) -> list[Any]:
    is_sequence = type(stage) in (normalizers.Sequence, pre_tokenizers.Sequence)
    return list(stage) if is_sequence else [stage] if stage else []
