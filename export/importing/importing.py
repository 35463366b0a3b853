"""A whole import: the graph, the choice of precision, and the folder on disk."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

import onnx
from msgspec.structs import replace

from export.graphs import export_graphs, fuse
from export.importing.optimum import find_graph, is_quantised_for_cpu, is_reduced, load_graph
from export.importing.probes import learned_to_abstain, logit_error, probe_rows
from export.quantization.sample import observe
from export.quantization.search import GraphFiles, choose_precision, graph_variants
from export.recording import RecordingSessions
from export.rules import Rules
from runtime.errors import ModelError
from runtime.model.assets import Assets
from runtime.model.configuration import PLAIN, Decoding
from runtime.model.folder import check_destination, write_folder
from runtime.model.sessions import DEVICES, Sessions, graph_file, open_sessions
from train.models.assets import question_assets
from train.models.base import TorchSessions
from train.models.encoder import load_for_questions, load_words
from train.models.pair import QuestionNetwork
from train.tuning import DevRun

MAX_LOGIT_ERROR = 0.3


def import_model(
    name: str, out: Path, values: Mapping[str, Iterable[str]], rules: Rules, report: Callable[[str], None]
) -> Decoding:
    """Write the model folder of a hub name, a folder of PyTorch weights, or an ONNX folder from Optimum."""
    check_destination(out, "model folder")
    decoding = rules.apply(PLAIN)
    assets, graph, original = _load(name)
    final_assets = assets.with_values(values)
    rows, recording = probe_rows(), RecordingSessions(original)
    reference = DevRun(assets, recording, rows)
    if rules.no_answer is None:
        decoding = replace(decoding, abstains=learned_to_abstain(reference))

    def compare(sessions: Sessions) -> tuple[bool, str]:
        error = logit_error(reference, DevRun(assets, sessions, rows))
        return error <= MAX_LOGIT_ERROR, f"logits {error:.2f} from the original's"

    variants: Iterable[GraphFiles]
    if is_reduced(graph):
        variants = [_as_it_is(graph)]
    else:
        graphs, texts = {"pair": graph}, [(row.text, [row.cells[0].attribute]) for row in rows]
        variants = graph_variants(graphs, observe(graphs, assets, texts), recording.runs, report)
    if is_quantised_for_cpu(graph):
        report("It was quantised for the CPU, and will run there only. For a GPU, import it from before quantisation.")
    write_folder(out, "model folder", final_assets, decoding, choose_precision(variants, compare, report).files)
    return decoding


def _load(name: str) -> tuple[Assets, onnx.ModelProto, Sessions]:
    """The assets, the graph, and the original to compare with."""
    words, config = load_words(name)
    assets = question_assets(words, config)
    if path := find_graph(Path(name)):
        graph = load_graph(path)
        return assets, graph if is_reduced(graph) else fuse(graph), _as_it_is(graph).sessions
    encoder, head = load_for_questions(name, words, config)
    if head is None:
        raise ModelError(f"{name!r} was not trained to answer questions. To train it, pass it to ave-train --encoder.")
    network = QuestionNetwork(encoder, assets).eval()
    network.adopt(head)
    return assets, export_graphs(network)["pair"], TorchSessions(network)


def _as_it_is(graph: onnx.ModelProto) -> GraphFiles:
    files = dict.fromkeys((graph_file(device, "pair") for device in DEVICES), graph.SerializeToString())
    return GraphFiles("the precision that it came in", files, open_sessions(["pair"], files.__getitem__, "cpu"))
