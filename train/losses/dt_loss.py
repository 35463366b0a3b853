"""The DT loss (Pismenny and Sokolov 2022), extended to several gold spans and to blanks.

With one gold span, or none, it is the paper's λs·CE(s, i) + λe·CE(e, j) + λb·mean BCE(b).
Several values share the start and end probability, and the places of one value pool theirs.
A blank has the PU likelihood of "absent, or present and left unlabelled".
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from train.data.examples import Target

_NEVER = -1e4


def dt_loss(logits: Tensor, targets: Sequence[Target], sizes: Sequence[int], inside_weight: float) -> Tensor:
    """The mean loss of logits (rows, positions, 3) over texts of `sizes` tokens. Weight 0 is plain BERT-QA."""
    logits = logits.float()
    rows, width, _ = logits.shape
    lengths = torch.tensor(sizes, device=logits.device) + 1
    outside = torch.arange(width, device=logits.device) >= lengths[:, None]
    unlabelled, inside = (torch.from_numpy(array).to(logits.device) for array in _token_targets(targets, width))
    ends = logits[..., :2].masked_fill(outside[..., None], _NEVER).log_softmax(1)

    unanswered = torch.tensor([not target.values for target in targets], device=logits.device)
    log_unlabelled = unlabelled.log().clamp(min=_NEVER)
    no_value = (ends + log_unlabelled[..., None]).logsumexp(1)
    ends_loss = (_values_loss(ends, targets) - (no_value.sum(-1) * unanswered).sum()) / rows
    if not inside_weight:
        return ends_loss / 2

    # Position 0 is inside as far as the start and end logits believe that there is no value.
    inside[:, 0] = (ends[:, 0] - no_value).detach().exp().mean(-1) * unanswered
    log_unlabelled = log_unlabelled.index_fill(1, torch.tensor(0, device=logits.device), _NEVER)
    b = logits[..., 2]
    # -log(1 - σ(b) + unlabelled·σ(b)) off the gold spans, and -log σ(b) on them.
    softplus = torch.nn.functional.softplus
    inside_loss = (softplus(b) - inside * b - softplus(b + log_unlabelled)).masked_fill(outside, 0)
    return ends_loss / 3 + inside_weight * (inside_loss.sum(1) / lengths).mean()


def _token_targets(targets: Sequence[Target], width: int) -> tuple[np.ndarray, np.ndarray]:
    unlabelled, inside = np.zeros((2, len(targets), width), dtype=np.float32)
    unlabelled[:, 0] = 1
    for row, target in enumerate(targets):
        if target.unlabelled is not None:
            unlabelled[row, 1 : 1 + len(target.unlabelled)] = target.unlabelled
        for first, last in target.inside:
            inside[row, first : last + 1] = 1
    return unlabelled, inside


def _values_loss(ends: Tensor, targets: Sequence[Target]) -> Tensor:
    values = [(row, places, 1 / len(t.values)) for row, t in enumerate(targets) for places in t.values]
    if not values:
        return ends.new_zeros(())
    width = max(len(places) for _, places, _ in values)
    spans = torch.tensor([[*places, *[(0, 0)] * (width - len(places))] for _, places, _ in values]).to(ends.device)
    rows = torch.tensor([[row] for row, _, _ in values], device=ends.device)
    scores = ends[rows, spans[..., 0], 0] + ends[rows, spans[..., 1], 1]
    pooled = scores.masked_fill(spans[..., 0] == 0, _NEVER).logsumexp(1)
    return -(pooled * ends.new_tensor([share for _, _, share in values])).sum()
