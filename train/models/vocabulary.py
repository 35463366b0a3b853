"""Vocabulary trimming (Ushio et al. 2023): a multilingual encoder keeps the pieces of the catalogue's scripts alone."""

import json
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

import torch
from msgspec.structs import astuple
from torch import nn

from runtime.text.document import Document
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from train.models.encoder import Pretrained

_PIECES, _MIN_PIECES = 50_000, 8_000
"""The scripts share this many pieces by their shares of the letters, and each gets at least the second number."""
_WORD_START = "▁"
_IDEOGRAPHS = "CJK"
_MAX_DOCUMENTS = 5000


def trim_vocabulary(pretrained: Pretrained, documents: Sequence[Document]) -> Pretrained:
    """For a Unigram vocabulary, which can spell any word with the pieces that are left. It also loses letter case.

    All that the documents use stays, with each character and the likeliest pieces of their scripts.
    """
    tokenizer, encoder = pretrained.tokenizer, pretrained.encoder
    definition = json.loads(tokenizer.definition)
    special = {token["id"]: token for token in definition["added_tokens"] if token["id"] in astuple(tokenizer.special)}
    documents = documents[:: 1 + len(documents) // _MAX_DOCUMENTS]
    text = "\n".join(document.text for document in documents).lower()
    pieces = _lower_case_pieces(definition["model"]["vocab"], {token["id"] for token in definition["added_tokens"]})
    kept = dict(_worth_keeping(pieces, text))

    rows = [*special, *(row for row, _ in kept.values())]
    number = {row: new for new, row in enumerate(special)}
    vocabulary = [(token["content"], 0.0) for token in special.values()]
    definition["model"] |= {
        "vocab": vocabulary + [(piece, score) for piece, (_, score) in kept.items()],
        "unk_id": number[tokenizer.special.unk],
    }
    definition |= {
        "added_tokens": [token | {"id": number[row]} for row, token in special.items()],
        "normalizer": {"type": "Sequence", "normalizers": [definition["normalizer"], {"type": "Lowercase"}]},
        "post_processor": None,
        "padding": None,
    }
    vectors = encoder.get_input_embeddings().get_parameter("weight")[torch.tensor(rows)].detach()
    encoder.set_input_embeddings(nn.Embedding.from_pretrained(vectors))
    encoder.config.vocab_size = len(rows)
    ids = SpecialTokens(*(number[row] for row in astuple(tokenizer.special)))
    return Pretrained(encoder, Tokenizer(json.dumps(definition, ensure_ascii=False), ids))


def _lower_case_pieces(vocabulary: list[Any], special: set[int]) -> dict[str, tuple[int, float]]:
    """Each piece in lower case, with the row and the score of its likeliest spelling, the likeliest first."""
    pieces: dict[str, tuple[int, float]] = {}
    for row, (piece, score) in sorted(enumerate(vocabulary), key=lambda it: -it[1][1]):
        if row not in special:
            pieces.setdefault(piece.lower(), (row, score))
    return pieces


def _worth_keeping(pieces: dict[str, tuple[int, float]], text: str) -> Iterator[tuple[str, tuple[int, float]]]:
    characters = Counter(text)
    # Brands and units are in Latin letters in any language.
    letters = Counter({"LATIN": 1})
    for character, count in characters.items():
        if script := _script(character):
            letters[script] += count
    room = {script: max(_PIECES * count // letters.total(), _MIN_PIECES) for script, count in letters.items()}
    words = set(text.split())
    used = {
        word[start:end]
        for word in (_WORD_START + word for word in words)
        for start in range(len(word))
        for end in range(start + 2, min(start + 16, len(word)) + 1)
        if word[start:end] in pieces
    }
    for piece, entry in pieces.items():
        body = piece.removeprefix(_WORD_START)
        scripts = set(map(_script, body))
        if len(scripts) > 1 or not scripts <= {"", *room}:
            continue
        script = scripts.pop() if scripts else ""
        if len(piece) == 1 or (not script and (len(body) == 1 or body.isdecimal())):
            yield piece, entry
        # A value may end at any sign or ideograph, so no piece may go on past one.
        elif script and script != _IDEOGRAPHS:
            is_likely = room[script] > 0 and all(it.isascii() or it in characters for it in body)
            if is_likely or piece in used:
                room[script] -= 1
                yield piece, entry


@cache
def _script(character: str) -> str:
    """The script of a letter or of its vowel sign, as the first word of its Unicode name. Signs have none."""
    if unicodedata.category(character)[0] not in "LM":
        return ""
    script = unicodedata.name(character, "").partition(" ")[0]
    # The long vowel mark is named KATAKANA-HIRAGANA, and one word may have both syllabaries.
    return "KANA" if script.startswith(("HIRAGANA", "KATAKANA")) else "" if script == "COMBINING" else script
