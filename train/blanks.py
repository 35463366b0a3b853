"""What a blank says. It is not "absent": the shop fills only some of the values that its texts hold."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from runtime.catalogue.labels import Labelled
from runtime.knowledge import Knowledge
from runtime.schema import Schema
from train.counting import own_keys

# An attribute's own evidence is pooled with this many products' worth of the catalogue's.
_PRIOR_PRODUCTS = 5
_TELLING_SHARE = 0.5


class Blanks:
    def __init__(self, catalogue: Sequence[Labelled], knowledge: Knowledge, schema: Schema) -> None:
        self._schema = schema
        self.fill_rates = _estimate_fill_rates(catalogue, knowledge, schema)
        """For each attribute, the chance that its cell is filled when the text holds a value."""
        counts = Counter(attribute for item in catalogue for attribute in item.cells)
        self._weights = {
            category: list(accumulate(1 + counts[name] for name in schema.attributes_of(category)))
            for category in (None, *schema.categories)
        }

    def sample(self, labelled: Labelled, most: int, random: Random) -> list[str]:
        """The product's blank attributes or, of more than `most`, a draw that favours the common ones."""
        category = labelled.product.category
        names: Sequence[str] = self._schema.attributes_of(category)
        if len(names) - len(labelled.cells) > most:
            names = random.choices(names, cum_weights=self._weights[category], k=2 * most + 2)
        return [name for name in dict.fromkeys(names) if name not in labelled.cells][:most]

    def sample_foreign(self, labelled: Labelled, random: Random) -> list[str]:
        """At most one attribute that the product's category does not have."""
        name = random.choice(self._schema.attributes)
        return [] if name in self._schema.attributes_of(labelled.product.category) else [name]


def _estimate_fill_rates(catalogue: Sequence[Labelled], knowledge: Knowledge, schema: Schema) -> dict[str, float]:
    """Where a text holds a value that other products show to be the attribute's, see if the cell is filled."""
    held: Counter[str] = Counter()
    filled: Counter[str] = Counter()
    members = {category: set(schema.attributes_of(category)) for category in (None, *schema.categories)}
    for item in catalogue:
        own = own_keys(item)[0]
        telling = set()
        for _, _, key, claims in knowledge.find_values(item.document):
            for attribute, claim in claims.items():
                count = claim.labelled - ((key, attribute) in own)
                if count >= max(1, _TELLING_SHARE * (claim.occurrences - (attribute in item.cells))):
                    telling.add(attribute)
        telling &= members[item.product.category]
        held.update(telling)
        filled.update(telling & item.cells.keys())
    pooled = (filled.total() + 1) / (held.total() + 2)
    cells = Counter(attribute for item in catalogue for attribute in item.cells)
    asked: Counter[str] = Counter()
    for category, size in Counter(item.product.category for item in catalogue).items():
        asked.update(dict.fromkeys(members[category], size))
    return {
        name: 1.0
        if cells[name] == asked[name] > 0
        else (filled[name] + _PRIOR_PRODUCTS * pooled) / (held[name] + _PRIOR_PRODUCTS)
        for name in schema.attributes
    }
