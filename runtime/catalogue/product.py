"""A labelled product."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from runtime.schema import Schema, fold_name
from runtime.text.document import Text, named_fields


@dataclass(frozen=True, slots=True)
class Product:
    text: Text
    category: str | None = None
    labels: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Each attribute's values. An empty tuple is "absent from the text"; no entry is "unknown"."""


def schema_of(products: Iterable[Product]) -> Schema:
    """The attributes that have a label, and those that have one in each category."""
    attributes: dict[str, str] = {}
    categories: dict[str, tuple[str, dict[str, None]]] = {}
    for product in products:
        names = [attributes.setdefault(fold_name(name), name) for name in product.labels]
        if product.category is not None:
            _, members = categories.setdefault(fold_name(product.category), (product.category, {}))
            members.update(dict.fromkeys(names))
    # Where a category has no labels at all, nothing speaks against any attribute.
    return Schema(attributes.values(), {name: members or attributes.values() for name, members in categories.values()})


def merge_products(products: Iterable[Product], schema: Schema) -> Iterator[Product]:
    """One product for each text and category, with the schema's spelling of each name."""
    merged: dict[object, Product] = {}
    for product in products:
        category = product.category and schema.canonical_category(product.category)
        identity = (frozenset(named_fields(product.text)), category)
        labels = merged.setdefault(identity, Product(product.text, category)).labels
        for name, values in product.labels.items():
            attribute = schema.canonical(name)
            labels[attribute] = tuple(dict.fromkeys(labels.get(attribute, ()) + values))
    return iter(merged.values())
