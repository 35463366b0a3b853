"""The papers' reader: one encoder pass for each (text, query)."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from runtime.model.assets import Assets
from runtime.model.readers.base import Reader, ReaderInput, ReaderOutput, batch_by_tokens, pad
from runtime.model.readers.query_expansion import Query, QueryExpansion
from runtime.model.sessions import Feeds, Sessions
from runtime.text.tokenizing import SpecialTokens
from runtime.text.windows import Window

CHARACTERS_PER_TOKEN = 4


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

    def __init__(self, assets: Assets, sessions: Sessions) -> None:
        super().__init__(assets, sessions)
        self._expansion = QueryExpansion(assets.tokenizer, assets.reader_knowledge, assets.config.query_tokens)

    def cost(self, characters: int, attributes: int) -> int:
        return attributes * (characters + CHARACTERS_PER_TOKEN * self._assets.config.query_tokens)

    def read(self, inputs: Sequence[ReaderInput]) -> Iterator[ReaderOutput]:
        encoded = {query: self._encode(query) for query in {query for it in inputs for query in it.queries.values()}}
        rows = (
            (window, encoded[query], (index, name))
            for index, (_, windows, queries) in enumerate(inputs)
            for window in windows
            for name, query in queries.items()
        )
        budget = self._sessions.batch_tokens
        for batch in batch_by_tokens(rows, lambda row: len(row[0].ids) + len(row[1].ids) + 2, budget):
            windows, cells = [row[0] for row in batch], [row[2] for row in batch]
            feeds = self._feeds([row[:2] for row in batch])
            logits = self._sessions.run("pair", feeds)[text_positions(feeds, windows)]
            yield ReaderOutput(logits, windows, np.arange(len(batch)), cells)

    def _encode(self, query: str) -> Any:
        return self._expansion.query(query)

    def _feeds(self, pairs: Sequence[tuple[Window, Any]]) -> Feeds:
        return pair_inputs(pairs, self._assets.tokenizer.special)
