"""Whether the English encoder can read a catalogue, and the multilingual one that takes its place if not."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import regex
from tokenizers import Tokenizer

from runtime.errors import ModelError
from runtime.text.document import Document
from train.recipe import Recipe

_WORD = regex.compile(r"(?<![\w-])[\p{L}\p{M}]{4,40}(?![\w-])")
_DOCUMENTS, _WORDS_OF_EACH = 500, 40
_MAX_UNKNOWN = 0.05
# English shops have 10% to 36% of their words split, and others from 58%.
_MAX_SPLIT = 0.4
_MIN_SAVING = 0.1


def for_language(recipe: Recipe, documents: Sequence[Document]) -> tuple[Recipe, list[str]]:
    """The recipe with the encoder that suits the texts, and a note if that is the multilingual one."""
    sample = Random(0).sample(documents, min(len(documents), _DOCUMENTS))
    words = [word.lower() for document in sample for word in _WORD.findall(document.text)[:_WORDS_OF_EACH]]
    if not recipe.multilingual_encoder or not words:
        return recipe, []
    english = _pieces(recipe.encoder, words)
    unknown = sum("[UNK]" in pieces for pieces in english) / len(words)
    split = sum("[UNK]" in pieces or len(pieces) > 1 for pieces in english) / len(words)
    if unknown <= _MAX_UNKNOWN:
        if split <= _MAX_SPLIT:
            return recipe, []
        # Brands and trade terms are split as well, but by either vocabulary.
        multilingual = _pieces(recipe.multilingual_encoder, words)
        if sum(map(len, multilingual)) > (1 - _MIN_SAVING) * sum(map(len, english)):
            return recipe, []
    note = f"The English encoder lacks {split:.0%} of these texts' words, so a multilingual one is used."
    # It has twice the layers of the English one, and pruning keeps the same share of them.
    layers = recipe.layers and 2 * recipe.layers
    return replace(recipe, encoder=recipe.multilingual_encoder, layers=layers, trims_vocabulary=True), [note]


def _pieces(encoder: str, words: list[str]) -> list[list[str]]:
    try:
        tokenizer = Tokenizer.from_pretrained(encoder)
    except Exception as error:  # The hub and tokenizers each have errors of their own.
        raise ModelError(f"Cannot load the model {encoder!r}: {error}") from error
    tokenizer.no_padding()
    return [encoding.tokens for encoding in tokenizer.encode_batch(words, add_special_tokens=False)]
