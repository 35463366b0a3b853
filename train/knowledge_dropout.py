"""Knowledge dropout (Shinzato et al. 2022, section 3.2): training sees knowledge as imperfect as it will be."""

from collections.abc import Callable
from random import Random

from runtime.catalogue.labels import Labelled
from runtime.knowledge import Claim, Match, Matches
from train.counting import Keys, own_keys

# How often a text is read as if the user had passed lists of values, and how complete such lists are.
_LISTED_RATE = 0.15
_LIST_COVERAGE = 0.8
# Within those, how often the lists are all that is known.
_UNCOUNTED_RATE = 0.3


def dropper(rate: float, random: Random) -> Callable[[int], bool]:
    """Decides to drop a value that was seen n times, with the chance rate ** n."""
    return lambda count: random.random() < rate ** max(count, 1)


def as_if_unseen(matches: Matches, labelled: Labelled, rate: float, random: Random) -> Matches:
    """The matches as they would be had this product not been counted, after dropout."""
    drop = dropper(rate, random)
    listing = random.random() < _LISTED_RATE
    uncounted = listing and random.random() < _UNCOUNTED_RATE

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
        thin(matches.values, values, listing),
        thin(matches.words, words, False),
        thin(matches.patterns, patterns, False),
    )
