"""Knowledge dropout (Shinzato et al. 2022, section 3.2): training sees knowledge as imperfect as it will be."""

from collections.abc import Callable
from random import Random

from runtime.knowledge import Claim, Match, Matches
from train.counting import Keys, own_keys
from train.targets import Lesson

# When a text is read as if the user had passed lists: how complete they are, and how often they are all there is.
_LIST_COVERAGE = 0.8
_UNCOUNTED_RATE = 0.3


def dropper(rate: float, random: Random) -> Callable[[int], bool]:
    """Decides to drop a value that was seen n times, with the chance rate ** n."""
    return lambda count: random.random() < rate ** max(count, 1)


def as_if_unseen(matches: Matches, lesson: Lesson, rate: float, random: Random) -> Matches:
    """The matches as they would be had this product not been counted, after dropout."""
    drop = dropper(rate, random)
    labelled = lesson.labelled
    uncounted = lesson.listed and random.random() < _UNCOUNTED_RATE

    def thin(found: list[Match], own: Keys, may_list: bool) -> list[Match]:
        thinned = {}
        for key, claims in {key: claims for _, _, key, claims in found}.items():
            kept = {}
            for attribute, claim in claims.items():
                count = claim.labelled - ((key, attribute) in own)
                listed = claim.listed or (may_list and random.random() < _LIST_COVERAGE)
                if count > 0 and not uncounted and not drop(count):
                    occurrences = max(count, claim.occurrences - (attribute in labelled.cells))
                    kept[attribute] = Claim(count, occurrences, listed=listed)
                elif listed:
                    kept[attribute] = Claim(0, 0, listed=True)
            thinned[key] = kept
        return [(start, end, key, thinned[key]) for start, end, key, _ in found]

    values, words, patterns = own_keys(labelled)
    return Matches(
        thin(_with_invented(matches.values, lesson) if lesson.listed else matches.values, values, lesson.listed),
        thin(matches.words, words, False),
        thin(matches.patterns, patterns, False),
    )


def _with_invented(found: list[Match], lesson: Lesson) -> list[Match]:
    """The matches, and the product's own values that the knowledge lacks, as listed ones."""
    low, high = lesson.window.extent
    claims = {key: dict(known) for _, _, key, known in found}
    places = {(start, end, key) for start, end, key, _ in found}
    for attribute, cell in lesson.labelled.cells.items():
        for value in cell:
            claims.setdefault(value.key, {}).setdefault(attribute, Claim(0, 0, listed=True))
            places.update((start, end, value.key) for start, end in value.places if low <= start and end <= high)
    return [(start, end, key, claims[key]) for start, end, key in sorted(places)]
