"""Counting knowledge from labelled products."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import permutations
from typing import TypeAlias

from runtime.catalogue.labels import Labelled, label_keys
from runtime.catalogue.product import Product
from runtime.knowledge import Claim, Knowledge, Table, Tables, mask_digits
from runtime.text.span_edges import negated_phrase

Keys: TypeAlias = set[tuple[str, str]]
"""(key, attribute) pairs."""
_OVERLAP_SHARE = 0.25
_NEGATED_SHARE = 0.02


def own_keys(labelled: Labelled) -> tuple[Keys, Keys, Keys]:
    """What a product's labels add to the tables of values, words and patterns."""
    values = {(value.key, attribute) for attribute, cell in labelled.cells.items() for value in cell}
    words = {(word, attribute) for key, attribute in values for word in key.split(" ")}
    patterns = {(mask_digits(key), attribute) for key, attribute in values if any(map(str.isdecimal, key))}
    return values, words, patterns


def new_values(products: Iterable[Product], knowledge: Knowledge) -> dict[str, list[str]]:
    """The products' values that are not yet known, each in its commonest spelling."""
    new = defaultdict(list)
    labels = (
        (key, attribute, spelling)
        for product in products
        for attribute, values in product.labels.items()
        for key, spelling in label_keys(values).items()
    )
    for (key, attribute), spelling in _commonest(labels).items():
        if knowledge.spelling(attribute, key) is None:
            new[attribute].append(spelling)
    return dict(new)


def list_values(products: Iterable[Product], knowledge: Knowledge) -> Knowledge:
    """The knowledge with the products' other values added, without counts."""
    return knowledge.with_values(new_values(products, knowledge).items())


def count_knowledge(catalogue: Sequence[Labelled]) -> Knowledge:
    """The counts of the values that are in their texts. The other values are listed."""
    labelled: list[Counter[tuple[str, str]]] = [Counter(), Counter(), Counter()]
    for item in catalogue:
        for counts, keys in zip(labelled, own_keys(item), strict=True):
            counts.update(sorted(keys))
    occurrences: list[Counter[tuple[str, str]]] = [Counter(), Counter(), Counter()]
    cells = (cell for item in catalogue for cell in item.cells.items())
    spellings = _commonest((value.key, name, value.spelling) for name, values in cells for value in values)

    def build() -> Knowledge:
        tables: list[Table] = [{}, {}, {}]
        for index, table in enumerate(tables):
            for pair, count in labelled[index].items():
                claim = Claim(count, max(count, occurrences[index][pair]), "" if index else spellings[pair])
                table.setdefault(pair[0], {})[pair[1]] = claim
        return Knowledge(Tables(*tables))

    draft = build()
    for item in catalogue:
        found = draft.find(item.document, 0, len(item.document.text))
        for counts, matches in zip(occurrences, found, strict=True):
            counts.update({(key, name) for _, _, key, claims in matches for name in claims if name in item.cells})
    return list_values((item.product for item in catalogue), build())


def overlapping_attributes(catalogue: Iterable[Labelled]) -> frozenset[tuple[str, str]]:
    """Pairs such as the brand "Nike" and the model "Nike Air"."""
    together: Counter[tuple[str, str]] = Counter()
    overlaps: Counter[tuple[str, str]] = Counter()
    for item in catalogue:
        for (one, ours), (other, theirs) in permutations([cell for cell in item.cells.items() if cell[1]], 2):
            (start, end), (their_start, their_end) = ours[0].places[0], theirs[0].places[0]
            together[one, other] += 1
            overlaps[one, other] += start < their_end and their_start < end
    return frozenset(pair for pair, count in overlaps.items() if count >= max(2, _OVERLAP_SHARE * together[pair]))


def negatable_attributes(catalogue: Iterable[Labelled]) -> frozenset[str]:
    """The attributes of which a fair share of the labels stand only inside a negation."""
    labels: Counter[str] = Counter()
    negated: Counter[str] = Counter()
    for item in catalogue:
        for name, cell in item.cells.items():
            labels[name] += len(cell)
            negated[name] += sum(all(negated_phrase(item.document.text, *at) for at in it.places) for it in cell)
    return frozenset(name for name, count in negated.items() if count > _NEGATED_SHARE * labels[name])


def _commonest(labels: Iterable[tuple[str, str, str]]) -> dict[tuple[str, str], str]:
    """The commonest spelling of each (key, attribute)."""
    seen: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for key, attribute, spelling in labels:
        seen[key, attribute][spelling] += 1
    return {pair: counts.most_common(1)[0][0] for pair, counts in seen.items()}
