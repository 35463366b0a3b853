"""The papers' reader: one encoder pass for each (text, query)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from runtime.lexicon import Lexicon
from runtime.query_expansion import Query, QueryExpansion
from runtime.readers.base import Ask, Feeds, Graphs, Reader, Reading, batch_by_tokens, pad
from runtime.readers.questions import Questions
from runtime.text.tokenizing import SpecialTokens
from runtime.text.windows import Window

_CHARACTERS_PER_TOKEN = 4
_USUAL_QUESTION_TOKENS = 12


def pair_inputs(pairs: Sequence[tuple[Window, Query]], special: SpecialTokens) -> Feeds:
    """`[CLS] text [SEP] query`."""
    ids, lengths = pad([[special.cls, *text.ids, special.sep, *query.ids] for text, query in pairs], special.pad)
    query_starts = np.array([len(text.ids) + 2 for text, _ in pairs])
    segments = np.arange(ids.shape[1]) >= query_starts[:, None]
    starts = np.ones(len(pairs), dtype=np.int64)
    return {"ids": ids, "segments": segments.astype(np.int64), "lengths": lengths, "text_starts": starts}


def text_positions(feeds: Feeds, windows: Sequence[Window]) -> tuple[Any, Any]:
    """The index that takes "no answer" and the text's tokens out of the graph's output."""
    positions = feeds["text_starts"][:, None] - 1 + np.arange(1 + max(len(window.ids) for window in windows))
    positions[:, 0] = 0
    return np.arange(len(windows))[:, None], positions.clip(max=feeds["ids"].shape[1] - 1)


class PairReader(Reader):
    graph_names = ("pair",)

    def __init__(self, lexicon: Lexicon, graphs: Graphs) -> None:
        self._lexicon = lexicon
        self._graphs = graphs
        self._expansion = QueryExpansion(lexicon.tokenizer, lexicon.reader_knowledge, lexicon.settings.query_tokens)
        self.questions = Questions(lexicon) if lexicon.settings.questions else None

    def cost(self, characters: int, attributes: int) -> int:
        query = _USUAL_QUESTION_TOKENS if self.questions else self._lexicon.settings.query_tokens
        return attributes * (characters + _CHARACTERS_PER_TOKEN * query)

    def read(self, asks: Sequence[Ask]) -> Iterator[Reading]:
        wanted = {(name, ask.are_questions) for ask in asks for name in ask.attributes}
        queries = {key: self._query(*key) for key in wanted}
        rows = (
            (window, queries[name, ask.are_questions], (index, name))
            for index, ask in enumerate(asks)
            for window in ask.windows
            for name in ask.attributes
        )
        budget, special = self._graphs.batch_tokens, self._lexicon.tokenizer.special
        for batch in batch_by_tokens(rows, lambda row: len(row[0].ids) + len(row[1].ids) + 2, budget):
            windows, cells = [row[0] for row in batch], [row[2] for row in batch]
            pairs = [row[:2] for row in batch]
            feeds = self.questions.inputs(pairs) if self.questions else pair_inputs(pairs, special)
            logits = self._graphs.run("pair", feeds)[text_positions(feeds, windows)]
            yield Reading(logits, windows, np.arange(len(batch)), cells)

    def _query(self, name: str, is_question: bool) -> Any:
        if self.questions:
            return self.questions.read(name) if is_question else self.questions.about(name)
        return self._expansion.query(name)
