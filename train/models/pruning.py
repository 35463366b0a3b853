"""Structured pruning of a pretrained BERT before it is tuned: fewer layers, and fewer feed-forward neurons.

The neurons that stay are chosen by orthogonal least squares (Chen et al. 1989), and the projection after them is
refitted to give what the whole block gave. That takes seconds, and no gradients.
"""

from collections.abc import Sequence
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from runtime.model.readers.base import batch_by_tokens, pad
from runtime.text.document import Document
from train.models.encoder import Pretrained, encode, length_mask
from train.recipe import Recipe

_OWN_TOKENS, _TEXT_TOKENS = 6000, 64
_RANDOM_TEXTS, _RANDOM_TOKENS = 150, 12
_BATCH_TOKENS = 1024
_NEURONS_PER_STEP = 8
# Ridge penalties, as shares of a neuron's mean energy.
_CHOICE_PENALTY, _REFIT_PENALTY = 1e-3, 1e-2


@torch.no_grad()
def prune(pretrained: Pretrained, documents: Sequence[Document], recipe: Recipe) -> None:
    """Cut the encoder to the recipe's size. `documents` are texts like those that it will read."""
    encoder: Any = pretrained.encoder
    if recipe.layers:
        encoder.encoder.layer = encoder.encoder.layer[: recipe.layers]
        encoder.config.num_hidden_layers = len(encoder.encoder.layer)
    if recipe.neurons:
        activations = _activations(pretrained, _sample_texts(pretrained, documents))
        for layer, inputs in zip(encoder.encoder.layer, activations, strict=True):
            narrow(layer.intermediate.dense, layer.output.dense, inputs, recipe.neurons)
        encoder.config.intermediate_size = recipe.neurons


def narrow(first: nn.Linear, second: nn.Linear, inputs: Tensor, neurons: int) -> None:
    """Keep some of the neurons between two layers. `inputs` are samples of what the second one reads."""
    outputs = second(inputs)
    means, output_means = inputs.mean(0), outputs.mean(0)
    inputs = inputs - means
    gram, cross = inputs.T @ inputs, inputs.T @ (outputs - output_means)
    energy = gram.diag().mean()
    kept = _choose(gram + _CHOICE_PENALTY * energy * torch.eye(len(gram)), cross, neurons)
    # The penalty pulls towards the old weights, which also suit texts that are unlike the samples.
    gram, penalty = gram[kept][:, kept], _REFIT_PENALTY * energy
    weight = torch.linalg.solve(gram + penalty * torch.eye(neurons), cross[kept] + penalty * second.weight.T[kept])
    first.weight, first.bias = nn.Parameter(first.weight[kept]), nn.Parameter(first.bias[kept])
    second.weight, second.bias = nn.Parameter(weight.T.contiguous()), nn.Parameter(output_means - means[kept] @ weight)
    first.out_features = second.in_features = neurons


def _choose(gram: Tensor, cross: Tensor, count: int) -> Tensor:
    """Greedily, the neurons that explain most of what those chosen before them leave unexplained."""
    is_chosen = torch.zeros(len(gram), dtype=torch.bool)
    for done in range(0, count, _NEURONS_PER_STEP):
        gains = (cross.square().sum(1) / gram.diag().clamp(min=1e-6)).masked_fill(is_chosen, -1)
        best = gains.topk(min(_NEURONS_PER_STEP, count - done)).indices
        is_chosen[best] = True
        explained = torch.linalg.solve(gram[best][:, best], gram[best]).T
        gram, cross = gram.addmm(explained, gram[best], alpha=-1), cross.addmm(explained, cross[best], alpha=-1)
    return is_chosen.nonzero().flatten()


def _sample_texts(pretrained: Pretrained, documents: Sequence[Document]) -> list[list[int]]:
    """The catalogue's texts, and random ones, so that words which it lacks keep their neurons too."""
    random, special = Random(0), pretrained.tokenizer.special
    vocabulary = range(pretrained.encoder.config.vocab_size)
    texts, size = [random.choices(vocabulary, k=_RANDOM_TOKENS) for _ in range(_RANDOM_TEXTS)], 0
    for document in random.sample(documents, min(len(documents), _OWN_TOKENS)):
        texts.append(pretrained.tokenizer.tokenize(document).ids[:_TEXT_TOKENS])
        if (size := size + len(texts[-1])) > _OWN_TOKENS:
            break
    return [[special.cls, *ids, special.sep] for ids in texts]


def _activations(pretrained: Pretrained, texts: list[list[int]]) -> list[Tensor]:
    """For each layer, its neurons' values at each token of the texts."""
    encoder: Any = pretrained.encoder.eval()
    seen: list[Tensor] = []
    hooks = [it.intermediate.register_forward_hook(lambda *call: seen.append(call[-1])) for it in encoder.encoder.layer]
    batches = []
    for batch in batch_by_tokens(texts, len, _BATCH_TOKENS):
        ids, lengths = map(torch.from_numpy, pad(batch, pretrained.tokenizer.special.pad))
        encode(encoder, lengths, ids.shape[1], input_ids=ids)
        batches.append([values[length_mask(lengths, ids.shape[1])] for values in seen])
        seen.clear()
    for hook in hooks:
        hook.remove()
    return [torch.cat(parts) for parts in zip(*batches, strict=True)]
