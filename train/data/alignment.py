"""Aligning converted labels: the span reader learns the words that a cell was made from."""

from collections import defaultdict
from collections.abc import Sequence

from runtime.catalogue.product import AlignedProduct, Product
from runtime.text.document import Document, read_document
from runtime.values.alignment import align_labels, find_mentions
from runtime.values.conventions import Convention
from runtime.values.knowledge import Knowledge
from runtime.values.labels import UNKNOWN, Label
from train.data.conventions import Aliases, align, learn_conventions

# In a column with fewer copies than this, a short number that is in the text is often there by chance.
_COPIED_COLUMN = 0.9
_SHORT_NUMBER = 2


def align_products(
    products: Sequence[Product], known: Knowledge, fields: Sequence[str], aliases: Aliases, learn_from: int
) -> list[AlignedProduct]:
    """The conventions come from the first `learn_from` products."""
    documents = [read_document(product.text, fields) for product in products]
    literal = [find_mentions(product.labels, document) for product, document in zip(products, documents, strict=True)]
    copies = defaultdict(list)
    for product, mentions in zip(products[:learn_from], literal, strict=False):
        for name, found in mentions.items():
            if product.labels[name].has_value:
                copies[name].append(bool(found))
    copied = {name for name, own in copies.items() if sum(own) >= _COPIED_COLUMN * len(own)}
    converted = {name for name, own in copies.items() if not all(own)}
    rows = zip(documents, (product.labels for product in products[:learn_from]), strict=False)
    conventions = learn_conventions(rows, aliases, converted)
    aligned = []
    for product, document, mentions in zip(products, documents, literal, strict=True):
        labels = dict(product.labels)
        for name in labels.keys() & conventions.keys():
            trusted = {it.spelling for it in mentions[name] if name in copied or not _is_short_number(it.spelling)}
            labels[name] = _in_words(labels[name], document, conventions[name], trusted)
        aligned.append(AlignedProduct(product, document, align_labels(labels, document, known)))
    return aligned


def _in_words(label: Label, document: Document, convention: Convention, literal: set[str]) -> Label:
    """The label with each value as the text has it. If the text has none of them, they stay as they are."""
    words = []
    for value in label.values:
        if value in literal:
            words.append(value)
        else:
            words += [document.text[start:end] for start, end in align(document, value, convention)[:1]]
    if words or not any(map(_is_short_number, label.values)):
        return Label.of(*(words or label.values))
    return UNKNOWN


def _is_short_number(value: str) -> bool:
    return value.isdecimal() and len(value) <= _SHORT_NUMBER
