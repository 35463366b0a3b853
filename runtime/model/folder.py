"""Model folders and checkpoints on disk: a manifest, the assets, and the files of the weights."""

import secrets
import shutil
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Literal, Self, TypeAlias, TypeVar

import msgspec

from runtime.errors import ModelError
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding, ModelConfig
from runtime.model.fill_model import FillModel, Summary
from runtime.model.migration import upgrade_manifest
from runtime.model.profile import CatalogueProfile
from runtime.model.trained_texts import TrainedTexts
from runtime.schema import Schema
from runtime.text.tokenizing import Tokenizer
from runtime.values.knowledge import Knowledge, Tables

Kind: TypeAlias = Literal["model folder", "checkpoint"]
FORMAT_VERSION = 3
MANIFEST = "manifest.json"
_TRAINED_TEXTS = "trained-texts.bin"
_Value = TypeVar("_Value")


class _Version(msgspec.Struct, frozen=True):
    """The part of a manifest that no format version may change."""

    format_version: int


class _Header(_Version, frozen=True):
    kind: str
    checksums: dict[str, int]
    """The CRC-32 of each other file."""


class Manifest(_Header, frozen=True):
    config: ModelConfig
    profile: CatalogueProfile
    decoding: Decoding
    added_attributes: tuple[str, ...] = ()
    """Attributes that are known from a list of values, not from training."""


@dataclass(frozen=True)
class Folder:
    path: Path
    manifest: Manifest

    @classmethod
    def open(cls, path: str | PathLike[str], kind: Kind) -> Self:
        path = Path(path)
        if not (path / MANIFEST).is_file():
            cause = f"it has no {MANIFEST}" if path.exists() else "there is no such folder"
            raise ModelError(f"{path} is not a {kind}: {cause}.")
        content = _read(path / MANIFEST)
        if (version := _decode(path / MANIFEST, content, _Version).format_version) > FORMAT_VERSION:
            raise ModelError(
                f"{path} has the newer format version {version}, and this release reads up to version "
                f"{FORMAT_VERSION}. Upgrade ave-extractor."
            )
        try:
            manifest = msgspec.convert(upgrade_manifest(msgspec.json.decode(content)), Manifest)
        except (msgspec.ValidationError, KeyError, TypeError, AttributeError) as error:
            raise ModelError(f"{path / MANIFEST} is damaged: {error}.") from error
        if manifest.kind != kind:
            hint = " Run ave-export on it first." if manifest.kind == "checkpoint" else ""
            raise ModelError(f"{path} is a {manifest.kind}, not a {kind}.{hint}")
        return cls(path.resolve(), manifest)

    def read(self, name: str) -> bytes:
        content = _read(self.path / name)
        if zlib.crc32(content) != self.manifest.checksums.get(name):
            raise ModelError(
                f"{self.path / name} is damaged, or was replaced since the folder was opened: its checksum is not "
                f"the one in {MANIFEST}."
            )
        return content

    def verified_path(self, name: str) -> str:
        self.read(name)
        return str(self.path / name)

    def decode(self, name: str, form: type[_Value]) -> _Value:
        return _decode(self.path / name, self.read(name), form)

    def assets(self) -> Assets:
        config, profile = self.manifest.config, self.manifest.profile
        tokenizer = Tokenizer(self.read("tokenizer.json").decode(), config.special_tokens, config.reader == "questions")
        schema = Schema(config.attributes, profile.categories).with_attributes(self.manifest.added_attributes)
        texts = TrainedTexts(self.read(_TRAINED_TEXTS)) if _TRAINED_TEXTS in self.manifest.checksums else None
        knowledge = Knowledge(self.decode("knowledge.json", Tables))
        return Assets(config, profile, tokenizer, knowledge, schema, self._fill_model(), texts)

    def _fill_model(self) -> FillModel | None:
        if "fill.json" not in self.manifest.checksums:
            return None
        return FillModel.from_bytes(self.decode("fill.json", Summary), self.read("fill.npz"))


def check_destination(path: Path, kind: Kind) -> None:
    """Refuse a place where writing would destroy anything but an earlier folder of this kind."""
    if not path.exists() or (path.is_dir() and not any(path.iterdir())):
        return
    try:
        header = _decode(path, _read(path / MANIFEST), _Header)
    except ModelError:
        header = None
    if header is None or header.kind != kind:
        raise ModelError(f"{path} exists and is not a {kind}. Choose another place, or remove it.")
    if others := sorted({entry.name for entry in path.iterdir()} - {MANIFEST, *header.checksums}):
        raise ModelError(f"{path} also holds {others[0]}, which replacing the {kind} would delete.")


def write_folder(path: Path, kind: Kind, assets: Assets, decoding: Decoding, files: Mapping[str, bytes]) -> None:
    """Write the folder whole or not at all."""
    check_destination(path, kind)
    files = {
        "tokenizer.json": assets.tokenizer.definition.encode(),
        "knowledge.json": msgspec.json.encode(assets.knowledge.tables),
        **({_TRAINED_TEXTS: assets.trained_texts.hashes} if assets.trained_texts else {}),
        **files,
    }
    if model := assets.fill_model:
        files |= {"fill.json": msgspec.json.encode(model.summary), "fill.npz": model.to_bytes()}
    checksums = {name: zlib.crc32(content) for name, content in files.items()}
    added = assets.schema.attributes[len(assets.config.attributes) :]
    manifest = Manifest(FORMAT_VERSION, kind, checksums, assets.config, assets.profile, decoding, added)
    files[MANIFEST] = msgspec.json.format(msgspec.json.encode(manifest, order="deterministic")) + b"\n"

    path = path.resolve()
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.draft")
    old = draft.with_suffix(".old")
    draft.mkdir(parents=True)
    try:
        for name, content in files.items():
            (draft / name).write_bytes(content)
        if path.exists():
            path.rename(old)
        draft.rename(path)
    finally:
        if old.exists() and not path.exists():
            old.rename(path)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error


def _decode(path: Path, content: bytes, form: type[_Value]) -> _Value:
    try:
        return msgspec.json.decode(content, type=form)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{path} is damaged: {error}.") from error
