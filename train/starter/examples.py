"""A dataset's starter examples: synthetic titles, and the shop's own with weak labels."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from random import Random

from runtime.catalogue.attribute_choice import MIN_CELLS
from runtime.catalogue.product import AlignedProduct, Product, align_product
from runtime.schema import Schema
from runtime.values.knowledge import Knowledge
from runtime.values.labels import ABSENT
from train.data.dataset import Dataset
from train.recipe import Recipe
from train.starter.choosing import PLENTY, choose_attributes, shortage, title_of
from train.starter.gazetteer import joined_knowledge
from train.starter.knowledge import load_starter
from train.starter.titles import starter_title
from train.starter.translating import Translator
from train.starter.weak_labels import label_titles

_MAX_OWN_TITLES = 1500
_MAX_TITLE_CHARACTERS = 300
_DEV_TITLES = 100
# Of the synthetic titles, this share is of any trade. The rest follow the trades of the shop's titles.
_ANY_TRADE_SHARE = 0.25
# The shop's titles are repeated, since their values get swapped, up to this share of the synthetic ones.
_OWN_SHARE, _MAX_REPEATS = 0.5, 8


def with_starter(dataset: Dataset, named: Collection[str], recipe: Recipe) -> Dataset:
    """The dataset with starter examples for the attributes that have few labels, or as it is if none has.

    `named` are the attributes that the user asked for, which may have no label at all.
    """
    if not (chosen := choose_attributes(dataset, named, recipe)):
        return dataset
    starter, random = load_starter(), Random(recipe.seed)
    cells = Counter(name for item in dataset.own for name, it in item.product.labels.items() if it.has_value)
    names = Translator(starter, chosen, dataset.schema.attributes)
    own = _own_titles(dataset, names, random)
    asked = chosen.keys() & map(dataset.schema.canonical, named)
    need = max([shortage(dataset), *(1 - cells[name] / PLENTY for name in asked)])
    count = max(round(recipe.starter_titles * recipe.epoch_share * need), _DEV_TITLES)
    trades = Counter(item.product.category for item in own.values())
    synthetic = _synthetic_titles(names, trades, count + _DEV_TITLES, random)
    dev, synthetic = synthetic[:_DEV_TITLES], synthetic[_DEV_TITLES:]
    catalogue = [own.get(at, item) for at, item in enumerate(dataset.train)]
    knowledge = joined_knowledge(dataset, catalogue, synthetic, chosen)
    repeats = min(max(round(_OWN_SHARE * count / max(len(own), 1)), 1), _MAX_REPEATS)
    train = [*synthetic, *[*own.values()] * repeats]
    random.shuffle(train)
    unchecked = tuple(name for name in chosen if cells[name] < MIN_CELLS)
    dev = [replace(it, labels={name: it.labels[name] for name in unchecked}) for it in dev] if unchecked else []
    schema = Schema(chosen, dict.fromkeys(starter.trades, chosen))
    examples = Dataset(schema, (), train, dev, knowledge, False, {}, {})
    return replace(
        dataset, schema=_widened(dataset, chosen), knowledge=knowledge, starter=examples, unchecked=unchecked
    )


def _own_titles(dataset: Dataset, names: Translator, random: Random) -> dict[int, AlignedProduct]:
    """By their place in `dataset.train`, with their trade as the category. The shop's labels overrule the weak ones."""
    places = [at for at, item in enumerate(dataset.train) if 0 < len(title_of(item)) <= _MAX_TITLE_CHARACTERS]
    places = random.sample(places, min(len(places), _MAX_OWN_TITLES))
    items, titles = [dataset.train[at] for at in places], {}
    weak = label_titles(names.starter, list(map(title_of, items)), [item.product.category for item in items])
    for at, item, (trade, labels) in zip(places, items, weak, strict=True):
        guessed = {name: it for name, it in names.translate(labels).items() if name not in item.product.labels}
        given = guessed | item.labels
        title = align_product(Product(title_of(item), trade, given), Knowledge())
        # A value that the title lacks may be in another field.
        if kept := {name: it for name, it in title.labels.items() if it.has_value == given[name].has_value}:
            titles[at] = replace(title, labels=kept)
    return titles


def _synthetic_titles(
    names: Translator, seen: Mapping[str | None, int], count: int, random: Random
) -> list[AlignedProduct]:
    starter, empty = names.starter, Knowledge()
    fitting = {trade: 0.2 + min(names.chance(trade), 1) for trade in starter.trades}
    known, total = max(sum(seen.get(trade, 0) for trade in fitting), 1), sum(fitting.values())
    weights = [
        _ANY_TRADE_SHARE * fit / total + (1 - _ANY_TRADE_SHARE) * seen.get(trade, 0) / known
        for trade, fit in fitting.items()
    ]
    absent, titles = dict.fromkeys(starter.attributes, ABSENT), []
    for trade in random.choices(list(fitting), weights, k=count):
        text, labels, _ = starter_title(starter, trade, random)
        titles.append(align_product(Product(text, trade, names.translate(absent | labels)), empty))
    return titles


def _widened(dataset: Dataset, chosen: Collection[str]) -> Schema:
    """A category with a handful of labelled products does not show that it lacks an attribute, so it gets these."""
    schema = dataset.schema.with_attributes(chosen)
    sizes = Counter(item.product.category for item in dataset.own if item.product.labels)
    categories: Mapping[str, Sequence[str]] = {
        category: list(dict.fromkeys([*own, *(chosen if sizes[category] < MIN_CELLS else ())]))
        for category, own in schema.categories.items()
    }
    return Schema(schema.attributes, categories)
