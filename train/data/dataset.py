"""Products made ready for training: merged, split, located and counted."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from runtime.catalogue.attribute_choice import MIN_CELLS
from runtime.catalogue.product import AlignedProduct, Product, merge_products, schema_of
from runtime.errors import DataError
from runtime.model.profile import TrainedColumns
from runtime.schema import Schema
from runtime.tabulating import counted
from runtime.text.document import named_fields
from runtime.values.knowledge import Knowledge
from train.data.alignment import align_products
from train.data.conventions import Aliases
from train.data.counting import count_knowledge, list_values
from train.data.separators import learn_separators, split_cells

MIN_LABELS = 30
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
    separators: dict[str, str]
    listed: dict[str, dict[str, list[str]]]
    """The values and aliases that the user gave."""
    columns: TrainedColumns = field(default_factory=TrainedColumns)
    starter: "Dataset | None" = None
    """More examples of the attributes that have few labels. Its categories are trades."""
    unchecked: tuple[str, ...] = ()
    """Those of them that have too few labels to be checked by."""

    @property
    def own(self) -> list[AlignedProduct]:
        """The products that may enter the model. A dev file that the user gave stays out, to be scored later."""
        return self.train if self.dev_was_given else self.train + self.dev

    @property
    def tunes_encoder(self) -> bool:
        return self.starter is not None or self.has_enough_spans

    @cached_property
    def has_enough_spans(self) -> bool:
        """Whether enough labels are in their texts for a span reader to learn from."""
        counts = [item.value_count for item in self.own]
        return sum(counts) >= MIN_LABELS and sum(map(bool, counts)) >= MIN_CELLS

    def check_size(self) -> None:
        """Refuse data that is too small to learn from."""
        cells = Counter(name for item in self.own for name, it in item.product.labels.items() if it.has_value)
        if not self.tunes_encoder and (fullest := max(cells.values(), default=0)) < MIN_CELLS:
            where = " outside the dev file's texts" if self.dev_was_given else ""
            raise DataError(
                f"Too few labels: the fullest attribute has {counted(fullest, 'filled cell')}{where}, and training "
                f"needs {MIN_CELLS}. Common attributes need no labels if you name them, as in --attributes "
                f"Brand,Color,Size. For others, start from a model for questions: ave-export {STARTER} --out model, "
                "then ave-extract with --attributes or --values."
            )
        if (self.dev_was_given or not self.starter) and not any(_has_value(item.product) for item in self.dev):
            raise DataError("The dev file has no label with a value.")


def build_dataset(
    products: Sequence[Product],
    dev: Sequence[Product] | None = None,
    seed: int = 0,
    listed: Aliases | None = None,
    trained_ids: Collection[str] = (),
) -> Dataset:
    """Without `dev`, hold out a tenth of the texts, less those in `trained_ids`. A text is never on both sides."""
    if not products:
        raise DataError("The data has no products. It needs a row for each, below the header.")
    schema = schema_of(products)
    names = (name for product in products for name, _ in named_fields(product.text) if name is not None)
    fields = tuple(dict.fromkeys(names))
    given = {schema.canonical(name): {it: list(own[it]) for it in own} for name, own in (listed or {}).items()}
    separators = learn_separators(products)
    merged, others = (
        list(merge_products((split_cells(product, separators) for product in part), schema))
        for part in (products, dev or ())
    )
    aligned = align_products([*merged, *others], list_values(merged, Knowledge()), fields, given, len(merged))
    catalogue, held = aligned[: len(merged)], aligned[len(merged) :]
    if not any(item.document.text for item in catalogue):
        raise DataError("No product has a text. If it is in another column, name that with --text-column.")
    if dev is None:
        held_out = _dev_texts(catalogue, seed, trained_ids)
        held = [item for item in catalogue if _identity(item) in held_out]
    else:
        held_out = {_identity(item) for item in held}
    train = [item for item in catalogue if _identity(item) not in held_out]
    return Dataset(schema, fields, train, held, count_knowledge(train), dev is not None, separators, given)


def _dev_texts(catalogue: Sequence[AlignedProduct], seed: int, trained_ids: Collection[str]) -> set[str]:
    """A hash of its id gives each product its side, so neither new rows nor another order move an old one.

    Reviewed products, and those that the weights have seen, are held out only if there are not two others.
    """
    sharing: defaultdict[str, list[Product]] = defaultdict(list)
    for item in catalogue:
        sharing[_identity(item)].append(item.product)
    ranked = sorted(
        (any(_is_reviewed(it) or it.id in trained_ids for it in own), _draw(min(it.id for it in own), seed), text)
        for text, own in sharing.items()
        if any(map(_has_value, own))
    )
    size = sum(not must_train and draw < _DEV_SHARE for must_train, draw, _ in ranked)
    return {text for *_, text in ranked[: min(max(size, _DEV_LIMITS[0]), _DEV_LIMITS[1])]}


def _draw(product_id: str, seed: int) -> float:
    """Uniform between 0 and 1."""
    digest = hashlib.blake2b(f"{seed}/{product_id}".encode(errors="surrogatepass"), digest_size=6).digest()
    return int.from_bytes(digest) / (1 << 48)


def _is_reviewed(product: Product) -> bool:
    return any(label.author == "reviewer" for label in product.labels.values())


def _has_value(product: Product) -> bool:
    return any(label.has_value for label in product.labels.values())


def _identity(item: AlignedProduct) -> str:
    return item.document.key()
