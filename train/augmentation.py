"""Examples derived from the labelled ones. Erasing and filler supply the "absent" that shops rarely record."""

import string
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.resources import files
from random import Random

from runtime.catalogue.labels import Labelled, held_attributes, locate_labels
from runtime.catalogue.product import Product
from runtime.knowledge import Knowledge
from runtime.schema import Schema
from runtime.text.cleaning import WALL
from train.recipe import Recipe

_SWAPPED_SHARE = 0.5
_INVENTED_SHARE = 0.6
_FILLER_ATTRIBUTES = 12


class Augmenter:
    def __init__(self, catalogue: Sequence[Labelled], knowledge: Knowledge, schema: Schema) -> None:
        self._knowledge = knowledge
        self._schema = schema
        self._sentences = (files("train") / "filler.txt").read_text(encoding="utf-8").splitlines()
        self._texts = [item.document.text for item in catalogue if item.document.text]
        self._values = defaultdict(list)
        for item in catalogue:
            for attribute, cell in item.cells.items():
                for value in cell:
                    start, end = value.places[0]
                    self._values[item.product.category, attribute].append(item.document.text[start:end])

    def vary(self, item: Labelled, recipe: Recipe, random: Random) -> list[Labelled]:
        """The product as one epoch sees it, and at times a text of filler."""
        if random.random() < recipe.swap_rate:
            item = self.swap_values(item, random)
        if random.random() < recipe.erase_rate:
            item = self.erase_value(item, random)
        if random.random() < recipe.recase_rate:
            recase = random.choice([str.lower, str.upper])
            item = self._relabel(item, recase(item.document.text), _spellings(item))
        if random.random() < recipe.filler_rate:
            before, after = (" ".join(random.sample(self._sentences, random.randint(0, 2))) for _ in range(2))
            item = self._relabel(item, f"{before} {item.document.text} {after}", _spellings(item))
        return [item, self._filler(item, random)] if random.random() < recipe.filler_rate / 2 else [item]

    def swap_values(self, item: Labelled, random: Random, *, inventing: bool = False) -> Labelled:
        """Put other products' values, or invented ones, in the place of some of this one's."""
        swaps = {
            attribute: self._invent(random)
            if inventing and random.random() < _INVENTED_SHARE
            else random.choice(self._values[item.product.category, attribute])
            for attribute in _free_standing(item)
            if len(item.cells[attribute]) == 1 and random.random() < _SWAPPED_SHARE
        }
        labels = _spellings(item) | {attribute: (value,) for attribute, value in swaps.items()}
        return self._relabel(item, _substitute(item, swaps), labels)

    def erase_value(self, item: Labelled, random: Random) -> Labelled:
        """Take one attribute's values out of the text. It is then absent, unless another known value is left."""
        if not (attributes := _free_standing(item)):
            return item
        attribute = random.choice(attributes)
        erased = self._relabel(item, _substitute(item, {attribute: ""}), _spellings(item) | {attribute: ()})
        return item if attribute in held_attributes(erased.document, self._knowledge) else erased

    def _invent(self, random: Random) -> str:
        """A few words of any text. Only a list can tell that they are a value, so they teach trust in lists."""
        words = random.choice(self._texts).split()
        first = random.randrange(len(words))
        return " ".join(words[first : first + random.randint(1, 3)]).strip(string.punctuation) or words[first]

    def _filler(self, item: Labelled, random: Random) -> Labelled:
        text = " ".join(random.sample(self._sentences, random.randint(1, 5)))
        filler = self._relabel(item, text, {})
        held = held_attributes(filler.document, self._knowledge)
        names = self._schema.attributes_of(item.product.category)
        names = tuple(random.sample(names, min(len(names), _FILLER_ATTRIBUTES)))
        return replace(filler, cells={name: () for name in names if name not in held})

    def _relabel(self, item: Labelled, text: str, labels: dict[str, tuple[str, ...]]) -> Labelled:
        fields = {f"{index:07}": block for index, block in enumerate(text.split(WALL))}
        return locate_labels(Product(fields, item.product.category, labels), self._knowledge)


def _spellings(item: Labelled) -> dict[str, tuple[str, ...]]:
    return {attribute: tuple(value.spelling for value in cell) for attribute, cell in item.cells.items()}


def _places(item: Labelled, attribute: str) -> list[tuple[int, int]]:
    return [place for value in item.cells[attribute] for place in value.places]


def _free_standing(item: Labelled) -> list[str]:
    """The attributes with values that share no character with another attribute's."""
    covered = {name: {at for start, end in _places(item, name) for at in range(start, end)} for name in item.cells}
    return [
        name
        for name, own in covered.items()
        if own and all(own.isdisjoint(theirs) for other, theirs in covered.items() if other != name)
    ]


def _substitute(item: Labelled, replacements: dict[str, str]) -> str:
    edits = sorted((*place, new) for attribute, new in replacements.items() for place in _places(item, attribute))
    text, pieces, at = item.document.text, [], 0
    for start, end, new in edits:
        if start >= at:
            pieces += [text[at:start], new]
        at = max(at, end)
    return "".join([*pieces, text[at:]])
