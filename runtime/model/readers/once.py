"""Our reader: one encoder pass for each text, and a light head that scores every attribute against it."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from itertools import chain

import msgspec
import numpy as np

from runtime._batches import token_column, token_ids
from runtime._gazetteer import gazetteer_features
from runtime._words import SHAPE
from runtime.model.assets import Assets
from runtime.model.readers.base import Reader, ReaderInput, ReaderOutput, pad
from runtime.model.readers.query_expansion import CACHED_QUERIES, Query, QueryExpansion
from runtime.model.sessions import Feeds, Sessions
from runtime.text.tokenizing import SpecialTokens
from runtime.text.windows import Window

NAME, VALUE = 1, 2
"""The parts of a query."""

# A run of the head takes this many times the tokens of a run of the encoder. That bounds its memory.
_ROWS_PER_TEXT = 8
_ATTRIBUTES_PER_ENCODING = 64


class _Text(msgspec.Struct, frozen=True, gc=False):
    source: int
    window: Window
    attributes: list[str]


class _QueryVectors(dict[str, bytes]):
    """The model's own attributes stay cached. Callers can send any number of other names, so those are evicted."""

    def __init__(self, encode: Callable[[str], bytes], own: frozenset[str]) -> None:
        self._encode, self._encode_other, self._own = encode, lru_cache(CACHED_QUERIES)(encode), own

    def __missing__(self, name: str) -> bytes:
        return self.setdefault(name, self._encode(name)) if name in self._own else self._encode_other(name)


def text_inputs(windows: Sequence[Window], special: SpecialTokens, width: int = 0) -> Feeds:
    width = width or 2 + max(len(window.ids) for window in windows)
    ids, lengths = token_ids(windows, width, special.cls, special.sep, special.pad)
    return {"ids": ids, "shapes": token_column(windows, width, SHAPE, 0), "lengths": lengths}


def query_inputs(queries: Sequence[Query], special: SpecialTokens) -> Feeds:
    """The encoder's inputs, and the `parts` that tell the pooling graph names from values."""
    ids, lengths = pad([[special.cls, *query.ids] for query in queries], special.pad)
    name_ends = np.array([[2 + query.name_size] for query in queries])
    parts = np.where(np.arange(ids.shape[1]) < name_ends, NAME, VALUE)
    parts[np.isin(ids, [special.cls, special.sep, special.pad, special.seen, special.unseen])] = 0
    return {"ids": ids, "shapes": np.zeros_like(ids), "lengths": lengths, "parts": parts}


def attribute_ids(assets: Assets) -> dict[str, int]:
    """Each trained attribute's row in the table of learned vectors. Row 0 serves all others."""
    return {attribute: row for row, attribute in enumerate(assets.config.attributes, 1)}


class OnceReader(Reader):
    graph_names = ("encoder", "query", "head")

    def __init__(self, assets: Assets, sessions: Sessions) -> None:
        super().__init__(assets, sessions)
        self._special = assets.tokenizer.special
        self._widest = assets.config.window_tokens + 2
        self._knowledge = assets.reader_knowledge
        self._expansion = QueryExpansion(assets.tokenizer, self._knowledge, assets.config.query_tokens)
        self._ids = attribute_ids(assets)
        self._vector = _QueryVectors(self._encode_query, frozenset(assets.schema.attributes)).__getitem__
        self._signals: tuple[dict[str, object], ...] = {}, {}, {}

    def cost(self, characters: int, attributes: int) -> int:
        return characters + (characters + 16) * attributes // _ATTRIBUTES_PER_ENCODING

    def read(self, inputs: Sequence[ReaderInput]) -> Iterator[ReaderOutput]:
        # A window's padding follows from its own length, so its logits are the same to the bit in any batch.
        step, by_width = self._sessions.pad_to_multiple_of, defaultdict(list)
        for index, (_, windows, queries) in enumerate(inputs):
            for window in windows if queries else ():
                width = min(-(-(len(window.ids) + 2) // step) * step, self._widest)
                by_width[width].append(_Text(index, window, list(queries)))
        for width, texts in by_width.items():
            max_rows = max(_ROWS_PER_TEXT * self._sessions.batch_tokens // width, 1)
            for batch in _batches(texts, max_rows):
                yield from self._read_batch(batch, width, max_rows)

    def _read_batch(self, batch: list[_Text], width: int, max_rows: int) -> Iterator[ReaderOutput]:
        windows = [text.window for text in batch]
        inputs = text_inputs(windows, self._special, width)
        inputs["hidden"] = self._sessions.run_on_device("encoder", inputs)
        matches = [self._knowledge.find(window.document, *window.extent) for window in windows]
        tables = [window.table for window in windows]
        # Only a text that is alone in its batch has more attributes than one run of the head takes.
        for at in range(0, max(len(text.attributes) for text in batch), max_rows):
            parts = [text.attributes[at : at + max_rows] for text in batch]
            cells = [(text.source, name) for text, names in zip(batch, parts, strict=True) for name in names]
            features = gazetteer_features(list(zip(matches, tables, parts, strict=True)), width, self._signals)
            sources = np.arange(len(batch)).repeat(list(map(len, parts)))
            queries = np.frombuffer(bytearray().join(map(self._vector, chain.from_iterable(parts))), dtype=np.float32)
            feeds = {**inputs, "sources": sources, "queries": queries.reshape(len(cells), -1), "features": features}
            yield ReaderOutput(self._sessions.run("head", feeds), windows, sources, cells, features, inputs["hidden"])

    def _encode_query(self, attribute: str) -> bytes:
        inputs = query_inputs([self._expansion.query(attribute)], self._special)
        inputs["hidden"] = self._sessions.run_on_device("encoder", inputs)
        inputs["attributes"] = np.array([self._ids.get(attribute, 0)])
        return self._sessions.run("query", inputs).tobytes()


def _batches(texts: list[_Text], max_rows: int) -> Iterator[list[_Text]]:
    """Batches of at most `max_rows` rows of the head, or of one text."""
    batch: list[_Text] = []
    rows = 0
    for text in texts:
        size = max(len(text.attributes), _ROWS_PER_TEXT)
        if batch and rows + size > max_rows:
            yield batch
            batch, rows = [], 0
        batch.append(text)
        rows += size
    yield batch
