"""Batches of starter examples among the shop's own."""

from dataclasses import replace
from functools import cached_property
from random import Random
from typing import Any

from runtime.catalogue.product import schema_of
from train.data.dataset import Dataset
from train.data.examples import Example
from train.data.sampler import ProductSampler

_EPOCHS = 8


class StarterSampler:
    """The run passes once over the starter examples, and over the shop's as often as it would without them."""

    def __init__(self, dataset: Dataset, *common: Any) -> None:
        assert dataset.starter
        self._examples, self._common, self._given = dataset.starter, common, common[1].epochs
        # The shop's labelled products are not asked for an attribute that the shop never fills.
        shop = ProductSampler(replace(dataset, schema=schema_of(it.product for it in dataset.own)), *common)
        self._shop = shop if any(item.labels for item in dataset.train) else None
        self._is_labelled = dataset.has_enough_spans
        self.dev_rows = shop.dev_rows + ([] if self._is_labelled else self._part(0, 0.05, dev=True).dev_rows)
        self.epochs = self._given or _EPOCHS

    def batches(self, epoch: int) -> list[list[Example]]:
        batches = self._part(*(self._done((epoch % _EPOCHS + it) / _EPOCHS) for it in (0, 1))).batches(epoch)
        if self._shop:
            passes = range(*((epoch + it) * self._passes // self.epochs for it in (0, 1)))
            batches += [batch for number in passes for batch in self._shop.batches(number)]
        Random(epoch).shuffle(batches)
        return batches

    @cached_property
    def _passes(self) -> int:
        assert self._shop
        return self._shop.epochs if self._is_labelled else self.epochs

    def _done(self, share: float) -> float:
        """The share of the starter examples that comes before this share of the run.

        They thin out, so that where the two disagree, the shop's labels have the last word.
        """
        return 1 - (1 - share) ** 2 if self._is_labelled else share

    def _part(self, low: float, high: float, *, dev: bool = False) -> ProductSampler:
        items = self._examples.train
        part = items[int(low * len(items)) : int(high * len(items)) + 1]
        assets, recipe, split = self._common
        # A weak label is missing where the value is hard, so such a blank must not be learned as a likely "absent".
        examples = replace(self._examples, train=part, dev=self._examples.dev * dev)
        return ProductSampler(examples, assets, replace(recipe, blanks=0), split)
