"""Which of a table's columns are attributes."""

import re
from collections import defaultdict
from collections.abc import Collection, Sequence

from runtime.catalogue.names import plain, words_of
from runtime.catalogue.product import Product
from runtime.text.document import named_fields, read_document
from runtime.values.alignment import find_mentions

_BY_NAME = {
    "a price": re.compile(r"(.* )?(price|prices|cost|msrp|rrp)( .*)?|currency|discount"),
    "a link": re.compile(r"(.* )?(urls?|links?|images?|photos?|thumbnail)( \d+| src)?"),
    "an id": re.compile(r"(.* )?(id|sku|uuid)|productid|handle|slug|asin|gtin|ean|upc|isbn|barcode|index|row|#"),
    "the shop's bookkeeping": re.compile(
        r"(in )?stock( level| quantity| qty)?|inventory.*|qty|status|published|tags|(created|updated)( .*)?|"
        r"column \d+|unnamed \d+"
    ),
}
_BY_CONTENT = {
    "a link": re.compile(r"(https?://|www\.)\S*", re.IGNORECASE),
    "a price": re.compile(r"[$€£¥₹]\s?[\d.,]+|[\d.,]+\s?([$€£¥₹]|USD|EUR|GBP)"),
}
_SAMPLE = 500
_MAX_SHARE = 0.8
_TEXT_CHARACTERS = 100
MIN_CELLS = 10
"""The filled cells that it takes to learn a column."""


def reasons_to_leave(products: Sequence[Product], keep: Collection[str], *, are_columns: bool) -> dict[str, str]:
    """The attributes that should not be learned, each with the reason. Those in `keep` are never among them."""
    holders: defaultdict[str, list[Product]] = defaultdict(list)
    for product in products:
        for attribute, label in product.labels.items():
            holders[attribute] += [product] if label.has_value else []
    kept = {plain(name) for name in keep}
    reasons = {}
    for attribute, holding in holders.items():
        if plain(attribute) not in kept:
            reason = _reason(attribute, holding[:: 1 + len(holding) // _SAMPLE], are_columns)
            reasons.update({attribute: reason} if reason else {})
    return reasons


def _reason(attribute: str, sample: Sequence[Product], are_columns: bool) -> str | None:
    for reason, pattern in _BY_NAME.items():
        if pattern.fullmatch(plain(attribute)) or pattern.fullmatch(words_of(attribute)):
            return reason
    for reason, pattern in _BY_CONTENT.items():
        if sum(bool(pattern.fullmatch(it.labels[attribute].values[0])) for it in sample) > _MAX_SHARE * len(sample):
            return reason
    if are_columns:
        if sum(_is_text(product, attribute) for product in sample) > _MAX_SHARE * len(sample):
            return "a text of its own"
        if len(sample) < MIN_CELLS and not any(
            find_mentions(it.labels, read_document(it.text))[attribute] for it in sample
        ):
            return f"under {MIN_CELLS} filled cells, and none of them in the text"
    return None


def _is_text(product: Product, attribute: str) -> bool:
    """Whether the value is long, or repeats a whole field, as an SEO title does."""
    value = ", ".join(product.labels[attribute].values)
    return len(value) > _TEXT_CHARACTERS or any(part and part in value for _, part in named_fields(product.text))
