"""What the network is shown: each epoch's batches, and the held-out rows that it is judged on."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property
from random import Random

import numpy as np

from runtime.catalogue.labels import Labelled
from runtime.evaluation.tuning import Cell, HeldOutRow, held_text
from runtime.lexicon import Lexicon, Settings
from runtime.readers.base import batch_by_tokens
from train.augmentation import Augmenter
from train.blanks import Blanks
from train.counting import negatable_attributes, overlapping_attributes
from train.dataset import Dataset
from train.encoder import Pretrained
from train.name_similarity import name_similarity
from train.readers import Network
from train.recipe import Recipe
from train.targets import Lesson, make_lessons

_WINDOW_LIMITS = (64, 256)
_SPAN_LIMITS = (16, 48)
_HELD_OUT_BLANKS = 16
_MIN_ABSENT_SHARE = 0.1
_ERASE_RATE_WITH_NO_ABSENT = 0.2
_USUAL_PRODUCTS = 1200
_FEWEST_STEPS_PER_EPOCH = 20
# The encoder learns its training texts by heart, so the head trusts the counts less than they deserve on new texts.
# But a blank hides the times that a value was not the attribute's, so with many blanks they deserve no more.
_SHARE_TRUST = 1.5


def make_lexicon(dataset: Dataset, pretrained: Pretrained, recipe: Recipe) -> Lexicon:
    """Size windows and spans to the data, so the encoder never reads positions that it was not trained on."""
    tokenizer = pretrained.tokenizer
    sample = dataset.train[:: 1 + len(dataset.train) // 5000]
    texts = [len(tokenizer.tokenize(item.document).ids) for item in sample]
    values = [len(tokenizer.ids(v.spelling)) for item in sample for cell in item.cells.values() for v in cell]
    query = min(recipe.query_tokens, pretrained.positions // 2 - 2)
    room = pretrained.positions - 2 - (query if recipe.reader == "pair" else 0)
    window = min(int(np.clip(np.percentile(texts, 99.5), *_WINDOW_LIMITS)), room)
    longest = min(int(np.clip(2 + np.percentile(values or [0], 99.9), *_SPAN_LIMITS)), window // 2)
    several = {name for item in dataset.train for name, cell in item.cells.items() if len(cell) > 1}
    settings = Settings(
        reader=recipe.reader,
        special_tokens=tokenizer.special,
        window_tokens=window,
        query_tokens=query,
        longest_span=longest,
        uses_knowledge=recipe.knowledge,
        fields=dataset.fields,
        attributes=dataset.schema.attributes,
        single_valued=frozenset(dataset.schema.attributes) - several,
        categories=dataset.schema.categories,
        overlapping=overlapping_attributes(dataset.train),
        negatable=negatable_attributes(dataset.train),
        share_trust=_SHARE_TRUST * _filled_share(dataset) ** 2,
        name_similarity=name_similarity(dataset.schema.attributes, dataset.knowledge, pretrained),
    )
    return Lexicon(settings, tokenizer, dataset.knowledge, dataset.schema)


def _filled_share(dataset: Dataset) -> float:
    """Of the cells of the products that have any label."""
    taught = [item for item in dataset.train if item.cells]
    asked = sum(len(dataset.schema.attributes_of(item.product.category)) for item in taught)
    return sum(len(item.cells) for item in taught) / max(asked, 1)


def shuffled_batches(portions: Iterable[tuple[Lesson, int]], recipe: Recipe, random: Random) -> list[list[Lesson]]:
    """Batches of like length, in random order, from lessons with their lengths."""
    mixed = list(portions)
    random.shuffle(mixed)
    # Lengths are rounded up, or a batch would hold the one attribute whose query has that length.
    grain = max(recipe.batch_tokens // 128, 1)
    batches = list(batch_by_tokens(mixed, lambda it: -(-it[1] // grain) * grain, recipe.batch_tokens))
    random.shuffle(batches)
    return [[lesson for lesson, _ in batch] for batch in batches]


class Course:
    """Everything here follows from the seed, so that a resumed run sees what the first one would have."""

    def __init__(self, dataset: Dataset, network: Network, recipe: Recipe) -> None:
        self._dataset = dataset
        self._network = network
        self._taught = [item for item in dataset.train if item.cells]
        asked = sum(len(dataset.schema.attributes_of(item.product.category)) for item in self._taught)
        valued = sum(bool(cell) for item in self._taught for cell in item.cells.values())
        # With hardly any null or blank, erased values are the only examples of "no value".
        self._lacks_absent = valued > (1 - _MIN_ABSENT_SHARE) * asked
        self._recipe = replace(recipe, erase_rate=_ERASE_RATE_WITH_NO_ABSENT) if self._lacks_absent else recipe
        self._blanks = Blanks(self._taught, dataset.knowledge, dataset.schema)
        self._augmenter = Augmenter(self._taught, dataset.knowledge, dataset.schema)

    @cached_property
    def epochs(self) -> int:
        """The usual number at about a thousand products, more for fewer, and fewer for more."""
        if self._recipe.epochs:
            return self._recipe.epochs
        by_products = (_USUAL_PRODUCTS / len(self._taught)) ** (1 / 3)
        by_steps = _FEWEST_STEPS_PER_EPOCH / len(self.batches(0))
        return max(round(self._recipe.usual_epochs * max(by_products, by_steps)), 1)

    def batches(self, epoch: int) -> list[list[Lesson]]:
        recipe, random = self._recipe, Random(f"{self._recipe.seed}/{epoch}")
        portions = []
        for original in self._taught:
            variants = [(item, False) for item in self._augmenter.vary(original, recipe, random)]
            if random.random() < recipe.listed_rate:
                variants.append((self._augmenter.swap_values(original, random, inventing=True), True))
            for item, listed in variants:
                blanks = self._blanks.sample(item, recipe.blanks, random)
                if len(blanks) < recipe.blanks:
                    blanks += self._blanks.sample_foreign(item, random)
                fill_rates = self._blanks.fill_rates
                rates = {name: recipe.blank_weight * fill_rates[name] for name in blanks if name not in item.unasked}
                for lesson in make_lessons(item, rates, self._network.lexicon):
                    portions += self._network.portions(replace(lesson, listed=listed))
        return shuffled_batches(portions, recipe, random)

    @cached_property
    def held_out(self) -> list[HeldOutRow]:
        """The dev rows with their blanks. If hardly any could be absent, copies with a value erased as well."""
        random = Random(self._recipe.seed)
        rows = [
            self._held_out_row(item, _HELD_OUT_BLANKS * bool(self._recipe.blanks), random) for item in self._dataset.dev
        ]
        if self._lacks_absent:
            for item in self._dataset.dev:
                erased = self._augmenter.erase_value(item, random)
                absent = {name: cell for name, cell in erased.cells.items() if item.cells.get(name) and not cell}
                if absent:
                    rows.append(self._held_out_row(replace(erased, cells=absent), 0, random))
        return rows

    def _held_out_row(self, item: Labelled, blanks: int, random: Random) -> HeldOutRow:
        gold: dict[str, tuple[str, ...] | None] = {
            name: tuple(value.spelling for value in cell) for name, cell in item.cells.items()
        }
        gold |= dict.fromkeys(self._blanks.sample(item, blanks, random))
        # A run that asks for no blanks takes its labels to be complete.
        rates = self._blanks.fill_rates if self._recipe.blanks else {}
        cells = tuple(Cell(name, values, rates.get(name, 1.0)) for name, values in gold.items())
        return HeldOutRow(held_text(item.product.text), cells)
