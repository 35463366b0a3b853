"""AVEQA (Wang et al. 2020): BERT-QA with a no-answer classifier and a distilled masked language model."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from transformers import AutoModelForMaskedLM, AutoTokenizer, PreTrainedModel

from runtime.model.assets import Assets
from train.data.examples import Example, Target
from train.models.pair import PairGraph, PairNetwork
from train.recipe import Recipe

_MASKED_SHARE = 0.15
_TEMPERATURE = 2.0
_SIDE_WEIGHT = 0.5


class AveqaGraph(PairGraph):
    """Its third logit is the classifier's at position 0 and the opposite elsewhere, so the DT rule applies it."""

    def __init__(self, encoder: PreTrainedModel, name: str) -> None:
        super().__init__(encoder)
        words = AutoTokenizer.from_pretrained(name)
        self._mask, self._special = words.mask_token_id, torch.tensor(words.all_special_ids)
        self.teacher = PairGraph(copy.deepcopy(encoder)).requires_grad_(False)
        self.vocabulary = _language_head(name, encoder).requires_grad_(False)
        self.distillation = torch.zeros(())

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        masked = (torch.rand(ids.shape, device=ids.device) < _MASKED_SHARE) & ~torch.isin(
            ids, self._special.to(ids.device)
        )
        masked &= self.training
        ids = ids.masked_fill(masked, self._mask)
        hidden = self.hidden(ids, segments, lengths)
        self.distillation = hidden.new_zeros(())
        if masked.any():
            with torch.no_grad():
                theirs = self.vocabulary(self.teacher.eval().hidden(ids, segments, lengths)[masked]) / _TEMPERATURE
            self.distillation = cross_entropy(self.vocabulary(hidden[masked]) / _TEMPERATURE, theirs.softmax(-1))
        logits = self.logits(hidden)
        absent = logits[:, :1, 2:]
        return torch.cat([logits[..., :2], torch.cat([absent, -absent.expand(-1, ids.shape[1] - 1, -1)], 1)], -1)


def _language_head(name: str, encoder: PreTrainedModel) -> nn.Module:
    """BERT's own. An encoder that was published without one, as MiniLM is, is scored against its word embeddings."""
    model, report = AutoModelForMaskedLM.from_pretrained(name, output_loading_info=True)
    if hasattr(model, "cls") and not report["missing_keys"]:
        return model.cls
    words = encoder.get_input_embeddings().weight.detach().clone()
    head = nn.Linear(*reversed(words.shape), bias=False)
    head.weight = nn.Parameter(words)
    return head


class Aveqa(PairNetwork):
    def __init__(self, encoder: PreTrainedModel, assets: Assets, name: str) -> None:
        super().__init__(encoder, assets)
        self.graphs = nn.ModuleDict({"pair": AveqaGraph(encoder, name)})

    def loss(self, logits: Tensor, rows: Sequence[tuple[Example, Target]], recipe: Recipe) -> Tensor:
        absent = torch.tensor([float(not target.values) for _, target in rows], device=logits.device)
        classifier = binary_cross_entropy_with_logits(logits[:, 0, 2].float(), absent)
        return super().loss(logits, rows, recipe) + _SIDE_WEIGHT * (classifier + self.graphs["pair"].distillation)
