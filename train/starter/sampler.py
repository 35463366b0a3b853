"""Starter examples among the shop's own."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

from runtime.catalogue.product import schema_of
from train.data.dataset import Dataset
from train.data.examples import Example
from train.data.sampler import ProductSampler, Sampler

_EPOCHS = 8


class StarterSampler(Sampler):
    """A run passes once over the starter examples, and over the shop's as often as it would without them."""

    def __init__(self, dataset: Dataset, *common: Any) -> None:
        super().__init__(*common)
        assert dataset.starter
        self._starter, self._is_labelled = dataset.starter, dataset.has_enough_spans
        # The shop's labelled products are not asked for an attribute that the shop never fills.
        self._shop = ProductSampler(replace(dataset, schema=schema_of(it.product for it in dataset.own)), *common)
        self.dev_rows = self._shop.dev_rows
        if not self._is_labelled:
            self.dev_rows = self.dev_rows + self._sampler(replace(self._starter, train=self._starter.dev)).dev_rows

    @cached_property
    def epochs(self) -> int:
        return self._recipe.epochs or _EPOCHS

    def examples(self, epoch: int, random: Random) -> Iterator[Example]:
        low, high = (self._reached((epoch % _EPOCHS + it) / _EPOCHS) for it in (0, 1))
        part = replace(self._starter, train=self._starter.train[low:high], dev=[])
        yield from self._sampler(part).examples(epoch, random)
        passes = self._shop.epochs if self._is_labelled else self.epochs
        for number in range(epoch * passes // self.epochs, (epoch + 1) * passes // self.epochs):
            yield from self._shop.examples(number, random)

    def _reached(self, done: float) -> int:
        """How many starter examples come before this share of the run.

        Beside labels they thin out, so that where the two disagree, the shop has the last word.
        """
        return round(len(self._starter.train) * (1 - (1 - done) ** 2 if self._is_labelled else done))

    def _sampler(self, part: Dataset) -> ProductSampler:
        # A weak label is missing where the value is hard to find, so such a blank must not be learned as "absent".
        return ProductSampler(part, self._assets, replace(self._recipe, blanks=0), self._split)
