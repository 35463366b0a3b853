"""The three graphs of the `once` reader."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad
from transformers import PreTrainedModel

from runtime._words import SHAPES
from runtime.readers.once import FEATURES, NAME, SHARE_COLUMNS, VALUE
from train.encoder import encode, length_mask

WIDE = 128
NARROW = 64


class TextEncoder(nn.Module):
    """The encoder, told each token's letter case and digit shape, which most vocabularies lose."""

    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder
        words = encoder.get_input_embeddings().requires_grad_(False)
        self.shapes = nn.Embedding(SHAPES, words.get_parameter("weight").shape[1])
        nn.init.zeros_(self.shapes.weight)

    def forward(self, ids: Tensor, shapes: Tensor, lengths: Tensor) -> Tensor:
        vectors = self.encoder.get_input_embeddings()(ids) + 0.25 * self.shapes(shapes)
        return encode(self.encoder, lengths, ids.shape[1], inputs_embeds=vectors)


class QueryPooler(nn.Module):
    """An encoded query as one vector: the mean of its name, the mean of its values, and a learned part."""

    def __init__(self, width: int, attributes: int) -> None:
        super().__init__()
        self.mix = nn.Linear(2 * width, 2 * WIDE)
        self.learned = nn.Embedding(1 + attributes, 2 * WIDE)
        nn.init.normal_(self.learned.weight, std=0.1)
        self.out = nn.Linear(2 * WIDE, 2 * WIDE)

    def forward(self, hidden: Tensor, parts: Tensor, attributes: Tensor) -> Tensor:
        masks = torch.stack([parts == NAME, parts == VALUE], 1).to(hidden.dtype)
        means = masks @ hidden / masks.sum(2, keepdim=True).clamp(min=1)
        means = nn.functional.layer_norm(means, means.shape[-1:])
        mixed = self.mix(means.flatten(1)) + 3 * self.learned(attributes)
        vector: Tensor = self.out(gelu(mixed))
        return vector


class Neighbours(nn.Module):
    """A convolution of width 3 over tokens, as one matrix product."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * NARROW, NARROW)

    def forward(self, tokens: Tensor, mask: Tensor) -> Tensor:
        padded = pad(tokens * mask, (0, 0, 1, 1))
        mixed: Tensor = self.mix(torch.cat([padded[:, :-2], padded[:, 1:-1], padded[:, 2:]], -1))
        return mixed


class Head(nn.Module):
    """Scores each row's query against its window's tokens. Rows never see each other."""

    def __init__(self, width: int, trust: float) -> None:
        super().__init__()
        self.trust = trust
        self.tokens = nn.Linear(width, WIDE)
        self.features = nn.Linear(FEATURES, WIDE)
        self.narrow = nn.Linear(WIDE, NARROW)
        self.first = Neighbours()
        self.salience = nn.Linear(NARROW, 1)
        self.context = nn.Linear(NARROW, NARROW)
        self.second = Neighbours()
        self.logits = nn.Linear(NARROW, 3)

    def forward(self, hidden: Tensor, lengths: Tensor, sources: Tensor, queries: Tensor, features: Tensor) -> Tensor:
        tokens = self.tokens(hidden).index_select(0, sources)
        mask = length_mask(lengths, hidden.shape[1]).index_select(0, sources)[..., None].to(tokens.dtype)
        gate, shift = queries[:, None].to(tokens.dtype).chunk(2, -1)
        x = self.narrow(torch.relu(tokens * (1 + gate) + shift + self.features(features)))
        x = x + torch.relu(self.first(x, mask))
        # Each token learns what the best candidate looks like, and position 0 whether there is one.
        attention = (self.salience(x) + (mask - 1) * 1e4).transpose(1, 2).softmax(-1)
        x = x + torch.relu(self.second(x, mask) + self.context(attention @ x))
        logits: Tensor = self.logits(x)
        return logits if self.training else logits + self.trust * features[..., SHARE_COLUMNS]
