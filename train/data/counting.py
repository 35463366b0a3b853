"""Counting knowledge from labelled products."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import permutations
from typing import TypeAlias

from runtime._matcher import mask_digits
from runtime.catalogue.product import AlignedProduct, Product
from runtime.text.ranges import find_ranges, whole_range
from runtime.text.span_edges import names_another_product, negated_phrase
from runtime.values.alignment import label_keys
from runtime.values.knowledge import Knowledge, Table, Tables, ValueStats

Keys: TypeAlias = set[tuple[str, str]]
"""(key, attribute) pairs."""
_OVERLAP_SHARE = 0.25
_CONTEXT_SHARE = 0.02


def own_keys(item: AlignedProduct) -> tuple[Keys, Keys, Keys]:
    """What a product's labels add to the tables of values, words and patterns."""
    values = {(value.key, attribute) for attribute, label in item.labels.items() for value in label.mentions}
    words = {(word, attribute) for key, attribute in values for word in key.split(" ")}
    patterns = {(mask_digits(key), attribute) for key, attribute in values if any(map(str.isdecimal, key))}
    return values, words, patterns


def new_values(products: Iterable[Product], knowledge: Knowledge) -> dict[str, list[str]]:
    """The products' values that are not yet known, each in its commonest spelling."""
    new = defaultdict(list)
    labels = (
        (key, attribute, spelling)
        for product in products
        for attribute, label in product.labels.items()
        for key, spelling in label_keys(label.values).items()
    )
    for (key, attribute), spelling in _commonest(labels).items():
        if knowledge.spelling(attribute, key) is None:
            new[attribute].append(spelling)
    return dict(new)


def list_values(products: Iterable[Product], knowledge: Knowledge) -> Knowledge:
    """The knowledge with the products' other values added, without counts."""
    return knowledge.with_values(new_values(products, knowledge).items())


def count_knowledge(catalogue: Sequence[AlignedProduct]) -> Knowledge:
    """The counts of the values that are in their texts. The other values are listed."""
    labelled: list[Counter[tuple[str, str]]] = [Counter(), Counter(), Counter()]
    for item in catalogue:
        for counts, keys in zip(labelled, own_keys(item), strict=True):
            counts.update(sorted(keys))
    occurrences: list[Counter[tuple[str, str]]] = [Counter(), Counter(), Counter()]
    cells = (cell for item in catalogue for cell in item.labels.items())
    spellings = _commonest((value.key, name, value.spelling) for name, label in cells for value in label.mentions)

    def build() -> Knowledge:
        tables: list[Table] = [{}, {}, {}]
        for index, table in enumerate(tables):
            for pair, count in labelled[index].items():
                stats = ValueStats(count, max(count, occurrences[index][pair]), "" if index else spellings[pair])
                table.setdefault(pair[0], {})[pair[1]] = stats
        return Knowledge(Tables(*tables))

    draft = build()
    for item in catalogue:
        found = draft.find(item.document, 0, len(item.document.text))
        for counts, matches in zip(occurrences, found, strict=True):
            counts.update(
                {(key, name) for _, _, key, by_attribute in matches for name in by_attribute if name in item.labels}
            )
    return list_values((item.product for item in catalogue), build())


def overlapping_attributes(catalogue: Iterable[AlignedProduct]) -> frozenset[tuple[str, str]]:
    """Pairs such as the brand "Nike" and the model "Nike Air"."""
    together: Counter[tuple[str, str]] = Counter()
    overlaps: Counter[tuple[str, str]] = Counter()
    for item in catalogue:
        firsts = {name: label.mentions[0].places[0] for name, label in item.labels.items() if label.has_value}
        for (one, (start, end)), (other, (their_start, their_end)) in permutations(firsts.items(), 2):
            together[one, other] += 1
            overlaps[one, other] += start < their_end and their_start < end
    return frozenset(pair for pair, count in overlaps.items() if count >= max(2, _OVERLAP_SHARE * together[pair]))


def negatable_attributes(catalogue: Iterable[AlignedProduct]) -> frozenset[str]:
    return _labelled_in(catalogue, lambda text, start, end: negated_phrase(text, start, end) is not None)


def compatibility_attributes(catalogue: Iterable[AlignedProduct]) -> frozenset[str]:
    return _labelled_in(catalogue, lambda text, start, _: names_another_product(text, start))


def range_end_attributes(catalogue: Iterable[AlignedProduct]) -> frozenset[str]:
    """The attributes whose labels are more often one end of a range than all of one."""
    lead = Counter[str]()
    for item in catalogue:
        text = item.document.text
        for name, mention in ((name, it) for name, label in item.labels.items() for it in label.mentions):
            if all(whole_range(text, *at) for at in mention.places):
                lead[name] += 1
            elif any(find_ranges(mention.spelling, 0, len(mention.spelling))):
                lead[name] -= 1
    return frozenset(+lead)


def _labelled_in(catalogue: Iterable[AlignedProduct], context: Callable[[str, int, int], bool]) -> frozenset[str]:
    """The attributes of which a fair share of the labels stand only in such a context."""
    labels, inside = Counter[str](), Counter[str]()
    for item in catalogue:
        for name, mention in ((name, it) for name, label in item.labels.items() for it in label.mentions):
            labels[name] += 1
            inside[name] += all(context(item.document.text, *at) for at in mention.places)
    return frozenset(name for name, count in inside.items() if count > _CONTEXT_SHARE * labels[name])


def _commonest(labels: Iterable[tuple[str, str, str]]) -> dict[tuple[str, str], str]:
    """The commonest spelling of each (key, attribute)."""
    seen: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for key, attribute, spelling in labels:
        seen[key, attribute][spelling] += 1
    return {pair: counts.most_common(1)[0][0] for pair, counts in seen.items()}
