"""What the inputs of the linear layers look like on real texts, which sets their int8 scales."""

from collections.abc import Mapping
from typing import NamedTuple, Self

import numpy as np
import onnx
from numpy.typing import NDArray

from export.quantization.editing import Editor
from runtime.model.sessions import Feeds, Sessions, cpu_session


class Channels(NamedTuple):
    """Statistics of each channel of a tensor."""

    low: NDArray[np.float32]
    high: NDArray[np.float32]
    mean: NDArray[np.float32]
    mean_square: NDArray[np.float32]
    rows: int

    @classmethod
    def of(cls, tensor: NDArray[np.float32]) -> Self:
        rows = tensor.reshape(-1, tensor.shape[-1])
        return cls(rows.min(0), rows.max(0), rows.mean(0), np.square(rows).mean(0), len(rows))

    def extent(self, factors: NDArray[np.float32]) -> tuple[float, float]:
        """The range of the tensor with its channels divided by `factors`. It includes 0."""
        return min(float((self.low / factors).min()), 0), max(float((self.high / factors).max()), 1e-6)

    def join(self, other: "Channels") -> "Channels":
        share = other.rows / (self.rows + other.rows)
        return Channels(
            np.minimum(self.low, other.low),
            np.maximum(self.high, other.high),
            self.mean + share * (other.mean - self.mean),
            self.mean_square + share * (other.mean_square - self.mean_square),
            self.rows + other.rows,
        )


class Observer(Sessions):
    """Runs the fp32 graphs for a reader, and keeps statistics of what reaches their linear layers."""

    batch_tokens = 512
    pad_to_multiple_of = 1

    def __init__(self, graphs: Mapping[str, onnx.ModelProto]) -> None:
        self._sessions = {name: cpu_session(_with_probes(graph)) for name, graph in graphs.items()}
        self.channels: dict[str, dict[str, Channels]] = {name: {} for name in graphs}
        """By the names of the graph and of the tensor."""

    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        session, seen = self._sessions[name], self.channels[name]
        outputs: list[NDArray[np.float32]] = session.run(None, {it.name: feeds[it.name] for it in session.get_inputs()})
        for probe, tensor in zip(session.get_outputs()[1:], outputs[1:], strict=True):
            found = Channels.of(tensor)
            seen[probe.name] = seen[probe.name].join(found) if probe.name in seen else found
        return outputs[0]


def _with_probes(graph: onnx.ModelProto) -> bytes:
    editor = Editor(graph)
    editor.graph.outputs.extend(dict.fromkeys(layer.input for layer in editor.linears()))
    return editor.finish()
