"""The network of the `pair` reader: an encoder, and three logits for each token."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from runtime.lexicon import Lexicon
from runtime.readers.pair import pair_inputs
from train.encoder import encode
from train.knowledge_dropout import dropper
from train.readers.base import Network
from train.recipe import Recipe
from train.targets import Lesson, Target


class PairGraph(nn.Module):
    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder
        self.logits = nn.Linear(encoder.config.hidden_size, 3)

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        types = {"token_type_ids": segments} if getattr(self.encoder.config, "type_vocab_size", 0) > 1 else {}
        logits: Tensor = self.logits(encode(self.encoder, lengths, ids.shape[1], input_ids=ids, **types))
        return logits


class PairNetwork(Network):
    def __init__(self, encoder: PreTrainedModel, lexicon: Lexicon) -> None:
        super().__init__(encoder, lexicon)
        self.graphs = nn.ModuleDict({"pair": PairGraph(encoder)})

    def portions(self, lesson: Lesson) -> list[tuple[Lesson, int]]:
        text_size = len(lesson.window.ids) + 2
        return [
            (replace(lesson, targets=[target]), text_size + len(self.expansion.query(target.attribute).ids))
            for target in lesson.targets
        ]

    def forward(
        self, lessons: Sequence[Lesson], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Lesson, Target]]]:
        rows = [(lesson, target) for lesson in lessons for target in lesson.targets]
        drop = dropper(recipe.knowledge_dropout, random)
        width = 1 + max(len(lesson.window.ids) for lesson in lessons)
        # Token mixing: the unseen copies run apart, as they are far shorter, but share the step.
        copies = (True, False) if recipe.token_mixing and recipe.knowledge else (True,)
        logits = []
        for seen in copies:
            pairs = [
                (lesson.window, self.expansion.query(target.attribute, seen=seen, drop=drop)) for lesson, target in rows
            ]
            logits.append(self.call("pair", pair_inputs(pairs, self.lexicon.tokenizer.special))[:, :width])
        return torch.cat(logits), rows * len(copies)
