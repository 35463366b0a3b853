"""A whole import: the graph, the choice of precision, and the folder on disk."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import onnx
from msgspec.structs import replace

from export.cpu_ladder import GraphFiles, cpu_ladder
from export.graphs import export_graphs, fuse
from export.importing.optimum import find_graph, is_reduced, load_graph
from export.importing.probes import learned_to_abstain, logit_error, probe_rows
from export.recording import Recording
from export.rules import Rules
from runtime.decoding import PLAIN, Decoding
from runtime.errors import ModelError
from runtime.evaluation.tuning import Trial
from runtime.folder import check_destination, write_folder
from runtime.lexicon import Lexicon
from runtime.readers.base import Graphs
from runtime.sessions import DEVICES, graph_file, open_sessions
from train.encoder import load_for_questions, load_words
from train.questions.lexicon import question_lexicon
from train.readers.pair import PairNetwork

MAX_LOGIT_ERROR = 0.3


@dataclass(frozen=True)
class Deviation:
    """A CPU graph against the original, on the built-in questions."""

    precision: str
    logit_error: float

    @property
    def acceptable(self) -> bool:
        return self.logit_error <= MAX_LOGIT_ERROR


def import_model(
    name: str, out: Path, values: Mapping[str, Iterable[str]], rules: Rules, report: Callable[[Deviation], None]
) -> Decoding:
    """Write the model folder of a hub name, a folder of PyTorch weights, or an ONNX folder from Optimum."""
    check_destination(out, "model folder")
    decoding = rules.apply(PLAIN)
    lexicon, graph, original = _load(name)
    final_lexicon = lexicon.with_values(values)
    rows, recording = probe_rows(), Recording(original)
    reference = Trial(lexicon, recording, rows)
    if rules.no_answer is None:
        decoding = replace(decoding, abstains=learned_to_abstain(reference))
    for rung in [_as_it_is(graph)] if is_reduced(graph) else cpu_ladder({"pair": graph}, recording.runs):
        deviation = Deviation(rung.precision, logit_error(reference, Trial(lexicon, rung.sessions, rows)))
        report(deviation)
        if deviation.acceptable:
            write_folder(out, "model folder", final_lexicon, decoding, rung.files)
            return decoding
    raise ModelError("Even in fp32 the exported graph does not answer like the original, so nothing was written.")


def _load(name: str) -> tuple[Lexicon, onnx.ModelProto, Graphs]:
    """The lexicon, the graph, and the original to compare with."""
    words, config = load_words(name)
    lexicon = question_lexicon(words, config)
    if path := find_graph(Path(name)):
        graph = load_graph(path)
        return lexicon, graph if is_reduced(graph) else fuse(graph), _as_it_is(graph).sessions
    encoder, head = load_for_questions(name, words, config)
    if head is None:
        raise ModelError(f"{name!r} was not trained to answer questions. To train it, pass it to ave-train --encoder.")
    network = PairNetwork(encoder, lexicon).eval()
    network.adopt(head)
    return lexicon, export_graphs(network)["pair"], network


def _as_it_is(graph: onnx.ModelProto) -> GraphFiles:
    files = dict.fromkeys((graph_file(device, "pair") for device in DEVICES), graph.SerializeToString())
    return GraphFiles("the precision that it came in", files, open_sessions(["pair"], files.__getitem__, "cpu"))
