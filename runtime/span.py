"""An answer."""

from dataclasses import dataclass
from typing import Any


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

    def __reduce__(self) -> tuple[Any, ...]:
        # A dataclass's own way is slower, which a cluster's driver would spend on every answer.
        return Span, (self.text, self.start, self.end, self.field, self.value, self.confidence)


def span_as_dict(span: Span) -> dict[str, Any]:
    """What `dataclasses.asdict` gives, many times faster."""
    return {name: getattr(span, name) for name in Span.__slots__}
