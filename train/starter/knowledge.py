"""The starter knowledge, read from the data files beside this one. They describe their own fields."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

import msgspec

from runtime.catalogue.names import name_key
from train.starter.grammar import Grammar

BRAND = "Brand"


class Attribute(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    names: list[str]
    values: str
    usual: str = ""
    front: float = 0.0
    wordings: list[str] = []
    covers: list[str] = []
    within: list[str] = []
    open: bool = False
    aliases: dict[str, list[str]] = {}


class Slot(NamedTuple):
    """An attribute in one trade."""

    chance: float
    values: str


@dataclass(frozen=True)
class Starter:
    attributes: dict[str, Attribute]
    trades: dict[str, dict[str, Slot]]
    """Each trade's attributes but the brand, in their usual order in a title."""
    grammar: Grammar
    """It also has the lists "TRADE items" and "TRADE extras"."""
    foreign_words: frozenset[str]

    def meant_by(self, name: str) -> str | None:
        """The starter attribute that a shop's name for a column stands for."""
        key = name_key(name)
        return next((own for own, it in self.attributes.items() if key in map(name_key, [own, *it.names])), None)


@cache
def load_starter() -> Starter:
    attributes, lists, trades = msgspec.convert(_read("attributes"), dict[str, Attribute]), _read("values"), {}
    for trade, own in _read("trades").items():
        lists |= {f"{trade} {part}": own[part] for part in ("items", "extras")}
        trades[trade] = {
            name: Slot(*given) if isinstance(given, list) else Slot(given, it.usual or it.values)
            for name, it in attributes.items()
            if (given := own["has"].get(name))
        }
    foreign = _text("foreign_words.txt").partition("\n")[2].split()
    return Starter(attributes, trades, Grammar(lists, made_up=("word", "place")), frozenset(foreign))


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(_text(f"{name}.toml"))


def _text(name: str) -> str:
    return (files("train.starter") / name).read_text(encoding="utf-8")
