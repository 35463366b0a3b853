"""A whole export: graphs, the choice of precision, tuning, and the folder on disk."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from export.calibration import calibrate
from export.cpu_ladder import cpu_ladder
from export.graphs import export_graphs
from export.recording import Recording
from export.rules import OWN_RULES, Rules
from runtime.decoding import Decoding
from runtime.errors import ModelError
from runtime.evaluation.tuning import Trial, tune
from runtime.folder import check_destination, write_folder
from train.checkpoint import Checkpoint

MAX_F1_LOSS = 0.5
MIN_AGREEMENT = 97.0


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
    rules: Rules = OWN_RULES,
) -> Exported:
    """Write a model folder whose CPU graph is the most quantised one that answers like PyTorch."""
    check_destination(out, "model folder")
    network, rows = checkpoint.network, checkpoint.held_out.rows
    lexicon = network.lexicon
    final_lexicon = lexicon.with_values(checkpoint.held_out.values).with_values(values)
    default = rules.apply(checkpoint.decoding)
    recording = Recording(network)
    reference = Trial(lexicon, recording, rows)
    for rung in cpu_ladder(export_graphs(network), recording.runs):
        trial = Trial(lexicon, rung.sessions, rows)
        decoding = tune(trial, default)
        if lexicon.settings.questions and rules.no_answer is None:
            decoding = _better_rule(trial, decoding)
        comparison = compare(rung.precision, reference, trial, decoding)
        report(comparison)
        if comparison.acceptable:
            break
    else:
        raise ModelError("Even in fp32 the exported graph does not answer like PyTorch, so nothing was written.")
    decoding, answers = calibrate(trial, decoding)
    write_folder(out, "model folder", final_lexicon, decoding, rung.files)
    return Exported(comparison, decoding, answers)


def _better_rule(trial: Trial, tuned: Decoding) -> Decoding:
    """After a short run from a QA checkpoint, the plain rule that it came with can be well ahead of the new one."""
    if tuned.plain_rule or not tuned.abstains:
        return tuned
    plain = tune(trial, replace(tuned, plain_rule=True, tau=0.0))
    standard_error = 0.5 / math.sqrt(len(trial.cells))
    return plain if trial.merit(plain) > trial.merit(tuned) + standard_error else tuned


def compare(precision: str, reference: Trial, trial: Trial, decoding: Decoding) -> Comparison:
    theirs, ours = ([span and span.text for span in each.answers(decoding)] for each in (reference, trial))
    same = [one == other for one, other in zip(theirs, ours, strict=True) if one or other]
    agreement = 100 * sum(same) / len(same) if same else 100.0
    return Comparison(precision, agreement, reference.f1(decoding), trial.f1(decoding))
