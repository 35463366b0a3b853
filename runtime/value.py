"""What `fill` gives."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, Self, TypeAlias

from runtime.errors import InputError
from runtime.span import Span, span_as_dict

Source: TypeAlias = Literal["copied", "converted", "inferred"]


@dataclass(frozen=True, slots=True)
class Value:
    """What the shop would put in a cell."""

    value: str
    """As the shop writes it. Of several, the likeliest."""
    values: tuple[str, ...]
    """All of them where the column takes several, in the order of the text."""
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


def to_json(results: object, *, indent: int | None = None) -> str:
    """Any result as JSON: a `Span`, a `Value`, the dicts and lists that hold them, or a stream of those."""
    return json.dumps(results, ensure_ascii=False, indent=indent, default=_plain)


def _plain(item: object) -> object:
    if isinstance(item, Span | Value):
        return as_dict(item)
    if isinstance(item, Iterator):
        return list(item)
    raise InputError(f"to_json takes an extractor's results, not {item!r:.60}.")
