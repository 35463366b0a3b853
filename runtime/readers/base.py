"""What every reader takes and gives."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple, Protocol, TypeAlias, TypeVar

import numpy as np
from numpy.typing import NDArray

from runtime.lexicon import Lexicon
from runtime.text.windows import Window

Feeds: TypeAlias = dict[str, NDArray[Any]]
_Item = TypeVar("_Item")


class Graphs(Protocol):
    """A reader's networks by name: ONNX Runtime sessions, or PyTorch modules during training."""

    batch_tokens: int
    """The most padded tokens in one encoder run."""
    grain: int
    """The multiple that the `once` reader pads texts to."""

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]: ...

    def hold(self, name: str, feeds: Feeds) -> Any:
        """Like `run`, for an output that only feeds another graph. It may stay on the device."""


class Ask(NamedTuple):
    """One text and the attributes wanted from it."""

    windows: list[Window]
    attributes: Sequence[str]
    are_questions: bool = False


@dataclass(frozen=True, slots=True)
class Reading:
    """The logits of one graph run. A row is one (window, attribute)."""

    logits: NDArray[np.float32]
    """(rows, positions, 3). Position 0 is "no answer", and position k is the window's token k - 1."""
    windows: Sequence[Window]
    sources: NDArray[np.int64]
    """Each row's index in `windows`."""
    cells: Sequence[tuple[int, str]]
    """Each row's ask, by index, and attribute."""


class Reader(ABC):
    graph_names: ClassVar[tuple[str, ...]]

    @abstractmethod
    def __init__(self, lexicon: Lexicon, graphs: Graphs) -> None: ...

    @abstractmethod
    def cost(self, characters: int, attributes: int) -> int:
        """About how many characters the encoder could read in the time that such an ask takes."""

    @abstractmethod
    def read(self, asks: Sequence[Ask]) -> Iterator[Reading]:
        """Yield a row for each window and attribute of each ask, in any order."""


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
