"""A whole export: graphs, the choice of precision, tuning, and the folder on disk."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from export.calibration import calibrate
from export.graphs import export_graphs
from export.precision import int8_ladder, to_fp16
from export.recording import Recording
from export.smoothing import smooth
from runtime.decoding import Decoding
from runtime.errors import ModelError
from runtime.evaluation.tuning import Trial, tune
from runtime.folder import check_destination, write_folder
from runtime.readers import READERS
from runtime.sessions import Sessions, graph_file
from train.checkpoint import Checkpoint

MAX_F1_LOSS = 0.5
MIN_AGREEMENT = 97.0
_SMOOTHING_BATCHES = 2


@dataclass(frozen=True)
class Comparison:
    """An exported graph against PyTorch on the held-out rows, in percent."""

    precision: str
    agreement: float
    """The same answer, among the cells that either answers."""
    pytorch_f1: float
    exported_f1: float

    @property
    def acceptable(self) -> bool:
        return self.agreement >= MIN_AGREEMENT and self.pytorch_f1 - self.exported_f1 <= MAX_F1_LOSS


@dataclass(frozen=True)
class Exported:
    comparison: Comparison
    decoding: Decoding
    calibration_answers: int


def export(
    checkpoint: Checkpoint,
    out: Path,
    values: Mapping[str, Iterable[str]],
    report: Callable[[Comparison], None],
) -> Exported:
    """Write a model folder whose CPU graph is the most quantised one that answers like PyTorch."""
    check_destination(out, "model folder")
    network, rows = checkpoint.network, checkpoint.held_out.rows
    lexicon = network.lexicon
    final_lexicon = lexicon.with_values(checkpoint.held_out.values).with_values(values)
    recording = Recording(network, network.batch_tokens)
    reference = Trial(lexicon, recording, rows)
    graphs = export_graphs(network)
    files = {graph_file("cuda", name): to_fp16(graph) for name, graph in graphs.items()}
    # Only the encoder is quantised: one int8 scale in a head would let attributes change each other's answers.
    encoder, *heads = READERS[lexicon.settings.reader].graph_names
    files |= {graph_file("cpu", name): graphs[name].SerializeToString() for name in heads}
    samples = sorted((feeds for name, feeds in recording.runs if name == encoder), key=lambda feeds: -feeds["ids"].size)
    for rung in int8_ladder(smooth(graphs[encoder], samples[:_SMOOTHING_BATCHES])):
        files[graph_file("cpu", encoder)] = rung.graph
        trial = Trial(lexicon, Sessions.open(list(graphs), files.__getitem__, "cpu"), rows)
        decoding = tune(trial, checkpoint.decoding)
        comparison = compare(rung.description, reference, trial, decoding)
        report(comparison)
        if comparison.acceptable:
            break
    else:
        raise ModelError("Even in fp32 the exported graph does not answer like PyTorch, so nothing was written.")
    decoding, answers = calibrate(trial, decoding)
    write_folder(out, "model folder", final_lexicon, decoding, files)
    return Exported(comparison, decoding, answers)


def compare(precision: str, reference: Trial, trial: Trial, decoding: Decoding) -> Comparison:
    theirs, ours = ([span and span.text for span in each.answers(decoding)] for each in (reference, trial))
    same = [one == other for one, other in zip(theirs, ours, strict=True) if one or other]
    agreement = 100 * sum(same) / len(same) if same else 100.0
    return Comparison(precision, agreement, reference.f1(decoding), trial.f1(decoding))
