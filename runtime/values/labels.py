"""What is known of one attribute of one product."""

from dataclasses import dataclass, field
from enum import Enum
from typing import Literal, Self, TypeAlias

Author: TypeAlias = Literal["shop", "reviewer"]


class LabelState(Enum):
    VALUE = "value"
    ABSENT = "absent"
    """The product is known to have no value."""
    UNKNOWN = "unknown"
    """A blank: there may be a value, or none."""


@dataclass(frozen=True, slots=True)
class Mention:
    """A label's value where it stands in the text."""

    spelling: str
    key: str
    """Of the words in the text, which may have an ending that the label lacks."""
    places: tuple[tuple[int, int], ...]
    """Every (start, end) in the document's text."""


@dataclass(frozen=True, slots=True)
class Label:
    state: LabelState
    values: tuple[str, ...] = ()
    mentions: tuple[Mention, ...] = ()
    """Set by alignment."""
    cell: str | None = field(default=None, compare=False)
    """A table's cell as it was written. Only its whole column tells for sure whether it is a list."""
    author: Author = "shop"
    """A reviewer's label comes from a decision in the review file, and replaces the shop's."""

    @classmethod
    def of(cls, *values: str, author: Author = "shop") -> Self:
        """A label with these values or, given none, the label "absent"."""
        return cls(LabelState.VALUE if values else LabelState.ABSENT, values, author=author)

    @classmethod
    def mentioned(cls, *mentions: Mention) -> Self:
        """Like `of`, for values that were found in the text."""
        state = LabelState.VALUE if mentions else LabelState.ABSENT
        return cls(state, tuple(mention.spelling for mention in mentions), mentions)

    @property
    def has_value(self) -> bool:
        return self.state is LabelState.VALUE

    @property
    def is_known(self) -> bool:
        return self.state is not LabelState.UNKNOWN


ABSENT, UNKNOWN = Label(LabelState.ABSENT), Label(LabelState.UNKNOWN)
