"""Where a product's labels stand in its text, and what it means when they do not."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from runtime._matcher import Matcher
from runtime.catalogue.product import Product
from runtime.knowledge import MAX_VALUE_CHARACTERS, Knowledge
from runtime.text.document import Document, read_document, value_key
from runtime.text.inflection import inflections


@dataclass(frozen=True, slots=True)
class Located:
    """A value that is in its text."""

    spelling: str
    key: str
    """Of the words in the text, which may have an ending that the label lacks."""
    places: tuple[tuple[int, int], ...]
    """Every (start, end) in the document's text."""


@dataclass(frozen=True, slots=True)
class Labelled:
    product: Product
    document: Document
    cells: dict[str, tuple[Located, ...]]
    """The values in the text. An empty tuple is "absent", and an unknown attribute has no entry."""
    distractor: tuple[int, int] = (0, 0)
    """In a derived example, the words that were added to mislead. No blank has its value there."""
    tempted: str | None = None
    """The attribute that those words are meant to mislead."""
    unasked: frozenset[str] = frozenset()
    """The attributes that such words could be a true value of. The example says nothing about them."""


def label_keys(values: Sequence[str]) -> dict[str, str]:
    """The values that could be spans, by key."""
    keyed = [(value_key(value), value) for value in reversed(values) if len(value) <= MAX_VALUE_CHARACTERS]
    return {key: value for key, value in reversed(keyed) if key}


def locate_labels(product: Product, knowledge: Knowledge, order: Sequence[str] = ()) -> Labelled:
    """Find each label in the text.

    A value that is not there counts as absent, unless the text holds another known value of the attribute.
    Then nobody can tell which is wrong, and the label is unknown.
    """
    document = read_document(product.text, order)
    held = held_attributes(document, knowledge)
    found = label_places(product.labels, document)
    cells = {name: cell for name, cell in found.items() if cell or not product.labels[name] or name not in held}
    return Labelled(product, document, cells)


def label_places(labels: Mapping[str, Sequence[str]], document: Document) -> dict[str, tuple[Located, ...]]:
    """Of each attribute, the values that are in the text."""
    keys = {attribute: label_keys(values) for attribute, values in labels.items()}
    forms = {key: [key, *inflections(key)] for spellings in keys.values() for key in spellings}
    matcher = Matcher({form: True for choices in forms.values() for form in choices})
    places = defaultdict(list)
    for start, end, key, _ in matcher.find(document.text, document.boundaries, 0, len(document.text)):
        places[key].append((start, end))
    cells = {}
    for attribute, spellings in keys.items():
        present = {next((form for form in forms[key] if form in places), ""): spellings[key] for key in spellings}
        cells[attribute] = tuple(Located(value, form, tuple(places[form])) for form, value in present.items() if form)
    return cells


def held_attributes(document: Document, knowledge: Knowledge) -> set[str]:
    """The attributes that have a known value in the text."""
    return {attribute for *_, claims in knowledge.find_values(document) for attribute in claims}
