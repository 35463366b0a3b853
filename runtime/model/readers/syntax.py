"""Dependency trees as inputs of the syntax layer (Pismenny and Sokolov 2022). Only this file imports spaCy."""

import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from runtime._words import START
from runtime.errors import ModelError
from runtime.model.configuration import Syntax
from runtime.text.windows import Window

ENTER, LEAVE, DEPTH, RELATION = range(4)
"""The columns of a tree table. In a depth-first walk, an ancestor is entered before a word and left after it."""
DEPTHS = 24
SPECIAL_RELATIONS = 2
"""Relation 0 is that of the special tokens, and 1 any that the parser did not have at training."""
_UNUSED_PIPES = ("tagger", "morphologizer", "attribute_ruler", "lemmatizer", "ner", "senter")
_PARSING = threading.Lock()


class Parser:
    def __init__(self, syntax: Syntax, cached: int | None) -> None:
        self._pipeline = load_pipeline(syntax.parser)
        self._relations = {name: number for number, name in enumerate(syntax.relations, SPECIAL_RELATIONS)}
        self._words = lru_cache(cached)(self._parse)

    def trees(self, rows: Sequence[Sequence[tuple[int, Window]]], width: int) -> NDArray[np.int64]:
        """(rows, width, 4) for rows of (first position, tokens). Each other position is a tree of its own."""
        trees = np.zeros((len(rows), width, 4), dtype=np.int64)
        trees[..., ENTER] = -1 - np.arange(width)
        trees[..., LEAVE] = -np.arange(width)
        for row, parts in enumerate(rows):
            walked = 0
            for first, window in parts:
                if not window.ids:
                    continue
                low, high = window.extent
                starts, words = self._words(window.document.text[low:high] or " ")
                # A token takes the place of the word that it begins in.
                own = words[(np.searchsorted(starts, window.table[:, START] - low, "right") - 1).clip(min=0)]
                own[:, [ENTER, LEAVE]] += walked
                trees[row, first : first + len(own)] = own
                walked += len(words)
        return trees

    def _parse(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
        """Where each word starts, and its tree table."""
        # Outside a memory zone spaCy's vocabulary grows with every new word. Zones are not thread-safe.
        with _PARSING, self._pipeline.memory_zone():
            words = [(word.idx, word.head.i, self._relations.get(word.dep_, 1)) for word in self._pipeline(text)]
        starts, heads, relations = zip(*words, strict=True)
        return np.array(starts), np.column_stack([walk(heads), relations])


def walk(heads: Sequence[int]) -> NDArray[np.int64]:
    """ENTER, LEAVE and DEPTH of each word of a forest. A root is its own head."""
    children: list[list[int]] = [[] for _ in heads]
    for word, head in enumerate(heads):
        if head != word:
            children[head].append(word)
    table = np.zeros((len(heads), 3), dtype=np.int64)
    waiting = [(word, 0) for word, head in enumerate(heads) if head == word]
    order: list[int] = []
    while waiting:
        word, depth = waiting.pop()
        table[word] = len(order), len(order) + 1, min(depth, DEPTHS - 1)
        order.append(word)
        waiting += [(child, depth + 1) for child in children[word]]
    for word in reversed(order):
        table[heads[word], LEAVE] = max(table[heads[word], LEAVE], table[word, LEAVE])
    return table


@cache
def load_pipeline(name: str) -> Any:
    download = f"python -m spacy download {name}"
    try:
        import spacy
    except ImportError as error:
        raise ModelError(
            f"The syntax layer needs spaCy and its parser {name}. Install ave-extractor with the extra [syntax], "
            f"then run: {download}"
        ) from error
    try:
        pipeline = spacy.load(name, exclude=_UNUSED_PIPES)
    except OSError as error:
        cure = "Copy that folder to this machine." if Path(name).is_absolute() else f"Run: {download}"
        raise ModelError(f"The syntax layer needs the spaCy parser {name}. {cure}") from error
    if "parser" not in pipeline.pipe_names:
        raise ModelError(f"The spaCy pipeline {name} has no dependency parser.")
    return pipeline
