"""What the sessions of every device share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, ClassVar, Literal, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from runtime.errors import DeviceError

Device: TypeAlias = Literal["cpu", "cuda"]
DEVICES: tuple[Device, ...] = ("cpu", "cuda")
Feeds: TypeAlias = dict[str, NDArray[Any]]
Source: TypeAlias = Callable[[str], str | bytes]
"""Gives the path or the content of a graph's file."""
_MIN_BATCH_TOKENS = 128


class OutOfMemory(DeviceError):
    """A run did not fit on the device."""


def graph_file(device: Device, name: str) -> str:
    return f"{device}-{name}.onnx"


class Sessions(ABC):
    """A reader's networks by name: ONNX Runtime sessions, or PyTorch modules during training."""

    device: ClassVar[Device] = "cpu"
    chunk_weight: ClassVar[int] = 24_000
    """The work that one thread takes at a time, as an approximate number of characters for the encoder."""
    batch_tokens: int
    """The most padded tokens in one encoder run."""
    pad_to_multiple_of: int

    @abstractmethod
    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]: ...

    def run_on_device(self, name: str, feeds: Feeds) -> Any:
        """Like `run`, for an output that only feeds another graph. It may stay on the device."""
        return self.run(name, feeds)

    def shrink_batches(self, failed: int, error: OutOfMemory) -> None:
        """Halve the batch size that failed. Several threads may report the same one."""
        if failed <= _MIN_BATCH_TOKENS:
            raise DeviceError(f"The GPU has too little free memory even for the smallest batch: {error}") from error
        self.batch_tokens = min(self.batch_tokens, failed // 2)


class OnnxSessions(Sessions):
    """A run uses the calling thread alone, so it is safe across threads, and on the CPU across forks."""

    def __init__(self, sessions: dict[str, Any], source: Source) -> None:
        self.graphs = sessions
        self._source = source
        self._inputs = {name: [put.name for put in session.get_inputs()] for name, session in sessions.items()}

    @classmethod
    @abstractmethod
    def open(cls, names: Sequence[str], source: Source) -> Self: ...

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle carries the graphs, so that it opens on any machine with this kind of device."""
        found = {file: self._source(file) for file in (graph_file(self.device, name) for name in self.graphs)}
        files = {file: Path(graph).read_bytes() if isinstance(graph, str) else graph for file, graph in found.items()}
        return self.open, (list(self.graphs), files.__getitem__)


def import_onnxruntime() -> Any:
    try:
        import onnxruntime
    except ImportError as error:
        raise DeviceError(
            f"ONNX Runtime does not load ({error}). Install ave-extractor with the extra [cpu] or [gpu]."
        ) from error
    onnxruntime.disable_telemetry_events()
    return onnxruntime


def session_options() -> Any:
    options = import_onnxruntime().SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    # ONNX Runtime would keep a memory plan for every input shape, and texts have many lengths.
    options.enable_mem_pattern = False
    return options
