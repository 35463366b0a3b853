"""The papers' reader: one encoder pass for each (text, query)."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

import numpy as np

from runtime.model.assets import Assets
from runtime.model.readers.base import Reader, ReaderInput, ReaderOutput, batch_by_tokens, pad
from runtime.model.readers.query_expansion import Query, QueryExpansion
from runtime.model.sessions import Feeds, Sessions
from runtime.text.tokenizing import SpecialTokens
from runtime.text.windows import Window

CHARACTERS_PER_TOKEN = 4


def pair_inputs(pairs: Sequence[tuple[Window, Query]], special: SpecialTokens, width: int = 0) -> Feeds:
    """`[CLS] text [SEP] query`."""
    rows = [[special.cls, *text.ids, special.sep, *query.ids] for text, query in pairs]
    ids, lengths = pad(rows, special.pad, width)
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
        self._special_tokens = 2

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
        for width, alike in groupby(sorted(rows, key=self._width), self._width):
            for batch in batch_by_tokens(alike, self._width, self._sessions.batch_tokens):
                windows, cells = [row[0] for row in batch], [row[2] for row in batch]
                feeds = self._feeds([row[:2] for row in batch], width)
                logits = self._sessions.run("pair", feeds)[text_positions(feeds, windows)]
                yield ReaderOutput(logits, windows, np.arange(len(batch)), cells)

    def _width(self, row: tuple[Window, Any, Any]) -> int:
        """A row's padding follows from its own length, so its logits are the same to the bit in any batch."""
        config, step = self._assets.config, self._sessions.pad_to_multiple_of
        length = len(row[0].ids) + len(row[1].ids) + self._special_tokens
        widest = config.window_tokens + config.query_tokens + self._special_tokens
        return max(length, min(-(-length // step) * step, widest))

    def _encode(self, query: str) -> Any:
        return self._expansion.query(query)

    def _feeds(self, pairs: Sequence[tuple[Window, Any]], width: int) -> Feeds:
        return pair_inputs(pairs, self._assets.tokenizer.special, width)
