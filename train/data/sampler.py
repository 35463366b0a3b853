"""Each epoch's batches, and the dev rows. All follows from the seed, so that a resumed run sees the same."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

from runtime.catalogue.product import AlignedProduct
from runtime.model.assets import Assets
from runtime.model.readers.base import batch_by_tokens
from runtime.text.windows import Window
from runtime.values.labels import ABSENT, UNKNOWN, Label
from train.data.augmentation import Augmenter
from train.data.blanks import Blanks
from train.data.dataset import Dataset
from train.data.dev_rows import DevCell, DevRow, plain_text
from train.data.examples import Example, make_examples
from train.data.questions import QuestionSet
from train.recipe import Recipe

_DEV_BLANKS = 16


class Sampler(ABC):
    dev_rows: list[DevRow]

    def __init__(self, assets: Assets, recipe: Recipe, split: Callable[[Example], list[tuple[Example, int]]]) -> None:
        """`split` is the network's: it gives the pieces that batches are made of, each with its length."""
        self._assets = assets
        self._recipe = recipe
        self._split = split

    @cached_property
    def epochs(self) -> int:
        return self._recipe.epochs or max(round(self._recipe.usual_epochs * self._recipe.epoch_share), 1)

    def batches(self, epoch: int) -> list[list[Example]]:
        """Batches of like length, in random order."""
        random, budget = Random(f"{self._recipe.seed}/{epoch}"), self._recipe.batch_tokens
        pieces = [piece for example in self.examples(epoch, random) for piece in self._split(example)]
        random.shuffle(pieces)
        # Lengths are rounded up, or a batch would hold the one attribute whose query has that length.
        step = max(budget // 128, 1)
        batches = list(batch_by_tokens(pieces, lambda piece: -(-piece[1] // step) * step, budget))
        random.shuffle(batches)
        return [[example for example, _ in batch] for batch in batches]

    @abstractmethod
    def examples(self, epoch: int, random: Random) -> Iterator[Example]: ...


class QuestionSampler(Sampler):
    def __init__(self, questions: QuestionSet, *common: Any) -> None:
        super().__init__(*common)
        self.dev_rows = [
            DevRow(plain_text(it.context), (DevCell(it.question, Label.of(*it.gold)),)) for it in questions.dev
        ]
        windows: dict[str, list[Window]] = {}
        self._all = []
        for item in questions.train:
            if item.document.text not in windows:
                windows[item.document.text] = self._assets.windows(item.document)
            self._all += make_examples(item, windows[item.document.text], {}, self._assets, self._recipe)

    def examples(self, epoch: int, random: Random) -> Iterator[Example]:
        return iter(self._all)


class ProductSampler(Sampler):
    def __init__(self, dataset: Dataset, *common: Any) -> None:
        super().__init__(*common)
        self._items = [item for item in dataset.train if item.labels]
        asked = sum(len(dataset.schema.attributes_of(item.product.category)) for item in self._items)
        lacks_absent = sum(item.value_count for item in self._items) > (1 - self._recipe.min_absent_share) * asked
        if lacks_absent:
            self._recipe = replace(self._recipe, erase_rate=self._recipe.erase_rate_without_absent)
        self._blanks = Blanks(self._items, dataset.knowledge, dataset.schema)
        self._augmenter = Augmenter(self._items, dataset.knowledge, dataset.schema, self._recipe)
        random = Random(self._recipe.seed)
        self.dev_rows = [self._dev_row(item, _DEV_BLANKS * bool(self._recipe.blanks), random) for item in dataset.dev]
        for item in dataset.dev if lacks_absent else ():
            erased = self._augmenter.erase_value(item, random)
            if absent := {n: ABSENT for n, it in erased.labels.items() if item.label(n).has_value and not it.has_value}:
                self.dev_rows.append(self._dev_row(replace(erased, labels=absent), 0, random))

    @cached_property
    def epochs(self) -> int:
        if (recipe := self._recipe).epochs:
            return recipe.epochs
        by_products = (recipe.usual_products / len(self._items)) ** (1 / 3)
        usual = recipe.usual_epochs * recipe.epoch_share
        return max(round(usual * max(by_products, recipe.min_steps_per_epoch / len(self.batches(0)))), 1)

    def examples(self, epoch: int, random: Random) -> Iterator[Example]:
        recipe, fill_rates = self._recipe, self._blanks.fill_rates
        for original in self._items:
            variants = [(item, False) for item in self._augmenter.vary(original, random)]
            if random.random() < recipe.listed_rate:
                variants.append((self._augmenter.swap_values(original, random, inventing=True), True))
            for item, listed in variants:
                blanks = self._blanks.sample(item, recipe.blanks, random)
                if len(blanks) < recipe.blanks:
                    blanks += self._blanks.sample_foreign(item, random)
                rates = {name: recipe.blank_weight * fill_rates[name] for name in blanks if name not in item.exempt}
                for example in make_examples(item, self._assets.windows(item.document), rates, self._assets, recipe):
                    yield replace(example, listed=listed)

    def _dev_row(self, item: AlignedProduct, blanks: int, random: Random) -> DevRow:
        labels = {name: Label.of(*label.values) for name, label in item.labels.items()}
        labels |= dict.fromkeys(self._blanks.sample(item, blanks, random), UNKNOWN)
        # A run that asks for no blanks takes its labels to be complete.
        rates = self._blanks.fill_rates if self._recipe.blanks else {}
        cells = tuple(DevCell(name, label, rates.get(name, 1.0)) for name, label in labels.items())
        return DevRow(plain_text(item.product.text), cells)
