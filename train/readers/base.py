"""What fitting and export need from a reader's network."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import PreTrainedModel

from runtime.lexicon import Lexicon
from runtime.query_expansion import QueryExpansion
from runtime.readers.base import Feeds
from train.dt_loss import dt_loss
from train.recipe import Recipe
from train.targets import Lesson, Target

SAVE_STEPS = 16
"""Training can be saved, and resumed exactly, at each multiple of this many steps."""


class Network(nn.Module, ABC):
    """It also serves as the `Graphs` of a runtime reader, so dev scores come from the runtime's own code."""

    batch_tokens = 2048
    grain = 16
    graphs: nn.ModuleDict
    """The modules that become ONNX graphs. Their arguments are named like the reader's feeds."""

    def __init__(self, encoder: PreTrainedModel, lexicon: Lexicon) -> None:
        super().__init__()
        self.lexicon = lexicon
        self.expansion = QueryExpansion(lexicon.tokenizer, lexicon.reader_knowledge, lexicon.settings.query_tokens)

    @property
    def encoder(self) -> PreTrainedModel:
        return next(module for module in self.modules() if isinstance(module, PreTrainedModel))

    @abstractmethod
    def portions(self, lesson: Lesson) -> list[tuple[Lesson, int]]:
        """The lesson in the pieces that batches are made of, each with its length in encoder tokens."""

    @abstractmethod
    def forward(
        self, lessons: Sequence[Lesson], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Lesson, Target]]]:
        """Logits (rows, positions, 3), and what each row should answer."""

    def loss(self, logits: Tensor, rows: Sequence[tuple[Lesson, Target]], recipe: Recipe) -> Tensor:
        targets, sizes = [target for _, target in rows], [len(lesson.window.ids) for lesson, _ in rows]
        return dt_loss(logits, targets, sizes, recipe.inside_weight if recipe.dt_loss else 0)

    def call(self, name: str, feeds: Feeds, **tensors: Tensor) -> Tensor:
        """Run one graph on the feeds that it takes."""
        graph = self.graphs[name]
        wanted = inspect.signature(graph.forward).parameters.keys() - tensors.keys()
        device = self.encoder.device
        output: Tensor = graph(**{key: torch.from_numpy(feeds[key]).to(device) for key in wanted}, **tensors)
        return output

    @torch.inference_mode()
    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        return self.call(name, feeds).float().contiguous().cpu().numpy()

    hold = run
