"""The papers' reader: one encoder pass over `[CLS] text [SEP] query` for each attribute."""

from collections.abc import Iterator, Sequence

import numpy as np

from runtime.lexicon import Lexicon
from runtime.query_expansion import Query, QueryExpansion
from runtime.readers.base import Ask, Feeds, Graphs, Reader, Reading, batch_by_tokens, pad
from runtime.text.tokenizing import SpecialTokens
from runtime.text.windows import Window


def pair_inputs(pairs: Sequence[tuple[Window, Query]], special: SpecialTokens) -> Feeds:
    ids, lengths = pad([[special.cls, *text.ids, special.sep, *query.ids] for text, query in pairs], special.pad)
    query_starts = np.array([len(text.ids) + 2 for text, _ in pairs])
    segments = np.arange(ids.shape[1]) >= query_starts[:, None]
    return {"ids": ids, "segments": segments.astype(np.int64), "lengths": lengths}


class PairReader(Reader):
    graph_names = ("pair",)

    def __init__(self, lexicon: Lexicon, graphs: Graphs) -> None:
        self._special = lexicon.tokenizer.special
        self._graphs = graphs
        self._expansion = QueryExpansion(lexicon.tokenizer, lexicon.reader_knowledge, lexicon.settings.query_tokens)

    def read(self, asks: Sequence[Ask]) -> Iterator[Reading]:
        attributes = {attribute for ask in asks for attribute in ask.attributes}
        queries = {attribute: self._expansion.query(attribute) for attribute in attributes}
        rows = (
            (window, queries[attribute], (index, attribute))
            for index, ask in enumerate(asks)
            for window in ask.windows
            for attribute in ask.attributes
        )
        budget = self._graphs.batch_tokens
        for batch in batch_by_tokens(rows, lambda row: len(row[0].ids) + len(row[1].ids) + 2, budget):
            logits = self._graphs.run("pair", pair_inputs([row[:2] for row in batch], self._special))
            windows = [window for window, _, _ in batch]
            text_logits = np.ascontiguousarray(logits[:, : 1 + max(len(window.ids) for window in windows)])
            yield Reading(text_logits, windows, np.arange(len(batch)), [cell for _, _, cell in batch])
