"""Which of a shop's attributes the starter knowledge helps with."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from statistics import fmean

from runtime.catalogue.product import AlignedProduct
from runtime.errors import DataError
from runtime.text.cleaning import WALL
from runtime.values.labels import ABSENT
from train.data.dataset import Dataset
from train.recipe import Recipe
from train.starter.grammar import words_in
from train.starter.knowledge import BRAND, Starter, load_starter
from train.starter.translating import Translator
from train.starter.weak_labels import WeakTitle, label_titles

PLENTY = 100
"""With this many labels, an attribute learns from the shop alone."""
PLENTY_IN_ALL = 1000
"""With this many values in their texts, so do all attributes that the user does not name."""
_MIN_AGREEMENT = 0.25
# Of the titles' words, and then of those that are known.
_MIN_KNOWN, _MAX_FOREIGN = 0.1, 0.25
_SAMPLE = 500


def title_of(item: AlignedProduct) -> str:
    return item.document.text.partition(WALL)[0]


def shortage(dataset: Dataset) -> float:
    """From 1 with no labels to 0 with plenty."""
    return max(1 - sum(item.value_count for item in dataset.own) / PLENTY_IN_ALL, 0)


def check_named(dataset: Dataset, named: Collection[str]) -> None:
    """Refuse two names of one starter attribute, unless labels tell them apart. They would get the same values."""
    firsts: dict[str | None, str] = {}
    for name in named:
        first = firsts.setdefault(own := load_starter().meant_by(name), name)
        if own and first != name and not (first in dataset.schema and name in dataset.schema):
            raise DataError(
                f"{first!r} and {name!r} are names of one attribute, and would get the same values. Name only one in "
                "--attributes, or fill cells of both."
            )


def choose_attributes(dataset: Dataset, named: Collection[str], recipe: Recipe) -> dict[str, str]:
    """The shop's attributes that get help, each with the starter attribute that it is."""
    holders: defaultdict[str, list[AlignedProduct]] = defaultdict(list)
    for item in dataset.own:
        for name, label in item.product.labels.items():
            holders[name] += [item] if label.has_value else []
    # Unasked, it never turns a run of seconds into one of minutes, as it would with no spans or with the pair reader.
    is_small = dataset.has_enough_spans and recipe.reader == "once" and shortage(dataset) > 0
    wanted = dict.fromkeys([*(dataset.schema.attributes if is_small else ()), *map(dataset.schema.canonical, named)])
    if not (few := [name for name in wanted if len(holders[name]) < PLENTY]):
        return {}
    starter = load_starter()
    meant = {name: own for name in few if (own := starter.meant_by(name))}
    if meant and not _is_english(starter, dataset.own):
        if unlabelled := [name for name in meant if name not in dataset.schema]:
            raise DataError(
                f"No row has a label for {unlabelled[0]!r}, and the starter knowledge cannot stand in: it is English, "
                "and these texts do not seem to be. Fill ten cells of the column."
            )
        return {}
    names = Translator(starter, meant, dataset.schema.attributes)
    return {name: own for name, own in meant.items() if _agrees(names, own, name, holders[name])}


def _is_english(starter: Starter, items: Sequence[AlignedProduct]) -> bool:
    """Other languages borrow so many English words that the share of known ones does not tell it alone."""
    words = [word for item in items[:: 1 + len(items) // _SAMPLE] for word in words_in(title_of(item))]
    known = sum(word in starter.grammar.words for word in words)
    foreign = sum(word in starter.foreign_words or not word.isascii() for word in words)
    return known > _MIN_KNOWN * len(words) and foreign < _MAX_FOREIGN * known


def _agrees(names: Translator, attribute: str, name: str, holders: Sequence[AlignedProduct]) -> bool:
    """Whether the shop means by the column what the starter does, and cuts its values out in the same way."""
    starter = names.starter
    weak = label_titles(starter, list(map(title_of, holders)), [item.product.category for item in holders])

    def agrees(item: AlignedProduct, guess: WeakTitle) -> bool:
        if names.translate(guess.labels).get(name) == ABSENT:
            return False
        places = [place for mention in item.label(name).mentions for place in mention.places]
        if attribute == BRAND:
            return any(start == 0 or item.document.text[:start].lower().endswith("by ") for start, _ in places)
        words = [item.document.text[start:end] for start, end in places] or item.product.labels[name].values
        return any(starter.grammar.has(starter.attributes[attribute].values, it) for it in words)

    return not holders or fmean(map(agrees, holders, weak)) >= _MIN_AGREEMENT
