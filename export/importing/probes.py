"""What can be learned of a model without its data, by running it on a few built-in questions."""

import tomllib
from importlib.resources import files
from statistics import fmean

import numpy as np

from runtime.model.configuration import PLAIN
from runtime.values.labels import ABSENT, UNKNOWN
from train.data.dev_rows import DevCell, DevRow
from train.tuning import DevRun

_ABSTAINING_SHARE = 0.25
_LIKELIEST = 5


def probe_rows() -> list[DevRow]:
    """An answerable question has an unknown label."""
    passages = tomllib.loads((files("export.importing") / "probes.toml").read_text(encoding="utf-8"))["passages"]
    return [
        DevRow(passage["text"], (DevCell(question, label),))
        for passage in passages
        for kind, label in (("answerable", UNKNOWN), ("unanswerable", ABSENT))
        for question in passage[kind]
    ]


def learned_to_abstain(run: DevRun) -> bool:
    """Whether it declines a fair share of the unanswerable questions, and more of them than of the others."""
    declined = [(cell.label == ABSENT, span is None) for cell, span in run.answers(PLAIN)]
    rightly, wrongly = (fmean(no for unanswerable, no in declined if unanswerable == kind) for kind in (True, False))
    return rightly - wrongly >= _ABSTAINING_SHARE


def logit_error(reference: DevRun, run: DevRun) -> float:
    """The spread of the errors in the highest start and end logits. An error that all share changes no answer."""
    ours = _by_row(run)
    errors = []
    for key, theirs in _by_row(reference).items():
        likeliest = np.argsort(-theirs, axis=0)[:_LIKELIEST]
        errors.append(np.take_along_axis(ours[key] - theirs, likeliest, 0).std(0).mean())
    return float(np.mean(errors))


def _by_row(run: DevRun) -> dict[object, np.ndarray]:
    return {
        (cell, window.extent): logits[: 1 + len(window.ids), :2]
        for output in run.batch.outputs
        for cell, window, logits in zip(output.cells, output.windows, output.logits, strict=True)
    }
