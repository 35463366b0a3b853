"""Changing a labelled product's text, and finding its labels again."""

from runtime.catalogue.product import AlignedProduct, Product, align_product
from runtime.text.cleaning import WALL
from runtime.values.knowledge import Knowledge
from runtime.values.labels import Label


def relabel(item: AlignedProduct, text: str, changed: dict[str, Label], knowledge: Knowledge) -> AlignedProduct:
    """The product with another text, and its own labels but for the `changed` ones."""
    # The numbers keep the blocks in order, as fields are sorted by name.
    fields = {f"{index:07}": block for index, block in enumerate(text.split(WALL))}
    return align_product(Product(fields, item.product.category, item.labels | changed), knowledge)


def places(item: AlignedProduct, attribute: str) -> list[tuple[int, int]]:
    return [place for mention in item.labels[attribute].mentions for place in mention.places]


def single_values(item: AlignedProduct) -> dict[str, str]:
    """Of the free-standing attributes, those that have one value."""
    return {name: values[0] for name in free_standing(item) if len(values := item.labels[name].values) == 1}


def free_standing(item: AlignedProduct) -> list[str]:
    """The attributes with values that share no character with another attribute's."""
    covered = {name: {at for start, end in places(item, name) for at in range(start, end)} for name in item.labels}
    return [
        name
        for name, own in covered.items()
        if own and all(own.isdisjoint(theirs) for other, theirs in covered.items() if other != name)
    ]


def substitute(item: AlignedProduct, replacements: dict[str, str]) -> str:
    """The text with new words in the place of each of these attributes' values."""
    edits = sorted((*place, new) for attribute, new in replacements.items() for place in places(item, attribute))
    text, pieces, at = item.document.text, [], 0
    for start, end, new in edits:
        if start >= at:
            pieces += [text[at:start], new]
        at = max(at, end)
    return "".join([*pieces, text[at:]])
