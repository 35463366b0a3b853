"""An answer."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Span:
    """A value found in a text. `text` is `[start:end]` of the string that the caller passed."""

    text: str
    start: int
    end: int
    field: str | None
    """The name of the field that holds the span, or None if the text was a plain string."""
    value: str
    """The catalogue's own spelling where it has one, else `text` less any markup and invisible characters."""
    confidence: float
    """The chance that the answer is right."""
