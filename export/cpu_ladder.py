"""The files of a model folder's graphs, with the most quantised CPU encoder first."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import onnx

from export.precision import int8_ladder, to_fp16
from export.smoothing import smooth
from runtime.readers.base import Feeds
from runtime.sessions import Sessions, graph_file, open_sessions

_SMOOTHING_BATCHES = 2


@dataclass(frozen=True)
class GraphFiles:
    precision: str
    files: dict[str, bytes]
    sessions: Sessions
    """The CPU graphs, loaded."""


def cpu_ladder(graphs: dict[str, onnx.ModelProto], runs: Sequence[tuple[str, Feeds]]) -> Iterator[GraphFiles]:
    """The first of `graphs` is the encoder. `runs` are real inputs, which show where its outliers are."""
    # Only the encoder is quantised: one int8 scale in a head would let attributes change each other's answers.
    encoder, *heads = graphs
    shared = {graph_file("cuda", name): to_fp16(graph) for name, graph in graphs.items()}
    shared |= {graph_file("cpu", name): graphs[name].SerializeToString() for name in heads}
    samples = sorted((feeds for name, feeds in runs if name == encoder), key=lambda feeds: -feeds["ids"].size)
    for rung in int8_ladder(smooth(graphs[encoder], samples[:_SMOOTHING_BATCHES])):
        files = shared | {graph_file("cpu", encoder): rung.graph}
        yield GraphFiles(rung.description, files, open_sessions(list(graphs), files.__getitem__, "cpu"))
