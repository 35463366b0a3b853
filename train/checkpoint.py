"""A trained network on disk, with the rows that export tunes it on."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import msgspec
import safetensors.torch
from transformers import AutoConfig, AutoModel

from runtime.decoding import Decoding
from runtime.errors import ModelError
from runtime.evaluation.tuning import HeldOutRow
from runtime.folder import Folder, write_folder
from train.encoder import without_pooler
from train.readers import NETWORKS, Network


class HeldOut(msgspec.Struct, frozen=True):
    rows: list[HeldOutRow]
    values: dict[str, list[str]]
    """The catalogue's values that only these rows have. They join the knowledge once tuning is over."""


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    decoding: Decoding
    held_out: HeldOut

    def save(self, path: Path) -> None:
        weights = {name: weight.contiguous() for name, weight in self.network.state_dict().items()}
        files = {
            "encoder.json": self.network.encoder.config.to_json_string().encode(),
            "weights.safetensors": safetensors.torch.save(weights),
            "held-out.json": msgspec.json.encode(self.held_out),
        }
        write_folder(path, "checkpoint", self.network.lexicon, self.decoding, files)

    @classmethod
    def load(cls, path: Path) -> Self:
        folder = Folder.open(path, "checkpoint")
        lexicon = folder.lexicon()
        try:
            encoder = AutoModel.from_config(AutoConfig.for_model(**json.loads(folder.read("encoder.json"))))
            network = NETWORKS[lexicon.settings.reader](without_pooler(encoder), lexicon)
            network.load_state_dict(safetensors.torch.load(folder.read("weights.safetensors")))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"The installed transformers cannot rebuild the network in {path}: {error}") from error
        return cls(network.eval(), folder.manifest.decoding, folder.decode("held-out.json", HeldOut))
