"""What describes the shop's catalogue."""

from collections.abc import Sequence

import msgspec


class TrainedColumns(msgspec.Struct, frozen=True):
    """The columns of the training file that were its text and its category."""

    text: tuple[str, ...] = ()
    text_was_chosen: bool = False
    """Whether the user named them, and so left out any other column of text."""
    category: str | None = None
    """None if the file had none, and "" if the user wanted none."""


class CatalogueProfile(msgspec.Struct, frozen=True, kw_only=True):
    columns: TrainedColumns = TrainedColumns()
    commonest: dict[str, str] = {}
    """Each attribute's commonest value, which is the baseline in scoring."""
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
    own_only: frozenset[str] = frozenset()
    """The attributes whose labels do not follow such as "compatible with", as those of "Fits model" do."""
    whole_ranges: frozenset[str] = frozenset()
    """The attributes whose labels do not take one end of a range such as "8-12 oz", as those of "Max weight" do."""
    name_similarity: dict[str, float] = {}
    """The cosine between each attribute's name and its values, by the pretrained encoder. Low is ambiguous."""
    unchecked: tuple[str, ...] = ()
    """The attributes that were learned from the starter knowledge, with too few of the shop's labels to check them."""


def unchecked_notice(attributes: Sequence[str]) -> str:
    return (
        f"Learned from starter knowledge, and not checked against labels of yours: {', '.join(attributes)}. "
        "Their confidence is an estimate from other shops, so review the values before you import them."
    )
