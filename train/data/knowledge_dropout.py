"""Knowledge dropout (Shinzato et al. 2022, section 3.2): training sees knowledge with gaps, as new texts will."""

from collections.abc import Callable
from random import Random

from runtime.values.knowledge import Match, Matches, ValueStats
from train.data.counting import Keys, own_keys
from train.data.examples import Example
from train.recipe import Recipe


def dropper(rate: float, random: Random) -> Callable[[int], bool]:
    """Decides to drop a value that was seen n times, with the chance rate ** n."""
    return lambda count: random.random() < rate ** max(count, 1)


def as_if_unseen(matches: Matches, example: Example, recipe: Recipe, random: Random) -> Matches:
    """The matches as they would be had this product not been counted, after dropout."""
    drop = dropper(recipe.knowledge_dropout, random)
    item = example.item
    uncounted = example.listed and random.random() < recipe.list_only_rate

    def thin(found: list[Match], own: Keys, may_list: bool) -> list[Match]:
        thinned = {}
        for key, by_attribute in {key: by_attribute for _, _, key, by_attribute in found}.items():
            kept = {}
            for attribute, stats in by_attribute.items():
                count = stats.labelled - ((key, attribute) in own)
                listed = stats.listed or (may_list and random.random() < recipe.list_coverage)
                if count > 0 and not uncounted and not drop(count):
                    occurrences = max(count, stats.occurrences - (attribute in item.labels))
                    kept[attribute] = ValueStats(count, occurrences, listed=listed)
                elif listed:
                    kept[attribute] = ValueStats(0, 0, listed=True)
            thinned[key] = kept
        return [(start, end, key, thinned[key]) for start, end, key, _ in found]

    values, words, patterns = own_keys(item)
    return Matches(
        thin(_with_invented(matches.values, example) if example.listed else matches.values, values, example.listed),
        thin(matches.words, words, False),
        thin(matches.patterns, patterns, False),
    )


def _with_invented(found: list[Match], example: Example) -> list[Match]:
    """The matches, and the product's own values that the knowledge lacks, as listed ones."""
    low, high = example.window.extent
    by_attribute = {key: dict(known) for _, _, key, known in found}
    places = {(start, end, key) for start, end, key, _ in found}
    for attribute, label in example.item.labels.items():
        for value in label.mentions:
            by_attribute.setdefault(value.key, {}).setdefault(attribute, ValueStats(0, 0, listed=True))
            places.update((start, end, value.key) for start, end in value.places if low <= start and end <= high)
    return [(start, end, key, by_attribute[key]) for start, end, key in sorted(places)]
