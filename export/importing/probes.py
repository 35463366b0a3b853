"""What can be learned of a model without its data, by running it on a few built-in questions."""

import tomllib
from importlib.resources import files
from statistics import fmean

import numpy as np

from runtime.decoding import PLAIN
from runtime.evaluation.tuning import Cell, HeldOutRow, Trial

_ABSTAINING_SHARE = 0.25
_LIKELIEST = 5


def probe_rows() -> list[HeldOutRow]:
    """An answerable question has no gold answer, like a blank."""
    passages = tomllib.loads((files("export.importing") / "probes.toml").read_text(encoding="utf-8"))["passages"]
    return [
        HeldOutRow(passage["text"], (Cell(question, gold, 1.0),))
        for passage in passages
        for kind, gold in (("answerable", None), ("unanswerable", ()))
        for question in passage[kind]
    ]


def learned_to_abstain(trial: Trial) -> bool:
    """Whether it declines a fair share of the unanswerable questions, and more of them than of the others."""
    declined = [
        (cell.gold == (), not found) for (_, cell), found in zip(trial.cells, trial.candidates(PLAIN), strict=True)
    ]
    rightly, wrongly = (fmean(no for unanswerable, no in declined if unanswerable == kind) for kind in (True, False))
    return rightly - wrongly >= _ABSTAINING_SHARE


def logit_error(reference: Trial, trial: Trial) -> float:
    """How far the likeliest starts and ends move against each other: what makes an answer change."""
    ours = _by_row(trial)
    errors = []
    for key, theirs in _by_row(reference).items():
        likeliest = np.argsort(-theirs, axis=0)[:_LIKELIEST]
        errors.append(np.take_along_axis(ours[key] - theirs, likeliest, 0).std(0).mean())
    return float(np.mean(errors))


def _by_row(trial: Trial) -> dict[object, np.ndarray]:
    return {
        (cell, window.extent): logits[: 1 + len(window.ids), :2]
        for reading in trial.readings
        for cell, window, logits in zip(reading.cells, reading.windows, reading.logits, strict=True)
    }
