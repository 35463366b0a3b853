"""Changing a labelled product's text, and finding its labels again."""

from runtime.catalogue.labels import Labelled, locate_labels
from runtime.catalogue.product import Product
from runtime.knowledge import Knowledge
from runtime.text.cleaning import WALL


def relabel(item: Labelled, text: str, labels: dict[str, tuple[str, ...]], knowledge: Knowledge) -> Labelled:
    fields = {f"{index:07}": block for index, block in enumerate(text.split(WALL))}
    return locate_labels(Product(fields, item.product.category, labels), knowledge)


def spellings(item: Labelled) -> dict[str, tuple[str, ...]]:
    return {attribute: tuple(value.spelling for value in cell) for attribute, cell in item.cells.items()}


def places(item: Labelled, attribute: str) -> list[tuple[int, int]]:
    return [place for value in item.cells[attribute] for place in value.places]


def free_standing(item: Labelled) -> list[str]:
    """The attributes with values that share no character with another attribute's."""
    covered = {name: {at for start, end in places(item, name) for at in range(start, end)} for name in item.cells}
    return [
        name
        for name, own in covered.items()
        if own and all(own.isdisjoint(theirs) for other, theirs in covered.items() if other != name)
    ]


def substitute(item: Labelled, replacements: dict[str, str]) -> str:
    """The text with new words in the place of each of these attributes' values."""
    edits = sorted((*place, new) for attribute, new in replacements.items() for place in places(item, attribute))
    text, pieces, at = item.document.text, [], 0
    for start, end, new in edits:
        if start >= at:
            pieces += [text[at:start], new]
        at = max(at, end)
    return "".join([*pieces, text[at:]])
