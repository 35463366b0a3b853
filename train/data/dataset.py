"""Products made ready for training: merged, split, located and counted."""

from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from runtime.catalogue.product import AlignedProduct, Product, align_product, merge_products, schema_of
from runtime.errors import DataError
from runtime.schema import Schema
from runtime.text.document import named_fields
from runtime.values.knowledge import Knowledge
from train.data.counting import count_knowledge, list_values

MIN_LABELS = 30
MIN_PRODUCTS = 10
STARTER = "deepset/tinyroberta-squad2"
_DEV_SHARE = 0.1
_DEV_LIMITS = (2, 1000)


@dataclass(frozen=True)
class Dataset:
    schema: Schema
    fields: tuple[str, ...]
    train: list[AlignedProduct]
    dev: list[AlignedProduct]
    knowledge: Knowledge
    """Counted on `train` alone."""
    dev_was_given: bool

    def check_size(self) -> None:
        """Refuse data that is too small to learn from."""
        items = self.train if self.dev_was_given else self.train + self.dev
        counts = [item.value_count for item in items]
        labels, products = sum(counts), sum(map(bool, counts))
        if labels < MIN_LABELS or products < MIN_PRODUCTS:
            where = " outside the dev file's texts" if self.dev_was_given else ""
            raise DataError(
                f"Too few usable labels: {labels} in {products} products{where}. Training needs at least "
                f"{MIN_LABELS} in at least {MIN_PRODUCTS} products. A label is usable if its value is in the text. "
                f"With no labels, start from a model for questions: ave-export {STARTER} --out model, then "
                "ave-extract with --attributes or --values."
            )
        if not any(item.value_count for item in self.dev):
            raise DataError("The dev file has no label whose value is in its text.")


def build_dataset(products: Sequence[Product], dev: Sequence[Product] | None = None, seed: int = 0) -> Dataset:
    """Without `dev`, hold out a tenth of the texts. A text is never on both sides."""
    schema = schema_of(products)
    names = (name for product in products for name, _ in named_fields(product.text) if name is not None)
    fields = tuple(dict.fromkeys(names))
    merged = list(merge_products(products, schema))
    listed = list_values(merged, Knowledge())
    catalogue = [align_product(product, listed, fields) for product in merged]
    if dev is None:
        texts = list(dict.fromkeys(_identity(item) for item in catalogue if item.value_count))
        size = min(max(round(_DEV_SHARE * len(texts)), _DEV_LIMITS[0]), _DEV_LIMITS[1], len(texts))
        held_out = set(Random(seed).sample(texts, size))
        held = [item for item in catalogue if _identity(item) in held_out]
    else:
        held = [align_product(product, listed, fields) for product in merge_products(dev, schema)]
        held_out = {_identity(item) for item in held}
    train = [item for item in catalogue if _identity(item) not in held_out]
    return Dataset(schema, fields, train, held, count_knowledge(train), dev is not None)


def _identity(item: AlignedProduct) -> str:
    return item.document.key()
