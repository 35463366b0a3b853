"""The network of the `pair` reader: an encoder, and three logits for each token."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from runtime.lexicon import Lexicon, Syntax
from runtime.readers.pair import pair_inputs, text_positions
from runtime.readers.questions import Questions
from train.encoder import encode
from train.knowledge_dropout import dropper
from train.readers.base import Network
from train.readers.syntax_layer import SyntaxLayer
from train.recipe import Recipe
from train.targets import Lesson, Target


class PairGraph(nn.Module):
    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder
        self.logits = nn.Linear(encoder.config.hidden_size, 3)

    def hidden(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        types = {"token_type_ids": segments} if getattr(self.encoder.config, "type_vocab_size", 0) > 1 else {}
        return encode(self.encoder, lengths, ids.shape[1], input_ids=ids, **types)

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor) -> Tensor:
        logits: Tensor = self.logits(self.hidden(ids, segments, lengths))
        return logits


class SyntaxGraph(PairGraph):
    def __init__(self, encoder: PreTrainedModel, syntax: Syntax) -> None:
        super().__init__(encoder)
        self.syntax = SyntaxLayer(syntax, encoder.config.hidden_size, encoder.config.num_attention_heads)
        self.logits = nn.Linear(self.syntax.width, 3)

    def forward(self, ids: Tensor, segments: Tensor, lengths: Tensor, trees: Tensor) -> Tensor:  # type: ignore[override]
        logits: Tensor = self.logits(self.syntax(self.hidden(ids, segments, lengths), trees))
        return logits


class PairNetwork(Network):
    def __init__(self, encoder: PreTrainedModel, lexicon: Lexicon) -> None:
        super().__init__(encoder, lexicon)
        syntax = lexicon.settings.syntax
        self.graphs = nn.ModuleDict({"pair": SyntaxGraph(encoder, syntax) if syntax else PairGraph(encoder)})
        self._questions = Questions(lexicon, cached_parses=None) if lexicon.settings.questions else None
        self._query = cache(self._questions.read) if self._questions else self.expansion.query

    @torch.no_grad()
    def adopt(self, head: nn.Linear) -> None:
        """Take the start and end logits of a model that was trained on questions. Inside starts at zero."""
        own = self.graphs["pair"].get_submodule("logits")
        weight, bias = own.get_parameter("weight").zero_(), own.get_parameter("bias").zero_()
        weight[:2, : head.in_features], bias[:2] = head.weight, head.bias

    def portions(self, lesson: Lesson) -> list[tuple[Lesson, int]]:
        text_size = len(lesson.window.ids) + 2
        return [
            (replace(lesson, targets=[target]), text_size + len(self._query(target.attribute).ids))
            for target in lesson.targets
        ]

    def forward(
        self, lessons: Sequence[Lesson], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Lesson, Target]]]:
        rows = [(lesson, target) for lesson in lessons for target in lesson.targets]
        windows = [lesson.window for lesson, _ in rows]
        if self._questions:
            batches = [self._questions.inputs([(it.window, self._query(t.attribute)) for it, t in rows])]  # type: ignore[misc]
        else:
            drop, special = dropper(recipe.knowledge_dropout, random), self.lexicon.tokenizer.special
            # Token mixing: the unseen copies run apart, as they are far shorter, but share the step.
            batches = [
                pair_inputs(
                    [(it.window, self.expansion.query(t.attribute, seen=seen, drop=drop)) for it, t in rows], special
                )
                for seen in ((True, False) if recipe.token_mixing and recipe.knowledge else (True,))
            ]
        logits = [self.call("pair", feeds)[text_positions(feeds, windows)] for feeds in batches]
        return torch.cat(logits), rows * len(batches)
