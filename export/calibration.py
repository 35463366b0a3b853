"""Fitting the confidence to the share of held-out answers that are right."""

import numpy as np
from msgspec.structs import replace

from runtime.decoding import Decoding
from runtime.evaluation.tuning import Trial

MIN_ANSWERS = 100
"""With fewer labelled answers than this, the confidence is little more than the network's own."""
_PRIOR_STRENGTH = 2.0
_STEPS = 50


def calibrate(trial: Trial, decoding: Decoding) -> tuple[Decoding, int]:
    """A logistic regression on each answer's evidence, and the number of labelled answers behind it.

    An answer is seen to be right if it is right and its cell is filled, so the model is
    P(seen right) = fill rate · σ(weights · evidence). Answers to blanks then count without being called wrong.
    """
    rows = zip(trial.cells, trial.candidates(decoding), trial.outcomes(decoding), strict=True)
    answers = [(cell, candidate, outcome) for (_, cell), candidate, outcome in rows if candidate]
    if not answers:
        return decoding, 0
    evidence = np.array([candidate.evidence for _, candidate, _ in answers])
    right = np.array([outcome.right for _, _, outcome in answers])
    rates = np.array([cell.fill_rate for cell, _, _ in answers])
    prior = np.array(decoding.calibration)
    weights = prior.copy()
    for _ in range(_STEPS):  # Fisher scoring, in half steps
        confidence = np.clip(0.5 + 0.5 * np.tanh(evidence @ weights / 2), 1e-6, 1 - 1e-6)
        seen = rates * confidence
        leverage = (1 - confidence) / (1 - seen)
        gradient = evidence.T @ ((right - seen) * leverage) - _PRIOR_STRENGTH * (weights - prior)
        information = (evidence.T * seen * (1 - confidence) * leverage) @ evidence
        weights += 0.5 * np.linalg.solve(information + _PRIOR_STRENGTH * np.eye(len(prior)), gradient)
    labelled = sum(cell.gold is not None for cell, _, _ in answers)
    return replace(decoding, calibration=tuple(weights.tolist())), labelled
