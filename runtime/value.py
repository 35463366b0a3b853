"""What `fill` gives."""

from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from runtime.span import Span, span_as_dict

Source: TypeAlias = Literal["copied", "converted", "inferred"]


@dataclass(frozen=True, slots=True)
class Value:
    """What the shop would put in a cell."""

    value: str
    """As the shop writes it. Of several, the likeliest."""
    values: tuple[str, ...]
    """All of them where the column takes several, with `value` first."""
    confidence: float
    """The chance that the shop would agree."""
    source: Source
    evidence: Span | None
    """The words that it was copied or converted from."""

    @classmethod
    def copied(cls, span: Span) -> Self:
        return cls(span.value, (span.value,), span.confidence, "copied", span)

    def __reduce__(self) -> tuple[Any, ...]:
        return Value, (self.value, self.values, self.confidence, self.source, self.evidence)


def as_dict(answer: Span | Value) -> dict[str, Any]:
    """What `dataclasses.asdict` gives, many times faster."""
    if isinstance(answer, Span):
        return span_as_dict(answer)
    fields = {name: getattr(answer, name) for name in Value.__slots__}
    return fields | {"evidence": answer.evidence and span_as_dict(answer.evidence)}
