"""Positive-unlabelled (PU) learning: a blank is not "absent", as a shop fills only some of its texts' values."""

from collections import Counter
from collections.abc import Sequence
from itertools import accumulate
from random import Random

from runtime.catalogue.product import AlignedProduct
from runtime.schema import Schema
from runtime.values.knowledge import Knowledge
from train.data.counting import own_keys

# An attribute's own evidence is pooled with this many products' worth of the catalogue's.
_PRIOR_PRODUCTS = 5
_TELLING_SHARE = 0.5


class Blanks:
    def __init__(self, catalogue: Sequence[AlignedProduct], knowledge: Knowledge, schema: Schema) -> None:
        self._schema = schema
        self.fill_rates = _estimate_fill_rates(catalogue, knowledge, schema)
        """For each attribute, the chance that its cell is filled when the text holds a value."""
        counts = Counter(attribute for item in catalogue for attribute in item.labels)
        self._weights = {
            category: list(accumulate(1 + counts[name] for name in schema.attributes_of(category)))
            for category in (None, *schema.categories)
        }

    def sample(self, item: AlignedProduct, count: int, random: Random) -> list[str]:
        """The product's blank attributes or, of more than `count`, a draw that favours the common ones."""
        category = item.product.category
        names: Sequence[str] = self._schema.attributes_of(category)
        if len(names) - len(item.labels) > count:
            names = random.choices(names, cum_weights=self._weights[category], k=2 * count + 2)
        return [name for name in dict.fromkeys(names) if name not in item.labels][:count]

    def sample_foreign(self, item: AlignedProduct, random: Random) -> list[str]:
        """At most one attribute that the product's category does not have."""
        name = random.choice(self._schema.attributes)
        return [] if name in self._schema.attributes_of(item.product.category) else [name]


def _estimate_fill_rates(catalogue: Sequence[AlignedProduct], knowledge: Knowledge, schema: Schema) -> dict[str, float]:
    """Where a text holds a value that other products show to be the attribute's, see if the cell is filled."""
    held: Counter[str] = Counter()
    filled: Counter[str] = Counter()
    members = {category: set(schema.attributes_of(category)) for category in (None, *schema.categories)}
    for item in catalogue:
        own = own_keys(item)[0]
        telling = set()
        for _, _, key, by_attribute in knowledge.find_values(item.document):
            for attribute, stats in by_attribute.items():
                count = stats.labelled - ((key, attribute) in own)
                if count >= max(1, _TELLING_SHARE * (stats.occurrences - (attribute in item.labels))):
                    telling.add(attribute)
        telling &= members[item.product.category]
        held.update(telling)
        filled.update(telling & item.labels.keys())
    pooled = (filled.total() + 1) / (held.total() + 2)
    cells = Counter(attribute for item in catalogue for attribute in item.labels)
    asked: Counter[str] = Counter()
    for category, size in Counter(item.product.category for item in catalogue).items():
        asked.update(dict.fromkeys(members[category], size))
    return {
        name: 1.0
        if cells[name] == asked[name] > 0
        else (filled[name] + _PRIOR_PRODUCTS * pooled) / (held[name] + _PRIOR_PRODUCTS)
        for name in schema.attributes
    }
