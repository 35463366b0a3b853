"""The networks of the `pair` and `questions` readers: an encoder, and three logits for each token."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from random import Random

import torch
from torch import Tensor, nn
from transformers import PreTrainedModel

from runtime.model.assets import Assets
from runtime.model.configuration import Syntax
from runtime.model.readers.pair import pair_inputs, text_positions
from runtime.model.readers.questions import QuestionEncoder
from runtime.model.sessions import Feeds
from runtime.text.windows import Window
from train.data.examples import Example, Target
from train.data.knowledge_dropout import dropper
from train.models.base import Network
from train.models.encoder import encode
from train.models.syntax_layer import SyntaxLayer
from train.recipe import Recipe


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
    def __init__(self, encoder: PreTrainedModel, assets: Assets) -> None:
        super().__init__(encoder, assets)
        syntax = assets.config.syntax
        self.graphs = nn.ModuleDict({"pair": SyntaxGraph(encoder, syntax) if syntax else PairGraph(encoder)})

    def split(self, example: Example) -> list[tuple[Example, int]]:
        size = len(example.window.ids) + 2
        return [(replace(example, targets=[it]), size + self._query_size(it.attribute)) for it in example.targets]

    def forward(
        self, examples: Sequence[Example], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Example, Target]]]:
        rows = [(example, target) for example in examples for target in example.targets]
        batches = self._feeds([(example.window, target.attribute) for example, target in rows], recipe, random)
        windows = [example.window for example, _ in rows]
        logits = [self.call("pair", feeds)[text_positions(feeds, windows)] for feeds in batches]
        return torch.cat(logits), rows * len(batches)

    def _query_size(self, name: str) -> int:
        return len(self.expansion.query(name).ids)

    def _feeds(self, pairs: list[tuple[Window, str]], recipe: Recipe, random: Random) -> list[Feeds]:
        """Token mixing adds [UNSEEN] copies to the step. They are far shorter, so they get a batch of their own."""
        drop, special = dropper(recipe.knowledge_dropout, random), self.assets.tokenizer.special
        return [
            pair_inputs([(text, self.expansion.query(name, seen=seen, drop=drop)) for text, name in pairs], special)
            for seen in ((True, False) if recipe.token_mixing and recipe.knowledge else (True,))
        ]


class QuestionNetwork(PairNetwork):
    def __init__(self, encoder: PreTrainedModel, assets: Assets) -> None:
        super().__init__(encoder, assets)
        self._questions = QuestionEncoder(assets, cached_parses=None)
        self._encode = cache(self._questions.encode)

    @torch.no_grad()
    def adopt(self, head: nn.Linear) -> None:
        """Take the start and end logits of a model that was trained on questions. Inside starts at zero."""
        own = self.graphs["pair"].get_submodule("logits")
        weight, bias = own.get_parameter("weight").zero_(), own.get_parameter("bias").zero_()
        weight[:2, : head.in_features], bias[:2] = head.weight, head.bias

    def _query_size(self, name: str) -> int:
        return len(self._encode(name).ids)

    def _feeds(self, pairs: list[tuple[Window, str]], recipe: Recipe, random: Random) -> list[Feeds]:
        return [self._questions.inputs([(text, self._encode(question)) for text, question in pairs])]
