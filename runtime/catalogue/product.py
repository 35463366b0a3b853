"""A labelled product."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace

from runtime.schema import Schema, fold_name
from runtime.text.document import Document, Text, named_fields, read_document
from runtime.values.alignment import align_labels
from runtime.values.knowledge import Knowledge
from runtime.values.labels import UNKNOWN, Label


@dataclass(frozen=True, slots=True)
class Product:
    text: Text
    category: str | None = None
    labels: dict[str, Label] = field(default_factory=dict)
    """The known ones, by attribute."""
    id: str = field(default="", compare=False)
    """Its SKU, handle or id. Where none is given, it is a hash of the text."""

    def __post_init__(self) -> None:
        if not self.id:
            object.__setattr__(self, "id", text_id(self.text))

    def label(self, attribute: str) -> Label:
        return self.labels.get(attribute, UNKNOWN)


def text_id(text: Text) -> str:
    """A hash that the names and the order of the text's fields do not change."""
    parts = sorted(filter(None, [text] if isinstance(text, str) else text.values()))
    digest = hashlib.blake2b("\0".join(parts).encode(errors="surrogatepass"), digest_size=8).hexdigest()
    # Without the prefix, a spreadsheet would read some hashes as numbers.
    return f"text-{digest}"


@dataclass(frozen=True, slots=True)
class AlignedProduct:
    product: Product
    document: Document
    labels: dict[str, Label]
    """The labels that are known for the text alone, each value with its mentions."""
    distractor: tuple[int, int] = (0, 0)
    """In a derived example, the words that were added to mislead. No blank has its value there."""
    hard_negative: str | None = None
    """The attribute that those words are meant to mislead."""
    exempt: frozenset[str] = frozenset()
    """The attributes that such words could be a true value of. The example says nothing about them."""

    def label(self, attribute: str) -> Label:
        return self.labels.get(attribute, UNKNOWN)

    @property
    def value_count(self) -> int:
        return sum(label.has_value for label in self.labels.values())


def align_product(product: Product, knowledge: Knowledge, order: Sequence[str] = ()) -> AlignedProduct:
    document = read_document(product.text, order)
    return AlignedProduct(product, document, align_labels(product.labels, document, knowledge))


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


def commonest_values(products: Iterable[Product]) -> dict[str, str]:
    counts: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for product in products:
        for name, label in product.labels.items():
            counts[name].update(label.values)
    return {name: own.most_common(1)[0][0] for name, own in counts.items() if own}


def merge_products(products: Iterable[Product], schema: Schema) -> Iterator[Product]:
    """One product for each text and category, with the schema's spelling of each name, and the lowest id."""
    merged: dict[object, Product] = {}
    for product in products:
        category = product.category and schema.canonical_category(product.category)
        identity = (frozenset(named_fields(product.text)), category)
        whole = merged.setdefault(identity, Product(product.text, category, id=product.id))
        if product.id < whole.id:
            whole = merged[identity] = replace(whole, id=product.id)
        for name, label in product.labels.items():
            attribute = schema.canonical(name)
            whole.labels[attribute] = _merged_label(whole.label(attribute), label)
    return iter(merged.values())


def _merged_label(earlier: Label, later: Label) -> Label:
    if earlier.author != later.author:
        return earlier if earlier.author == "reviewer" else later
    values = tuple(dict.fromkeys(earlier.values + later.values))
    return later if values == later.values else Label.of(*values, author=later.author)
