"""A trained network on disk, with the catalogue that export tunes it on and learns `fill` from."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import msgspec
import safetensors.torch
from transformers import AutoConfig, AutoModel

from runtime.errors import ModelError
from runtime.model.configuration import Decoding
from runtime.model.folder import Folder, write_folder
from runtime.values.labels import UNKNOWN, Label
from train.data.dev_rows import DevCell, DevRow
from train.models import NETWORKS, Network
from train.models.encoder import without_pooler


class HeldOut(msgspec.Struct, frozen=True):
    rows: list[DevRow]
    values: dict[str, list[str]]
    """The catalogue's values that only these rows have. They join the knowledge once tuning is over."""


class LabelledRow(msgspec.Struct, frozen=True, array_like=True):
    text: str | dict[str, str]
    category: str | None
    labels: dict[str, Label]
    is_dev: bool
    id: str = ""


class Catalogue(msgspec.Struct, frozen=True):
    """It is empty for a model of questions, and up to format version 2."""

    rows: list[LabelledRow] = []
    listed: dict[str, dict[str, list[str]]] = {}
    """The values and aliases that the user gave."""
    dev_was_given: bool = False
    tuned_encoder: bool = True


@dataclass(frozen=True)
class Checkpoint:
    network: Network
    decoding: Decoding
    held_out: HeldOut
    catalogue: Catalogue = field(default_factory=Catalogue)

    def save(self, path: Path) -> None:
        weights = {name: weight.contiguous() for name, weight in self.network.state_dict().items()}
        files = {
            "encoder.json": self.network.encoder.config.to_json_string().encode(),
            "weights.safetensors": safetensors.torch.save(weights),
            "held-out.json": msgspec.json.encode(self.held_out),
            "catalogue.json": msgspec.json.encode(self.catalogue),
        }
        write_folder(path, "checkpoint", self.network.assets, self.decoding, files)

    @classmethod
    def load(cls, path: Path) -> Self:
        folder = Folder.open(path, "checkpoint")
        assets = folder.assets()
        try:
            encoder = AutoModel.from_config(AutoConfig.for_model(**json.loads(folder.read("encoder.json"))))
            network = NETWORKS[assets.config.reader](without_pooler(encoder), assets)
            network.load_state_dict(safetensors.torch.load(folder.read("weights.safetensors")))
        except (RuntimeError, ValueError) as error:
            raise ModelError(f"The installed transformers cannot rebuild the network in {path}: {error}") from error
        catalogue = folder.decode("catalogue.json", Catalogue) if folder.manifest.format_version > 2 else Catalogue()
        return cls(network.eval(), folder.manifest.decoding, _held_out(folder), catalogue)


def _held_out(folder: Folder) -> HeldOut:
    if folder.manifest.format_version > 2:
        return folder.decode("held-out.json", HeldOut)
    # Up to version 2, a label is the list of its values, or null if it is unknown.
    old = folder.decode("held-out.json", dict)
    rows = []
    for row in old["rows"]:
        cells = (DevCell(name, UNKNOWN if gold is None else Label.of(*gold), rate) for name, gold, rate in row["cells"])
        rows.append(DevRow(row["text"], tuple(cells)))
    return HeldOut(rows, old["values"])
