"""The dependency-guided layer of Pismenny and Sokolov (2022): a token attends only to itself and its ancestors."""

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from runtime.model.configuration import Syntax
from runtime.model.readers.syntax import DEPTH, DEPTHS, ENTER, LEAVE, RELATION, SPECIAL_RELATIONS

_RELATION_WIDTH, _RELATION_HEADS, _RELATION_INNER = 30, 3, 90


def ancestor_mask(trees: Tensor) -> Tensor:
    """(rows, tokens, tokens): whether the token of the last axis is the other's ancestor, or of its word."""
    enter, leave = trees[..., ENTER], trees[..., LEAVE]
    return (enter[:, None] <= enter[..., None]) & (enter[..., None] < leave[:, None])


class MaskedBlock(nn.Module):
    """A Transformer encoder block."""

    def __init__(self, width: int, heads: int, inner: int) -> None:
        super().__init__()
        self.heads = heads
        self.project = nn.Linear(width, 3 * width)
        self.join = nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.first_norm, self.second_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, tokens: Tensor, allowed: Tensor) -> Tensor:
        query, key, value = (
            part.unflatten(2, (self.heads, -1)).transpose(1, 2) for part in self.project(tokens).chunk(3, -1)
        )
        scores = (query @ key.transpose(2, 3) * query.shape[-1] ** -0.5).masked_fill(~allowed[:, None], -1e4)
        tokens = self.first_norm(tokens + self.join((scores.softmax(-1) @ value).transpose(1, 2).flatten(2)))
        output: Tensor = self.second_norm(tokens + self.down(gelu(self.up(tokens))))
        return output


class SyntaxLayer(nn.Module):
    """Averages a block over the encoder's output with that output, or appends a block over the relations to it."""

    def __init__(self, syntax: Syntax, width: int, heads: int) -> None:
        super().__init__()
        of_relations = syntax.form.startswith("relations")
        sizes = (_RELATION_WIDTH, _RELATION_HEADS, _RELATION_INNER) if of_relations else (width, heads, 4 * width)
        self.relations = nn.Embedding(SPECIAL_RELATIONS + len(syntax.relations), sizes[0]) if of_relations else None
        self.depths = None if syntax.form == "encoder" else nn.Embedding(DEPTHS, sizes[0])
        self.block = None if syntax.form == "relations-unmasked" else MaskedBlock(*sizes)
        self.width = width + _RELATION_WIDTH * of_relations
        for table in filter(None, (self.relations, self.depths)):
            nn.init.normal_(table.weight, std=0.1)

    def forward(self, hidden: Tensor, trees: Tensor) -> Tensor:
        guided: Tensor = self.relations(trees[..., RELATION]) if self.relations else hidden
        if self.depths:
            guided = guided + self.depths(trees[..., DEPTH])
        if self.block:
            guided = self.block(guided, ancestor_mask(trees))
        return torch.cat([hidden, guided.to(hidden.dtype)], -1) if self.relations else (hidden + guided) / 2
