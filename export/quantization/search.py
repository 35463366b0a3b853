"""The search for the most quantised CPU encoder that answers like the original."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import onnx

from export.float16 import cuda_graphs
from export.quantization.activations import Channels
from export.quantization.precisions import int8_head, int8_variants
from runtime.errors import ModelError
from runtime.model.sessions import Feeds, Sessions, graph_file, open_sessions


@dataclass(frozen=True)
class GraphFiles:
    precision: str
    files: dict[str, bytes]
    sessions: Sessions
    """The CPU graphs, loaded."""


def choose_precision(
    variants: Iterable[GraphFiles], compare: Callable[[Sessions], tuple[bool, str]], report: Callable[[str], None]
) -> GraphFiles:
    """The first variant that passes. `compare` says whether one does, and gives its figures for the report."""
    for variant in variants:
        acceptable, figures = compare(variant.sessions)
        report(f"{variant.precision}: {figures}.{'' if acceptable else ' Too far off.'}")
        if acceptable:
            return variant
    raise ModelError("Even in fp32 the exported graph does not answer like the original, so nothing was written.")


def graph_variants(
    graphs: dict[str, onnx.ModelProto],
    channels: Mapping[str, Mapping[str, Channels]],
    runs: Sequence[tuple[str, Feeds]],
    report: Callable[[str], None],
) -> Iterator[GraphFiles]:
    """The first of `graphs` is the encoder. `channels` has each graph's activations, and `runs` real inputs."""
    encoder, *others = graphs
    shared = cuda_graphs(graphs, runs, report)
    shared |= {graph_file("cpu", name): graphs[name].SerializeToString() for name in others}
    for step, (precision, graph) in enumerate(int8_variants(graphs[encoder], channels[encoder])):
        files = shared | {graph_file("cpu", encoder): graph}
        # The head is the first to be left in fp32. The graph of the queries always is, since its outputs are cached.
        if step == 0 and "head" in graphs:
            files[graph_file("cpu", "head")] = int8_head(graphs["head"], channels["head"])
        yield GraphFiles(precision, files, open_sessions(list(graphs), files.__getitem__, "cpu"))
