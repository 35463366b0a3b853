"""Labels and products, written briefly."""

from runtime.catalogue.product import Product
from runtime.values.labels import Label


def labels(values):
    """From each attribute's tuple of values. An empty one is "absent"."""
    return {name: Label.of(*own) for name, own in values.items()}


def labelled(text, category, values):
    return Product(text, category, labels(values))
