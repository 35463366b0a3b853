"""Platt scaling: fitting the confidence to the share of held-out answers that are right."""

import torch
from msgspec.structs import replace
from torch.nn.functional import logsigmoid, softplus

from runtime.model.configuration import Decoding
from train.tuning import DevRun

MIN_ANSWERS = 100
"""With fewer labelled answers than this, the confidence rests mostly on the prior."""
# A network is too sure of itself: on larger dev sets, its own logit gets a weight of about 0.6.
_PRIOR = (0.0, 0.6, 0.0, 0.0)
_PRIOR_STRENGTH = 0.25


def calibrate(run: DevRun, decoding: Decoding) -> tuple[Decoding, int]:
    """A logistic regression on each answer's features, and the number of labelled answers behind it.

    An answer is seen to be right if it is right and its cell is filled, so the model is
    P(seen right) = fill rate · σ(weights · features). Answers to blanks then count without being called wrong.
    """
    found = run.engine.candidates(run.batch, decoding)
    answers = [
        (cell, found[index, cell.attribute][0], run.metric.judge(cell, span))
        for (index, _), (cell, span) in zip(run.cells, run.answers(decoding), strict=True)
        if span and cell.attribute not in run.engine.assets.profile.unchecked
    ]
    if not answers:
        return decoding, 0
    features = torch.tensor([candidate.features for _, candidate, _ in answers], dtype=torch.float64)
    right = features.new_tensor([outcome.right for _, _, outcome in answers])
    rates = features.new_tensor([cell.fill_rate for cell, _, _ in answers])
    prior = features.new_tensor(_PRIOR)
    # A weight costs by how far it moves the logit, so that a few answers cannot make it extreme.
    scales = features.square().mean(0).sqrt().clamp(min=1)
    weights = prior.clone().requires_grad_()
    optimizer = torch.optim.LBFGS([weights], max_iter=200, line_search_fn="strong_wolfe")

    def objective() -> torch.Tensor:
        optimizer.zero_grad()
        logits = features @ weights
        seen = logsigmoid(logits) + rates.log()
        unseen = logsigmoid(-logits) + softplus(logits + (1 - rates).clamp(min=1e-30).log())
        loss = _PRIOR_STRENGTH * ((weights - prior) * scales).square().sum() - torch.lerp(unseen, seen, right).sum()
        loss.backward()
        return loss

    optimizer.step(objective)
    labelled = sum(cell.label.is_known for cell, _, _ in answers)
    return replace(decoding, calibration=tuple(weights.tolist())), labelled
