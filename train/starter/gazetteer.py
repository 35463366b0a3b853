"""The starter's values in a model's knowledge.

They are evidence for the reader, but not values of the shop's: they have no spelling, so the shop's conventions say
how they are written, and `--known-only` holds them back. Only an attribute with no label takes the starter's spellings.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from msgspec import structs

from runtime.catalogue.product import AlignedProduct
from runtime.text.document import value_key
from runtime.values.knowledge import Knowledge, Table, Tables, ValueStats
from train.data.counting import count_knowledge
from train.data.dataset import Dataset
from train.starter.knowledge import BRAND, load_starter


def joined_knowledge(
    dataset: Dataset,
    catalogue: Sequence[AlignedProduct],
    synthetic: Sequence[AlignedProduct],
    chosen: Mapping[str, str],
) -> Knowledge:
    """The dataset's knowledge, and what it lacks of the chosen attributes. `catalogue` has the weak labels too."""
    real = {name for name, own in chosen.items() if own != BRAND}
    without_brands = (replace(it, labels={n: own for n, own in it.labels.items() if n in real}) for it in synthetic)
    counted = count_knowledge([*catalogue, *without_brands]).tables
    own = dataset.knowledge.tables
    tables: list[Table] = []
    for shops, starters in zip(structs.astuple(own), structs.astuple(counted), strict=True):
        tables.append(table := dict(shops))
        for key, by_attribute in starters.items():
            # What stands once was put together at random, or is a weak label that nothing bears out.
            new = {
                name: ValueStats(it.labelled, it.occurrences)
                for name, it in by_attribute.items()
                if name in chosen and it.labelled > 1
            }
            if new:
                table[key] = new | table.get(key, {})
    for name in filter(real.__contains__, chosen):
        for key, spelling in _spellings(chosen[name]).items():
            stats = tables[0].get(key, {}).get(name) or ValueStats(1, 1)
            if name not in dataset.schema:
                stats = structs.replace(stats, spelling=spelling)
            tables[0][key] = tables[0].get(key, {}) | {name: stats}
    return Knowledge(Tables(*tables))


def _spellings(name: str) -> dict[str, str]:
    """By key, the attribute's values that are written out. An alias has the spelling of its value."""
    starter = load_starter()
    attribute = starter.attributes[name]
    aliases = {value_key(alias): value for value, own in attribute.aliases.items() for alias in own}
    return {value_key(value): value for value in starter.grammar.plain(attribute.values)} | aliases
