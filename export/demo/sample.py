"""The synthetic catalogue, spelled out from its patterns."""

import tomllib
from importlib.resources import files
from random import Random
from string import Formatter
from typing import Any

from runtime.catalogue.product import Product

_BLANK_RATE = 0.2


def sample_products(count: int = 600, seed: int = 0) -> list[Product]:
    """Like a shop's export, it has only values and blanks, and leaves some values of the titles blank."""
    sample, random = _load(), Random(seed)
    products = []
    for _ in range(count):
        category = random.choice(list(sample["categories"]))
        lists = sample["common"] | sample["categories"][category]
        pattern = random.choice(lists["titles"])
        drawn = {slot: random.choice(lists[slot]) for _, slot, _, _ in Formatter().parse(pattern) if slot}
        title = pattern.format_map(drawn)
        labels: dict[str, tuple[str, ...]] = {
            slot: (value,) for slot, value in drawn.items() if slot.istitle() and random.random() > _BLANK_RATE
        }
        products.append(Product(random.choices([title, title.lower(), title.upper()], [18, 1, 1])[0], category, labels))
    return products


def unseen_titles() -> list[tuple[str, str]]:
    """(category, title) pairs that follow no pattern, with brands and values that the catalogue lacks."""
    return [(category, title) for category, title in _load()["unseen"]]


def _load() -> dict[str, Any]:
    return tomllib.loads((files("export.demo") / "synthetic_catalogue.toml").read_text(encoding="utf-8"))
