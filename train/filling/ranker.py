"""The network that scores a cell's candidates. csrc/ranker.pyx runs it."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, embedding_bag

from runtime.pipeline.choices import Choices
from train.recipe import FillRecipe


def fit_ranker(
    data: Choices,
    is_right: NDArray[np.bool_],
    usable: NDArray[np.bool_],
    columns: NDArray[np.float32],
    recipe: FillRecipe,
) -> list[NDArray[np.float64]]:
    """On the `usable` cells. `columns` describes each attribute. With less data, the weight decay counts more."""
    generator, size, count = torch.Generator().manual_seed(0), recipe.hidden_size, data.features.shape[1]
    shapes = [
        (count, size),
        (columns.shape[1], size),
        (len(columns), size),
        (size, size),
        (size, size),
        (size,),
        (size,),
    ]
    weights = [(0.15 * torch.randn(shape, generator=generator)).requires_grad_() for shape in shapes]
    direct = torch.zeros(count + 1, requires_grad=True)
    first, by_column, by_attribute, own, pooled, bias, last = weights
    by_attribute.data.zero_()
    sizes, random = np.diff(data.starts), np.random.default_rng(0)
    features, attributes, right = map(
        torch.from_numpy, (data.features, data.attributes.repeat(sizes), is_right.astype(np.float32))
    )
    starts, sizes = (each[usable & (sizes > 0)] for each in (data.starts[:-1], sizes))
    decay = recipe.ranker_decay / max(len(starts), 1)
    groups = [{"params": weights, "weight_decay": decay}, {"params": [direct], "weight_decay": 0.1 * decay}]
    optimizer = torch.optim.Adam(groups, recipe.ranker_rate, betas=(0.9, 0.98), fused=True)

    def by_place() -> Tensor:
        return torch.from_numpy(columns) @ by_column + by_attribute

    for step in range(recipe.ranker_steps if len(starts) else 0):
        for group in optimizer.param_groups:
            group["lr"] = recipe.ranker_rate * min(2 * (1 - step / recipe.ranker_steps), 1)
        chosen = random.choice(len(starts), min(recipe.ranker_cells, len(starts)), replace=False)
        cells, firsts = np.arange(len(chosen)).repeat(sizes[chosen]), sizes[chosen].cumsum() - sizes[chosen]
        rows = torch.from_numpy(np.arange(len(cells)) + (starts[chosen] - firsts)[cells])
        inputs, places = features.index_select(0, rows), torch.from_numpy(cells)
        hidden = (inputs @ first + by_place().index_select(0, attributes[rows])).relu()
        # Each cell's maximum, several times faster than by `scatter_reduce`.
        tops = embedding_bag(torch.arange(len(cells)), hidden, torch.from_numpy(firsts).long(), mode="max")
        context = (tops @ pooled + bias).index_select(0, places)
        logits = (hidden @ own + context).relu() @ last + inputs @ direct[:-1] + direct[-1]
        loss = binary_cross_entropy_with_logits(logits, right[rows], reduction="sum") / len(chosen)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
    return [weight.detach().double().numpy() for weight in (first, by_place(), own, pooled, bias, last, direct)]
