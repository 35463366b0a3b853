"""Which answers are given, and why the others are held back."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from runtime.model.assets import Assets
from runtime.pipeline.jobs import Constraints, Job, Result
from runtime.span import Span
from runtime.text.document import Document, value_key
from runtime.values.alignment import find_mentions
from runtime.values.labels import Label

_NONE = Constraints()


class _Place(NamedTuple):
    attribute: str
    field: str | None
    start: int
    end: int


def apply_constraints(spans: dict[str, list[Span]], job: Job, document: Document, assets: Assets) -> Result:
    """The surest answer goes first, so that it is the one that keeps words which two attributes want."""
    if job.constraints == _NONE:
        return Result(spans, [])
    min_confidence, known_only, allowed, filled = job.constraints
    result = Result({name: [] for name in spans}, [])
    taken = _filled_places(filled, document) if filled and any(spans.values()) else []
    for name in sorted(filter(spans.get, spans), key=lambda name: -spans[name][0].confidence):
        for rank, span in enumerate(spans[name]):
            place, choices = _Place(job.names[name], span.field, span.start, span.end), allowed.get(name)
            listed = choices and (choices.get(value_key(span.value)) or choices.get(value_key(span.text)))
            span = replace(span, value=listed) if listed else span
            if span.confidence < min_confidence:
                reason = "below the minimum confidence"
            elif choices is not None and not listed:
                reason = "not in the cell's dropdown" if choices else "the cell is merged"
            elif known_only and assets.knowledge.spelling(place.attribute, value_key(span.value)) is None:
                reason = "new value"
            elif filled is not None and (other := _overlapped(place, taken, assets)):
                reason = f"overlaps the value of {other}"
            else:
                taken.append(place)
                result.spans[name].append(span)
                continue
            if rank == 0:
                result.held_back.append((name, span, reason))
    return result


def _overlapped(place: _Place, taken: Iterable[_Place], assets: Assets) -> str | None:
    """The attribute that has these words already, unless the catalogue lets the two share them."""
    for attribute, field, start, end in taken:
        overlaps = start < place.end and place.start < end and field == place.field
        if overlaps and (attribute, place.attribute) not in assets.profile.overlapping:
            return attribute
    return None


def _filled_places(filled: Mapping[str, Label], document: Document) -> list[_Place]:
    """Where the row's filled cells stand in its text, if that is certain."""
    mentions = ((name, it) for name, own in find_mentions(filled, document).items() for it in own)
    traced = ((name, *document.trace(*mention.places[0])) for name, mention in mentions if len(mention.places) == 1)
    return [_Place(name, field.name, start, end) for name, field, start, end in traced]
