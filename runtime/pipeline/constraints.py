"""Which answers are given, and why the others are held back."""

from collections.abc import Container, Iterable, Mapping
from dataclasses import replace
from typing import NamedTuple

from runtime.model.assets import Assets
from runtime.pipeline.jobs import CELL_CONFIDENCE, Allowed, Constraints, HeldBack, Job, Result
from runtime.span import Span
from runtime.text.document import Document, value_key
from runtime.value import Value
from runtime.values.alignment import find_mentions
from runtime.values.labels import Label

_NONE = Constraints()


class _Place(NamedTuple):
    attribute: str
    field: str | None
    start: int
    end: int


def constrain_spans(spans: dict[str, list[Span]], job: Job, assets: Assets, category: str | None = None) -> Result:
    if job.constraints == _NONE:
        return Result(spans, {}, [], category)
    firsts = {name: Value.copied(own[0]) if own else None for name, own in spans.items()}
    kept = permitted_spans(spans, job, assets)
    return constrain_values(firsts, job, None, assets)._replace(spans=kept, category=category)


def permitted_spans(spans: dict[str, list[Span]], job: Job, assets: Assets) -> dict[str, list[Span]]:
    return {
        name: [span for span in own if not _refusal(name, Value.copied(span), job, assets)]
        for name, own in spans.items()
    }


def constrain_values(
    values: dict[str, Value | None], job: Job, document: Document | None, assets: Assets, reviewed: Container[str] = ()
) -> Result:
    """Given the document, no two attributes get the same words: a filled cell keeps them, or else the surer value.

    The value of a `reviewed` attribute is no guess of the model's, so only the caller's own limits can stop it.
    """
    result = Result({}, dict.fromkeys(values), [])
    found = [(name, value, job.names[name] in reviewed) for name, value in values.items() if value]
    found.sort(key=lambda it: (not it[2], -it[1].confidence))
    taken = _filled_places(job.known, document) if document and found and job.known else []
    for name, value, is_reviewed in found:
        if allowed := job.constraints.allowed.get(name):
            value = _in_allowed_spelling(value, allowed)
        reason = _refusal(name, value, job, assets, is_reviewed)
        if not reason and document and (span := value.evidence):
            place = _Place(job.names[name], span.field, span.start, span.end)
            if not is_reviewed and (other := _overlapped(place, taken, assets, value.value)):
                reason = f"overlaps the value of {other}"
            else:
                taken.append(place)
        if reason:
            result.held_back.append(HeldBack(name, value, reason))
        else:
            result.values[name] = value
    return result


def _refusal(name: str, value: Value, job: Job, assets: Assets, is_reviewed: bool = False) -> str | None:
    min_confidence, known_only, evidence_only, allowed, _ = job.constraints
    if value.confidence < min_confidence:
        return "below the minimum confidence"
    is_guess = value.evidence is None and not is_reviewed
    if min_confidence >= CELL_CONFIDENCE and is_guess and _is_unpredictable(job.names[name], job, assets):
        return "the text does not tell this attribute"
    if evidence_only and value.evidence is None:
        return "not in the text"
    if name in allowed and value_key(value.value) not in allowed[name].values:
        return allowed[name].reason
    if known_only and not is_reviewed and assets.knowledge.spelling(job.names[name], value_key(value.value)) is None:
        return "new value"
    return None


def _is_unpredictable(attribute: str, job: Job, assets: Assets) -> bool:
    model = assets.fill_model
    return attribute in assets.unpredictable and not (job.known and model and attribute in model.summary.follows_cells)


def _in_allowed_spelling(value: Value, allowed: Allowed) -> Value:
    """Of several values, those that the cell cannot take are dropped."""
    first = allowed.values.get(value_key(value.value))
    if not first and value.evidence:
        first = allowed.values.get(value_key(value.evidence.text))
    if not first:
        return value
    spelled = (first if it == value.value else allowed.values.get(value_key(it)) for it in value.values)
    return replace(value, value=first, values=tuple(dict.fromkeys(filter(None, spelled))))


def _overlapped(place: _Place, taken: Iterable[_Place], assets: Assets, value: str) -> str | None:
    """The attribute that has these words already, unless the catalogue lets the two share them."""
    for attribute, field, start, end in taken:
        overlaps = start < place.end and place.start < end and field == place.field and attribute != place.attribute
        if overlaps and (attribute, place.attribute) not in assets.profile.overlapping:
            # A known value may hold another attribute's, as the series "Fury DDR5" holds the type of memory.
            is_longer = place.start <= start and end <= place.end and end - start < place.end - place.start
            if not (is_longer and assets.knowledge.spelling(place.attribute, value_key(value))):
                return attribute
    return None


def _filled_places(filled: Mapping[str, Label], document: Document) -> list[_Place]:
    """Where the row's filled cells stand in its text, if that is certain."""
    mentions = ((name, it) for name, own in find_mentions(filled, document).items() for it in own)
    traced = ((name, *document.trace(*mention.places[0])) for name, mention in mentions if len(mention.places) == 1)
    return [_Place(name, field.name, start, end) for name, field, start, end in traced]
