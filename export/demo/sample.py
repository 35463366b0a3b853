"""The synthetic catalogue, spelled out from its patterns."""

import tomllib
from functools import partial
from importlib.resources import files
from random import Random
from typing import Any

from runtime.catalogue.product import Product
from runtime.values.labels import Label
from train.starter.titles import Drawn, write_title

_BLANK_RATE = 0.2
_TWO_COLOURS_RATE = 0.15


def sample_products(count: int = 600, seed: int = 0, *, derived: bool = False) -> list[Product]:
    """Like a shop's export, it has only values and blanks, and leaves some values of the titles blank.

    `derived` adds the attributes whose cells are converted or implied.
    """
    sample, random, blanks = _load(), Random(seed), Random(seed)
    products = []
    for _ in range(count):
        category = random.choice(list(sample["categories"]))
        lists = sample["common"] | sample["categories"][category]
        title, labels, drawn = write_title(
            random.choice(lists["titles"]), partial(_draw, lists, random), random, _BLANK_RATE
        )
        for name, cells in sample["derived"].get(category, {}).items() if derived else ():
            if (
                cell := next((cells[own[0]] for own in drawn.values() if own[0] in cells), None)
            ) and blanks.random() > _BLANK_RATE:
                labels[name] = Label.of(cell)
        products.append(Product(title, category, labels))
    return products


def _draw(lists: dict[str, list[str]], random: Random, slots: list[str]) -> Drawn:
    sizes = {slot: 2 if slot == "Color" and random.random() < _TWO_COLOURS_RATE else 1 for slot in slots}
    return {slot: tuple(random.sample(lists[slot], size)) for slot, size in sizes.items()}


def unseen_titles() -> list[tuple[str, str]]:
    """(category, title) pairs that follow no pattern, with brands and values that the catalogue lacks."""
    return [(category, title) for category, title in _load()["unseen"]]


def _load() -> dict[str, Any]:
    return tomllib.loads((files("export.demo") / "synthetic_catalogue.toml").read_text(encoding="utf-8"))
