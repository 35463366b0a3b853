"""Which columns hold lists, and what stands between their values."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from runtime.catalogue.product import Product
from runtime.text.document import read_document
from runtime.values.alignment import find_mentions
from runtime.values.labels import Label
from runtime.values.spelling import split_cell
from train.data.spelling import learn_separator


def learn_separators(products: Sequence[Product]) -> dict[str, str]:
    cells: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for product in products:
        for name, label in product.labels.items():
            if label.cell:
                cells[name][label.cell] += 1
    return {name: separator for name, counts in cells.items() if (separator := learn_separator(counts))}


def split_cells(product: Product, separators: dict[str, str]) -> Product:
    """The product with each cell split as its column is.

    In a column that holds no lists, a cell such as "Red, Blue" still is one if the text has its parts apart.
    """
    labels = dict(product.labels)
    for name, label in product.labels.items():
        if label.cell and name in separators:
            labels[name] = Label.of(*dict.fromkeys(split_cell(label.cell, separators[name])), author=label.author)
        elif label.cell and len(label.values) > 1:
            found = find_mentions({name: label}, read_document(product.text))[name]
            labels[name] = label if len(found) == len(label.values) else Label.of(label.cell, author=label.author)
    return replace(product, labels=labels)
