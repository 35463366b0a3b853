"""Our reader: one encoder pass for each text, and a light head that scores every attribute against it."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from runtime._match_features import SIGNAL_COUNT, add_matches
from runtime.knowledge import Matches
from runtime.lexicon import Lexicon
from runtime.query_expansion import CACHED_QUERIES, Query, QueryExpansion
from runtime.readers.base import Ask, Feeds, Graphs, Reader, Reading, batch_by_tokens, pad
from runtime.text.tokenizing import SHAPE, SpecialTokens
from runtime.text.windows import Window

FEATURES = 7 * SIGNAL_COUNT
SHARE_COLUMNS = [SIGNAL_COUNT + 1, 2 * SIGNAL_COUNT + 1, 1]
"""The labelled share of a known value that begins at a token, ends at it, and covers it."""
NAME, VALUE = 1, 2
"""The parts of a query."""

# The (attribute, token) pairs in one run of the head, at the least. It bounds the head's memory.
_HEAD_TOKENS = 2048
_LIST_TRUST = 4.0


def text_inputs(windows: Sequence[Window], special: SpecialTokens) -> Feeds:
    ids, lengths = pad([[special.cls, *window.ids, special.sep] for window in windows], special.pad)
    shapes = np.zeros_like(ids)
    for row, window in enumerate(windows):
        shapes[row, 1 : 1 + len(window.ids)] = window.table[:, SHAPE]
    return {"ids": ids, "shapes": shapes, "lengths": lengths}


def query_inputs(queries: Sequence[Query], special: SpecialTokens) -> Feeds:
    """The encoder's inputs, and the `parts` that tell the pooling graph names from values."""
    ids, lengths = pad([[special.cls, *query.ids] for query in queries], special.pad)
    name_ends = np.array([[2 + query.name_size] for query in queries])
    parts = np.where(np.arange(ids.shape[1]) < name_ends, NAME, VALUE)
    parts[np.isin(ids, [special.cls, special.sep, special.pad, special.seen, special.unseen])] = 0
    return {"ids": ids, "shapes": np.zeros_like(ids), "lengths": lengths, "parts": parts}


def match_features(window: Window, matches: Matches, attributes: list[str], width: int) -> NDArray[np.float32]:
    """(attributes, width, FEATURES): what the knowledge says of each token, for each attribute."""
    features = np.zeros((len(attributes), width, FEATURES), dtype=np.float32)
    add_matches(features, 0, True, matches.values, window.table, attributes)
    add_matches(features, 3 * SIGNAL_COUNT, True, matches.patterns, window.table, attributes)
    add_matches(features, 6 * SIGNAL_COUNT, False, matches.words, window.table, attributes)
    return features


def attribute_ids(lexicon: Lexicon) -> dict[str, int]:
    """Each trained attribute's row in the table of learned vectors. Row 0 serves all others."""
    return {attribute: row for row, attribute in enumerate(lexicon.settings.attributes, 1)}


def _list_bonus(features: NDArray[np.float32]) -> NDArray[np.float32]:
    """Of an attribute that was never trained on, its list is all that is known, and outweighs the head's doubt."""
    listed = features[..., [column + 1 for column in SHARE_COLUMNS]]
    # The null start and end rise too, so that the confidence does not.
    listed[:, 0] = listed.max(1) * [1, 1, -1]
    return np.float32(_LIST_TRUST) * listed


class OnceReader(Reader):
    graph_names = ("encoder", "query", "head")

    def __init__(self, lexicon: Lexicon, graphs: Graphs) -> None:
        self._special = lexicon.tokenizer.special
        self._graphs = graphs
        self._knowledge = lexicon.reader_knowledge
        self._expansion = QueryExpansion(lexicon.tokenizer, self._knowledge, lexicon.settings.query_tokens)
        self._ids = attribute_ids(lexicon)
        self._added = set(lexicon.schema.attributes) - self._ids.keys()
        self._vector = lru_cache(CACHED_QUERIES + len(lexicon.schema.attributes))(self._encode_query)

    def read(self, asks: Sequence[Ask]) -> Iterator[Reading]:
        texts = ((index, window) for index, ask in enumerate(asks) if ask.attributes for window in ask.windows)
        for batch in batch_by_tokens(texts, lambda text: len(text[1].ids) + 2, self._graphs.batch_tokens):
            windows = [window for _, window in batch]
            inputs = text_inputs(windows, self._special)
            hidden = self._graphs.run("encoder", inputs)
            matches = [self._knowledge.find(window.document, *window.extent) for window in windows]
            width = hidden.shape[1]
            for chunk in self._chunks([asks[index].attributes for index, _ in batch], width):
                first, last = chunk[0][0], chunk[-1][0] + 1
                sources = np.array([source - first for source, names in chunk for _ in names])
                features = [match_features(windows[at], matches[at], names, width) for at, names in chunk]
                feeds: Feeds = {
                    "hidden": hidden[first:last],
                    "lengths": inputs["lengths"][first:last],
                    "sources": sources,
                    "queries": np.array([self._vector(name) for _, names in chunk for name in names]),
                    "features": np.concatenate(features),
                }
                cells = [(batch[source][0], name) for source, names in chunk for name in names]
                logits = self._graphs.run("head", feeds)
                if self._added and (rows := [row for row, (_, name) in enumerate(cells) if name in self._added]):
                    logits[rows] += _list_bonus(feeds["features"][rows])
                yield Reading(logits, windows[first:last], sources, cells)

    def _chunks(self, attributes: list[Sequence[str]], width: int) -> Iterator[list[tuple[int, list[str]]]]:
        """Runs of the head, each a list of (window index, attributes)."""
        room = max(_HEAD_TOKENS, 4 * self._graphs.batch_tokens) // width
        chunk: list[tuple[int, list[str]]] = []
        rows = 0
        for source, names in enumerate(attributes):
            for at in range(0, len(names), room):
                part = list(names[at : at + room])
                if rows + len(part) > room:
                    yield chunk
                    chunk, rows = [], 0
                chunk.append((source, part))
                rows += len(part)
        yield chunk

    def _encode_query(self, attribute: str) -> NDArray[np.float32]:
        inputs = query_inputs([self._expansion.query(attribute)], self._special)
        inputs["hidden"] = self._graphs.run("encoder", inputs)
        inputs["attributes"] = np.array([self._ids.get(attribute, 0)])
        vector: NDArray[np.float32] = self._graphs.run("query", inputs)[0].copy()
        return vector
