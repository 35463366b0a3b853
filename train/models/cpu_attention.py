"""Attention that stays in bf16 on the CPU. The usual cast of the scores to fp32 takes a quarter of a step."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface, AttentionMaskInterface, PreTrainedModel
from transformers.masking_utils import eager_mask

_NAME = "ave_cpu"


def lighten_attention(encoder: PreTrainedModel) -> None:
    """An encoder whose attention is its own, such as DeBERTa, keeps it."""
    if not torch.cuda.is_available():
        AttentionInterface.register(_NAME, _attention)
        AttentionMaskInterface.register(_NAME, eager_mask)
        encoder.set_attn_implementation(_NAME)


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, *, scaling: float, **_: Any
) -> tuple[Tensor, None]:
    scores = (query * scaling) @ key.transpose(2, 3)
    if mask is not None:
        scores += mask.clamp(min=-1e4).to(scores.dtype)
    return (scores.softmax(-1) @ value).transpose(1, 2).contiguous(), None
