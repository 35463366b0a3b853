"""Candidates to the spans that a caller gets."""

from runtime._candidates import Candidate, make_span
from runtime.model.assets import Assets
from runtime.pipeline.confidence import alternative_confidences, unchecked_confidence
from runtime.pipeline.jobs import Task
from runtime.span import Span


def choose_spans(found: list[Candidate], attribute: str, task: Task, assets: Assets) -> list[Span]:
    """For a task that asks for several, or a model that has unchecked attributes."""
    if task.name == "answer":
        chosen = _distinct(found)[: task.top_k]
        confidences = alternative_confidences(chosen[0].confidence, [candidate.score for candidate in chosen])
    else:
        chosen = found[:1] if task.top_k == 1 or attribute in assets.profile.single_valued else all_values(found)
        is_unchecked = attribute in assets.profile.unchecked
        confidences = [unchecked_confidence(it.logit) if is_unchecked else it.confidence for it in chosen]
    return [
        make_span(candidate.document, candidate.start, candidate.end, attribute, assets.knowledge, confidence)
        for candidate, confidence in zip(chosen, confidences, strict=True)
    ]


def all_values(candidates: list[Candidate]) -> list[Candidate]:
    """The best candidate, and each other value that is more likely inside than not, in the order of the text."""
    best, *others = candidates
    likely = [candidate for candidate in others if candidate.inside > 0]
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
