"""What describes the shop's catalogue."""

import msgspec


class CatalogueProfile(msgspec.Struct, frozen=True, kw_only=True):
    fields: tuple[str, ...] = ()
    """The names of the text's fields, in the order they were trained in."""
    categories: dict[str, tuple[str, ...]] = {}
    separators: dict[str, str] = {}
    """What stands between several values in a cell, for the attributes whose cells showed it."""
    single_valued: frozenset[str] = frozenset()
    """The attributes that no training text had two values of."""
    overlapping: frozenset[tuple[str, str]] = frozenset()
    """The pairs of attributes, in both orders, whose values often share words of the text."""
    negatable: frozenset[str] = frozenset()
    """The attributes whose labels stand in negations, as "Free from: Gluten" does in "Gluten-Free"."""
    name_similarity: dict[str, float] = {}
    """The cosine between each attribute's name and its values, by the pretrained encoder. Low is ambiguous."""
