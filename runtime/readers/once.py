"""Our reader: one encoder pass for each text, and a light head that scores every attribute against it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from runtime._match_features import SIGNAL_COUNT, add_matches
from runtime.knowledge import Matches
from runtime.lexicon import Lexicon
from runtime.query_expansion import CACHED_QUERIES, Query, QueryExpansion
from runtime.readers.base import Ask, Feeds, Graphs, Reader, Reading, pad
from runtime.text.tokenizing import SHAPE, SpecialTokens
from runtime.text.windows import Window

FEATURES = 7 * SIGNAL_COUNT
SHARE_COLUMNS = [SIGNAL_COUNT + 1, 2 * SIGNAL_COUNT + 1, 1]
"""The labelled share of a known value that begins at a token, ends at it, and covers it."""
NAME, VALUE = 1, 2
"""The parts of a query."""

# A run of the head takes this many times the tokens of a run of the encoder. That bounds its memory.
_ROWS_PER_TEXT = 8
_ATTRIBUTES_PER_ENCODING = 64
_LIST_TRUST = 4.0


class _Text(NamedTuple):
    ask: int
    window: Window
    attributes: list[str]


def text_inputs(windows: Sequence[Window], special: SpecialTokens, width: int = 0) -> Feeds:
    ids, lengths = pad([[special.cls, *window.ids, special.sep] for window in windows], special.pad, width)
    shapes = np.zeros(ids.shape, dtype=np.int64)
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
    write_features(features, window, matches, attributes)
    return features


def write_features(features: NDArray[np.float32], window: Window, matches: Matches, attributes: list[str]) -> None:
    add_matches(features, 0, True, matches.values, window.table, attributes)
    add_matches(features, 3 * SIGNAL_COUNT, True, matches.patterns, window.table, attributes)
    add_matches(features, 6 * SIGNAL_COUNT, False, matches.words, window.table, attributes)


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
        self._widest = lexicon.settings.window_tokens + 2
        self._knowledge = lexicon.reader_knowledge
        self._expansion = QueryExpansion(lexicon.tokenizer, self._knowledge, lexicon.settings.query_tokens)
        self._ids = attribute_ids(lexicon)
        self._added = set(lexicon.schema.attributes) - self._ids.keys()
        # No number of other names pushes the model's own out.
        self._own_vector, self._other_vector = cache(self._encode_query), lru_cache(CACHED_QUERIES)(self._encode_query)
        self._own = frozenset(lexicon.schema.attributes)

    def cost(self, characters: int, attributes: int) -> int:
        return characters + (characters + 16) * attributes // _ATTRIBUTES_PER_ENCODING

    def read(self, asks: Sequence[Ask]) -> Iterator[Reading]:
        # A window's padding follows from its own length, so its logits are the same to the bit in any company.
        grain, by_width = self._graphs.grain, defaultdict(list)
        for index, (windows, attributes, _) in enumerate(asks):
            for window in windows if attributes else ():
                width = min(-(-(len(window.ids) + 2) // grain) * grain, self._widest)
                by_width[width].append(_Text(index, window, list(attributes)))
        for width, texts in by_width.items():
            room = max(_ROWS_PER_TEXT * self._graphs.batch_tokens // width, 1)
            for batch in _fill(texts, room):
                yield from self._read_batch(batch, width, room)

    def _read_batch(self, batch: list[_Text], width: int, room: int) -> Iterator[Reading]:
        windows = [text.window for text in batch]
        inputs = text_inputs(windows, self._special, width)
        inputs["hidden"] = self._graphs.hold("encoder", inputs)
        matches = [self._knowledge.find(window.document, *window.extent) for window in windows]
        # Only a text that is alone in its batch has more attributes than one run of the head takes.
        for at in range(0, max(len(text.attributes) for text in batch), room):
            parts = [text.attributes[at : at + room] for text in batch]
            cells = [(text.ask, name) for text, names in zip(batch, parts, strict=True) for name in names]
            features = np.zeros((len(cells), width, FEATURES), dtype=np.float32)
            row = 0
            for window, found, names in zip(windows, matches, parts, strict=True):
                write_features(features[row : row + len(names)], window, found, names)
                row += len(names)
            sources = np.arange(len(batch)).repeat([len(names) for names in parts])
            vectors = [self._own_vector(name) if name in self._own else self._other_vector(name) for _, name in cells]
            queries = np.frombuffer(bytearray().join(vectors), dtype=np.float32)
            feeds = {**inputs, "sources": sources, "queries": queries.reshape(len(cells), -1), "features": features}
            logits = self._graphs.run("head", feeds)
            if self._added and (rows := [row for row, (_, name) in enumerate(cells) if name in self._added]):
                logits[rows] += _list_bonus(features[rows])
            yield Reading(logits, windows, sources, cells)

    def _encode_query(self, attribute: str) -> bytes:
        inputs = query_inputs([self._expansion.query(attribute)], self._special)
        inputs["hidden"] = self._graphs.hold("encoder", inputs)
        inputs["attributes"] = np.array([self._ids.get(attribute, 0)])
        return self._graphs.run("query", inputs).tobytes()


def _fill(texts: list[_Text], room: int) -> Iterator[list[_Text]]:
    """Batches of at most `room` rows of the head, or of one text."""
    batch: list[_Text] = []
    rows = 0
    for text in texts:
        size = max(len(text.attributes), _ROWS_PER_TEXT)
        if batch and rows + size > room:
            yield batch
            batch, rows = [], 0
        batch.append(text)
        rows += size
    yield batch
