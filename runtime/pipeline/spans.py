"""Candidates to the spans that a caller gets."""

from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.pipeline.confidence import alternative_confidences, span_confidence
from runtime.pipeline.jobs import Task
from runtime.pipeline.span_search import Candidate
from runtime.span import Span
from runtime.text.document import Document
from runtime.text.inflection import ending_size
from runtime.values.knowledge import Knowledge

_MARKUP_SIGNS = frozenset("<&[")


def choose_spans(found: list[Candidate], attribute: str, task: Task, assets: Assets, decoding: Decoding) -> list[Span]:
    if task.name == "answer":
        chosen = _distinct(found)[: task.top_k]
        best = span_confidence(chosen[0].features, decoding)
        confidences = alternative_confidences(best, [candidate.score for candidate in chosen])
    else:
        chosen = found[:1] if task.top_k == 1 or attribute in assets.profile.single_valued else all_values(found)
        confidences = [span_confidence(candidate.features, decoding) for candidate in chosen]
    return [
        make_span(candidate.document, candidate.start, candidate.end, attribute, assets.knowledge, confidence)
        for candidate, confidence in zip(chosen, confidences, strict=True)
    ]


def all_values(candidates: list[Candidate]) -> list[Candidate]:
    """The best candidate, and each other value that is more likely inside than not, in the order of the text."""
    best, *others = candidates
    likely = [candidate for candidate in others if candidate.features.inside > 0]
    return sorted(_distinct([best, *likely]), key=lambda candidate: candidate.start)


def _distinct(candidates: list[Candidate]) -> list[Candidate]:
    """Those that neither overlap nor repeat an earlier one."""
    kept: dict[str, Candidate] = {}
    taken: set[int] = set()
    for candidate in candidates:
        covered = range(candidate.start, candidate.end)
        if taken.isdisjoint(covered):
            kept.setdefault(candidate.document.key(candidate.start, candidate.end), candidate)
            taken.update(covered)
    return list(kept.values())


def make_span(document: Document, start: int, end: int, attribute: str, known: Knowledge, confidence: float) -> Span:
    """From offsets in the cleaned text."""
    cleaned = document.text[start:end]
    value = known.spelling(attribute, document.key(start, end))
    ending = ending_size(cleaned, value) if value and len(cleaned) > len(value) else 0
    field, start, end = document.trace(start, end - ending)
    text = field.original[start:end]
    if value is None:
        value = text if text.isprintable() and _MARKUP_SIGNS.isdisjoint(text) else cleaned
    return Span(text, start, end, field.name, value, confidence)
