"""The lines that a row's result gives the review file, each with what became of its value."""

from collections.abc import Iterator

from runtime.catalogue.decisions import CellDecision, contradicts
from runtime.catalogue.requests import Request
from runtime.catalogue.review_line import WRITTEN, ReviewLine
from runtime.pipeline.jobs import Result
from runtime.schema import fold_name

_FILLED, _CORRECTED, _CORRECTION_HELD = "filled already", "corrected", "the correction is held back: "


def review_lines(request: Request, result: Result, written: str = WRITTEN) -> Iterator[ReviewLine]:
    """`result` has obeyed the decisions."""
    job, outcomes = request.job, {}
    answers = [(name, value, written) for name, value in result.cells().items() if value]
    for name, value, status in [*answers, *result.held_back]:
        attribute = job.names[name]
        if (cell := request.decided.get(folded := fold_name(attribute))) and cell.settling:
            outcomes[folded] = status
        else:
            # JSON Lines has answers for the filled cells too. Training must not take such a cell for one of ours.
            status = _FILLED if attribute in request.filled else status
            yield ReviewLine.proposing(request.product, request.row.number, job.text, attribute, value, status)
    filled = {fold_name(name): label for name, label in request.filled.items()} if request.decided else {}
    asked = set(map(fold_name, job.names.values())) if request.decided else set()
    for folded, cell in request.decided.items():
        for line in cell.lines if folded in filled or folded in asked else ():
            if folded in filled:
                status = f"{_FILLED}, against the decision" if contradicts(cell, filled[folded]) else _FILLED
            else:
                status = _status(line, cell, outcomes.get(folded, written), written)
            yield line._replace(row=request.row.number, status=status)


def not_written(line: ReviewLine, reason: str) -> ReviewLine:
    """The line of a row that was left out of the output."""
    return line._replace(status={WRITTEN: reason, _CORRECTED: _CORRECTION_HELD + reason}.get(line.status, line.status))


def _status(line: ReviewLine, cell: CellDecision, outcome: str, written: str) -> str:
    if not line.correction:
        return outcome if line.decision == "accept" else "rejected"
    if not cell.values:
        return "left blank"
    return _CORRECTED if outcome == written else _CORRECTION_HELD + outcome
