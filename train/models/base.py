"""What training and export need from a reader's network."""

import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from random import Random

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers import PreTrainedModel

from runtime.model.assets import Assets
from runtime.model.readers.query_expansion import QueryExpansion
from runtime.model.sessions import Feeds, Sessions
from train.data.examples import Example, Target
from train.losses.dt_loss import dt_loss
from train.recipe import Recipe


class Network(nn.Module, ABC):
    graphs: nn.ModuleDict
    """The modules that become ONNX graphs. Their arguments are named like the reader's feeds."""

    def __init__(self, encoder: PreTrainedModel, assets: Assets) -> None:
        super().__init__()
        self.assets = assets
        self.expansion = QueryExpansion(assets.tokenizer, assets.reader_knowledge, assets.config.query_tokens)

    @property
    def encoder(self) -> PreTrainedModel:
        return next(module for module in self.modules() if isinstance(module, PreTrainedModel))

    @abstractmethod
    def split(self, example: Example) -> list[tuple[Example, int]]:
        """The example in the pieces that batches are made of, each with its length in encoder tokens."""

    @abstractmethod
    def forward(
        self, examples: Sequence[Example], recipe: Recipe, random: Random, step: int
    ) -> tuple[Tensor, list[tuple[Example, Target]]]:
        """Logits (rows, positions, 3), and what each row should answer."""

    def loss(self, logits: Tensor, rows: Sequence[tuple[Example, Target]], recipe: Recipe) -> Tensor:
        targets, sizes = [target for _, target in rows], [len(example.window.ids) for example, _ in rows]
        return dt_loss(logits, targets, sizes, recipe.inside_weight if recipe.dt_loss else 0)

    def call(self, name: str, feeds: Feeds, **tensors: Tensor) -> Tensor:
        """Run one graph on the feeds that it takes."""
        graph = self.graphs[name]
        wanted = inspect.signature(graph.forward).parameters.keys() - tensors.keys()
        device = self.encoder.device
        output: Tensor = graph(**{key: torch.from_numpy(feeds[key]).to(device) for key in wanted}, **tensors)
        return output


class TorchSessions(Sessions):
    """Lets the runtime's engine run a network, so that dev scores come from the code that ships."""

    batch_tokens = 2048
    pad_to_multiple_of = 16

    def __init__(self, network: Network) -> None:
        self._network = network

    @torch.inference_mode()
    def run(self, name: str, feeds: Feeds) -> NDArray[np.float32]:
        return self._network.call(name, feeds).float().contiguous().cpu().numpy()
