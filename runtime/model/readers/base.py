"""What every reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, ClassVar, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from runtime.model.assets import Assets
from runtime.model.sessions import Sessions
from runtime.text.document import Document, Text, read_document
from runtime.text.windows import Window, split_fields

_Item = TypeVar("_Item")


class ReaderInput(NamedTuple):
    document: Document
    windows: list[Window]
    queries: dict[str, str]
    """For each attribute or question, what the network is asked."""


class ReaderOutput(NamedTuple):
    """The logits of one graph run. A row is one (window, attribute)."""

    logits: NDArray[np.float32]
    """(rows, positions, 3). Position 0 is "no answer", and position k is the window's token k - 1."""
    windows: Sequence[Window]
    sources: NDArray[np.int64]
    """Each row's index in `windows`."""
    cells: Sequence[tuple[int, str]]
    """Each row's input, by index, and attribute."""
    features: NDArray[np.float32] | None = None
    """The rows' gazetteer features, if the reader has any."""
    hidden: Any = None
    """The encoder's vectors of the windows, if it read them without a query. They may be on the device."""


class Reader(ABC):
    graph_names: ClassVar[tuple[str, ...]]
    is_general: ClassVar[bool] = False
    """Whether it was trained to answer any question. Such a network cannot be shown an attribute's values."""

    def __init__(self, assets: Assets, sessions: Sessions) -> None:
        self._assets = assets
        self._sessions = sessions

    def prepare_attributes(self, text: Text, names: Iterable[str]) -> ReaderInput:
        config, fields = self._assets.config, self._assets.profile.fields
        document = read_document(text, fields)
        tokens = self._assets.tokenizer.tokenize(document)
        windows = split_fields(document, tokens, config.window_tokens, config.longest_span, len(fields) or 1)
        return ReaderInput(document, windows, {name: name for name in names})

    def prepare_questions(self, text: Text, questions: Iterable[str]) -> ReaderInput:
        """A reader of products takes a question for an attribute's name."""
        return self.prepare_attributes(text, questions)

    @abstractmethod
    def cost(self, characters: int, attributes: int) -> int:
        """About how many characters the encoder could read in the time that such an input takes."""

    @abstractmethod
    def read(self, inputs: Sequence[ReaderInput]) -> Iterator[ReaderOutput]:
        """Yield a row for each window and query of each input, in any order."""


def batch_by_tokens(items: Iterable[_Item], size: Callable[[_Item], int], budget: int) -> Iterator[list[_Item]]:
    """Batches of like length, each of at most `budget` padded tokens or of one item."""
    batch: list[_Item] = []
    for item in sorted(items, key=size):
        if batch and (len(batch) + 1) * size(item) > budget:
            yield batch
            batch = []
        batch.append(item)
    if batch:
        yield batch


def pad(rows: Sequence[Sequence[int]], filler: int, width: int = 0) -> tuple[NDArray[np.int64], NDArray[np.int32]]:
    """The rows as one array, at least `width` wide, and their lengths."""
    lengths = [len(row) for row in rows]
    width = max(width, *lengths)
    padded = [[*row, *[filler] * (width - len(row))] for row in rows]
    return np.array(padded, dtype=np.int64), np.array(lengths, dtype=np.int32)
