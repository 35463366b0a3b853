"""The three graphs of the `once` reader."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad
from transformers import PreTrainedModel

from runtime._gazetteer import FEATURES
from runtime._words import SHAPES
from runtime.model.readers.once import NAME, VALUE
from train.models.encoder import encode, length_mask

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
    """A convolution of width 3 over the tokens of all rows in a line, as one matrix product."""

    def __init__(self) -> None:
        super().__init__()
        self.mix = nn.Linear(3 * NARROW, NARROW)

    def forward(self, tokens: Tensor, around: Tensor) -> Tensor:
        """`around` numbers each token's left neighbour, itself and its right one from 1, with 0 for none."""
        mixed: Tensor = self.mix(pad(tokens, (0, 0, 1, 0)).index_select(0, around).view(-1, 3 * NARROW))
        return mixed


class Head(nn.Module):
    """Scores each row's query against its window's tokens. Rows never see each other."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.tokens = nn.Linear(width, WIDE)
        self.features = nn.Linear(FEATURES, WIDE)
        self.narrow = nn.Linear(WIDE, NARROW)
        self.first = Neighbours()
        self.salience = nn.Linear(NARROW, 1)
        self.context = nn.Linear(NARROW, NARROW)
        self.second = Neighbours()
        self.logits = nn.Linear(NARROW, 3)

    def forward(self, hidden: Tensor, lengths: Tensor, sources: Tensor, queries: Tensor, features: Tensor) -> Tensor:
        rows, width = features.shape[:2]
        mask = length_mask(lengths, width).index_select(0, sources)
        numbers = torch.arange(1, 1 + rows * width, device=mask.device).view(rows, width) * mask
        # Not `pad`: ONNX Runtime pads integers only on the CPU, and a run on CUDA would go there and back.
        edge = numbers[:, :1] * 0
        padded = torch.cat([edge, numbers, edge], 1)
        around = torch.stack([padded[:, :-2], numbers, padded[:, 2:]], -1).flatten()
        tokens = self.tokens(hidden).index_select(0, sources)
        # FiLM (Perez et al. 2018): the query scales and shifts each token's vector.
        scale, shift = queries[:, None].to(tokens.dtype).chunk(2, -1)
        scaled = tokens * (1 + scale) + (shift + self.features.bias.to(tokens.dtype))
        # On matrices, ONNX Runtime does a product, its bias and its ReLU in one pass.
        x = self.narrow(torch.relu(torch.addmm(scaled.flatten(0, 1), features.flatten(0, 1), self.features.weight.T)))
        x = x + torch.relu(self.first(x, around))
        # Attention pooling shows each token the row's best candidate, and position 0 whether there is one.
        attention = self.salience(x).view(rows, 1, width).masked_fill(~mask[:, None], -1e4).softmax(-1)
        context = self.context(attention @ x.view(rows, width, NARROW))
        x = x + torch.relu(self.second(x, around).view(rows, width, NARROW) + context).flatten(0, 1)
        logits: Tensor = self.logits(x).view(rows, width, 3)
        return logits
