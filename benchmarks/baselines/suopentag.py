"""SUOpenTag (Xu et al. 2019): BERT, a BiLSTM each for the title and the attribute, attention, and a CRF."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence
from torchcrf import CRF
from transformers import PreTrainedModel

from runtime.model.assets import Assets
from train.data.examples import Example, Target
from train.models.encoder import encode, length_mask
from train.models.pair import PairNetwork
from train.recipe import Recipe

OUTSIDE, BEGIN, INSIDE = range(3)
_SURE = 10.0


class Tagger(nn.Module):
    """It takes the `pair` reader's inputs apart. In training it gives tag scores, and otherwise span logits."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        width = encoder.config.hidden_size
        self.encoder = encoder
        self.title, self.attribute = (
            nn.LSTM(width, width // 2, batch_first=True, bidirectional=True) for _ in range(2)
        )
        self.tags = nn.Sequential(nn.LayerNorm(2 * width), nn.Dropout(0.2), nn.Linear(2 * width, 3))
        self.crf = CRF(3, batch_first=True)

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        title_lengths = (segments == 0).sum(1)
        name_lengths = lengths - title_lengths
        at = (title_lengths[:, None] + torch.arange(int(name_lengths.max()), device=ids.device)).clamp(
            max=ids.shape[1] - 1
        )
        # CLS takes the place of the query's knowledge token.
        names = torch.cat([ids[:, :1], ids.gather(1, at)[:, 1:]], 1)
        tokens, _ = self._read(self.title, ids[:, : int(title_lengths.max())], title_lengths)
        _, name = self._read(self.attribute, names, name_lengths)
        attention = torch.cosine_similarity(tokens, name[:, None], -1)[..., None]
        scores = self.tags(torch.cat([tokens, attention * tokens], -1)).float()
        scores = nn.functional.pad(scores, (0, 0, 0, ids.shape[1] - scores.shape[1]))
        return scores if self.training else self._first_spans(scores, title_lengths - 1)

    def _read(self, lstm: nn.LSTM, ids: Tensor, lengths: Tensor) -> tuple[Tensor, Tensor]:
        hidden = encode(self.encoder, lengths, ids.shape[1], input_ids=ids).float()
        with torch.autocast(ids.device.type, enabled=False):
            states, (last, _) = lstm(
                pack_padded_sequence(hidden, lengths.cpu(), batch_first=True, enforce_sorted=False)
            )
        return pad_packed_sequence(states, batch_first=True)[0], torch.cat(list(last), -1)

    def _first_spans(self, scores: Tensor, lengths: Tensor) -> Tensor:
        logits = torch.full_like(scores, -_SURE)
        for row, tags in enumerate(self.crf.decode(scores, length_mask(lengths, scores.shape[1]))):
            first = last = tags.index(BEGIN, 1) if BEGIN in tags[1:] else 0
            while first and tags[last + 1 : last + 2] == [INSIDE]:
                last += 1
            logits[row, first, 0] = logits[row, last, 1] = logits[row, first : last + 1, 2] = _SURE
        return logits


class SUOpenTag(PairNetwork):
    def __init__(self, encoder: PreTrainedModel, assets: Assets, name: str) -> None:
        super().__init__(encoder, assets)
        self.graphs = nn.ModuleDict({"pair": Tagger(encoder)})

    def loss(self, logits: Tensor, rows: Sequence[tuple[Example, Target]], recipe: Recipe) -> Tensor:
        tags = torch.full(logits.shape[:2], OUTSIDE, device=logits.device)
        for row, (_, target) in enumerate(rows):
            for first, last in (places[0] for places in target.values):
                tags[row, first], tags[row, first + 1 : last + 1] = BEGIN, INSIDE
        lengths = torch.tensor([1 + len(example.window.ids) for example, _ in rows], device=logits.device)
        return -self.graphs["pair"].crf(logits, tags, length_mask(lengths, logits.shape[1]), reduction="mean")
