"""The figures of `fill`. Scores are percentages, and None where there is nothing to divide by."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import get_args

from runtime.evaluation.cells import Cell, matches
from runtime.evaluation.evaluating import Bin, calibration_error, reliability
from runtime.tabulating import Rows, or_dash
from runtime.value import Source

WANTED_PRECISIONS = (80, 90, 95, 98, 99)
_MIN_KEPT = 20
"""The precision of fewer answers says too little to choose a minimum by."""


@dataclass(frozen=True)
class CellScores:
    cells: int
    """Those that have a value."""
    answers: int
    wrong: int
    missed: int
    precision: float | None
    recall: float | None
    f1: float | None
    written: int
    """The answers that a table gets at the minimum confidence."""
    written_precision: float | None
    written_recall: float | None
    commonest_f1: float | None
    """Of always answering the commonest value in training."""


@dataclass(frozen=True)
class SourceScores:
    answers: int
    precision: float | None
    written: int
    written_precision: float | None


@dataclass(frozen=True)
class Threshold:
    """The lowest minimum confidence whose answers reach a wanted precision, if any does."""

    wanted_precision: int
    min_confidence: float | None
    share_kept: float | None


@dataclass(frozen=True)
class CellSummary:
    min_confidence: float
    overall: CellScores
    attributes: dict[str, CellScores]
    """Those with the most wrong and missed cells come first."""
    sources: dict[str, SourceScores]
    thresholds: list[Threshold]
    calibration_error: float | None
    reliability: list[Bin]


def summarise_cells(cells: Sequence[Cell], commonest: Mapping[str, str], min_confidence: float) -> CellSummary:
    groups = defaultdict(list)
    for cell in cells:
        groups[cell.attribute].append(cell)
    attributes = {name: _scores(group, commonest, min_confidence) for name, group in groups.items()}
    sources = {}
    for source in get_args(Source):
        own = _scores([cell for cell in cells if cell.value and cell.value.source == source], {}, min_confidence)
        sources[source] = SourceScores(own.answers, own.precision, own.written, own.written_precision)
    bins = reliability((cell.value.confidence, cell.right) for cell in cells if cell.value)
    return CellSummary(
        min_confidence=min_confidence,
        overall=_scores(cells, commonest, min_confidence),
        attributes=dict(sorted(attributes.items(), key=lambda it: (-it[1].wrong - it[1].missed, -it[1].cells))),
        sources=sources,
        thresholds=find_thresholds(judged_answers(cells)),
        calibration_error=calibration_error(bins) if bins else None,
        reliability=bins,
    )


def judged_answers(cells: Sequence[Cell]) -> list[tuple[float, bool]]:
    """For each answer, the highest minimum confidence at which it is written, and whether it is right."""
    return [(cell.highest_minimum, cell.right) for cell in cells if cell.value]


def find_thresholds(answers: Sequence[tuple[float, bool]]) -> list[Threshold]:
    """Minimums have two decimals, so that typing one keeps exactly the answers that were counted."""
    found = {wanted: Threshold(wanted, None, None) for wanted in WANTED_PRECISIONS}
    kept = right = 0
    for minimum, group in groupby(sorted(answers, reverse=True), key=lambda answer: _round_down(answer[0])):
        for _, is_right in group:
            kept, right = kept + 1, right + is_right
        for wanted in WANTED_PRECISIONS:
            if kept >= _MIN_KEPT and 100 * right >= wanted * kept:
                found[wanted] = Threshold(wanted, minimum, 100 * kept / len(answers))
    return list(found.values())


def _round_down(confidence: float) -> float:
    nearest = round(confidence, 2)
    return nearest if nearest <= confidence else round(nearest - 0.01, 2)


def _scores(cells: Sequence[Cell], commonest: Mapping[str, str], min_confidence: float) -> CellScores:
    valued = sum(bool(cell.gold) for cell in cells)
    answers = judged_answers(cells)
    right = sum(is_right for _, is_right in answers)
    written = [is_right for minimum, is_right in answers if minimum >= min_confidence]
    guesses = [matches(commonest[cell.attribute], cell.gold) for cell in cells if cell.attribute in commonest]
    return CellScores(
        cells=valued,
        answers=len(answers),
        wrong=len(answers) - right,
        missed=sum(bool(cell.gold) and cell.value is None for cell in cells),
        precision=_percent(right, len(answers)),
        recall=_percent(right, valued),
        f1=_percent(2 * right, len(answers) + valued) if valued else None,
        written=len(written),
        written_precision=_percent(sum(written), len(written)),
        written_recall=_percent(sum(written), valued),
        commonest_f1=_percent(2 * sum(guesses), len(guesses) + valued) if valued and guesses else None,
    )


def _percent(part: int, whole: int) -> float | None:
    return 100 * part / whole if whole else None


def headline(summary: CellSummary) -> list[str]:
    scores, minimum = summary.overall, f"{summary.min_confidence:g}"
    baseline = "" if scores.commonest_f1 is None else f" Always the commonest value has {scores.commonest_f1:.2f}."
    lines = [
        "No cell has a value to match."
        if scores.f1 is None
        else f"Against the shop's {scores.cells:,} filled cells, F1 is {scores.f1:.2f}.{baseline}"
    ]
    if scores.written_precision is None:
        lines.append(f"At a minimum confidence of {minimum}, nothing would be written.")
    else:
        recall = "" if scores.written_recall is None else f" and recall {scores.written_recall:.2f}"
        lines.append(
            f"At a minimum confidence of {minimum}, {scores.written:,} of the {scores.answers:,} answers would be "
            f"written, with precision {scores.written_precision:.2f}{recall}."
        )
    if summary.calibration_error is not None:
        lines.append(f"The calibration error is {summary.calibration_error:.3f}.")
    return lines


def cell_table(summary: CellSummary) -> tuple[list[str], Rows]:
    header = ["attribute", "cells", "wrong", "missed", "F1", "commonest F1", "written", "precision", "recall"]
    return header, [
        [
            *(name, it.cells, it.wrong, it.missed, or_dash(it.f1), or_dash(it.commonest_f1)),
            *(it.written, or_dash(it.written_precision), or_dash(it.written_recall)),
        ]
        for name, it in [*summary.attributes.items(), ("all attributes", summary.overall)]
    ]


def source_table(summary: CellSummary) -> tuple[list[str], Rows]:
    return ["source", "answers", "precision", "written", "precision of those"], [
        [name, it.answers, or_dash(it.precision), it.written, or_dash(it.written_precision)]
        for name, it in summary.sources.items()
    ]


def threshold_table(summary: CellSummary) -> tuple[list[str], Rows]:
    return ["wanted precision", "--min-confidence", "% of the answers kept"], [
        [f"{it.wanted_precision}%", or_dash(it.min_confidence), or_dash(it.share_kept)] for it in summary.thresholds
    ]
