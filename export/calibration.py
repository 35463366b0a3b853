"""Fitting the confidence to the share of held-out answers that are right."""

import torch
from msgspec.structs import replace
from torch.nn.functional import logsigmoid, softplus

from runtime.decoding import Decoding
from runtime.evaluation.tuning import Trial

MIN_ANSWERS = 100
"""With fewer labelled answers than this, the confidence is little more than the network's own."""
_PRIOR_STRENGTH = 0.25


def calibrate(trial: Trial, decoding: Decoding) -> tuple[Decoding, int]:
    """A logistic regression on each answer's evidence, and the number of labelled answers behind it.

    An answer is seen to be right if it is right and its cell is filled, so the model is
    P(seen right) = fill rate · σ(weights · evidence). Answers to blanks then count without being called wrong.
    """
    rows = zip(trial.cells, trial.candidates(decoding), trial.outcomes(decoding), strict=True)
    answers = [(cell, candidate, outcome) for (_, cell), candidate, outcome in rows if candidate]
    if not answers:
        return decoding, 0
    evidence = torch.tensor([candidate.evidence for _, candidate, _ in answers], dtype=torch.float64)
    right = evidence.new_tensor([outcome.right for _, _, outcome in answers])
    rates = evidence.new_tensor([cell.fill_rate for cell, _, _ in answers])
    prior = evidence.new_tensor(decoding.calibration)
    # A weight costs by how far it moves the logit, so that a few answers cannot make it extreme.
    scales = evidence.square().mean(0).sqrt().clamp(min=1)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        logits = evidence @ weights
        seen = logsigmoid(logits) + rates.log()
        unseen = logsigmoid(-logits) + softplus(logits + (1 - rates).clamp(min=1e-30).log())
        loss = _PRIOR_STRENGTH * ((weights - prior) * scales).square().sum() - torch.lerp(unseen, seen, right).sum()
        loss.backward()
        return loss

    optimizer.step(objective)
    labelled = sum(cell.gold is not None for cell, _, _ in answers)
    return replace(decoding, calibration=tuple(weights.tolist())), labelled
