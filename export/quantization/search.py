"""The search for the most quantised CPU encoder that answers like the original."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

import onnx

from export.float16 import cuda_graphs
from export.quantization.precisions import int8_variants
from export.quantization.smooth_quant import smooth
from runtime.errors import ModelError
from runtime.model.sessions import Feeds, Sessions, graph_file, open_sessions

_SMOOTHING_BATCHES = 2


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
    graphs: dict[str, onnx.ModelProto], runs: Sequence[tuple[str, Feeds]], report: Callable[[str], None]
) -> Iterator[GraphFiles]:
    """The first of `graphs` is the encoder. `runs` are real inputs, which show where its outliers are."""
    # Only the encoder is quantised: one int8 scale in a head would let attributes change each other's answers.
    encoder, *heads = graphs
    shared = cuda_graphs(graphs, runs, report)
    shared |= {graph_file("cpu", name): graphs[name].SerializeToString() for name in heads}
    samples = sorted((feeds for name, feeds in runs if name == encoder), key=lambda feeds: -feeds["ids"].size)
    for precision, graph in int8_variants(smooth(graphs[encoder], samples[:_SMOOTHING_BATCHES])):
        files = shared | {graph_file("cpu", encoder): graph}
        yield GraphFiles(precision, files, open_sessions(list(graphs), files.__getitem__, "cpu"))
