"""What each of the page's actions does to a cell's lines in the review file."""

from typing import Literal, TypeAlias

from runtime.catalogue.decisions import CellDecision
from runtime.catalogue.requests import Request
from runtime.catalogue.review_line import SEPARATOR, ReviewLine, key_of
from runtime.errors import InputError
from runtime.review.cells import Cell, Cells

Action: TypeAlias = Literal["accept", "reject", "correct", "reopen"]


def lines_after(action: Action, cell: Cell, cells: Cells, seen: str, correction: str) -> tuple[ReviewLine, ...]:
    """The cell's decided lines. `seen` is the value that was on the screen, which the proposal may no longer be."""
    if action == "reopen":
        return ()
    if action == "correct" and not (correction := " ".join(correction.split())):
        raise InputError("Give the right value, or say that the product has none.")
    if action != "correct" and not seen.strip():
        raise InputError(f"There is no value to {action}. Correct the cell instead.")
    lines, settling = (cell.decision.lines, cell.decision.settling) if cell.decision else ((), None)
    if action == "accept" and settling:
        return lines
    earlier = {key_of(line.value): line for line in lines if not line.correction and line.decision == "reject"}
    if settling and settling.correction and settling.value and action == "reject":
        earlier[key_of(settling.value)] = settling._replace(decision="reject", correction="")
    if settling and (action == "correct" or not settling.correction):
        line = settling
    else:
        line = earlier.get(key_of(seen)) or _line_for(cell, cells.products[cell.product].request, seen)
    earlier.pop(key_of(line.value), None)
    if action == "correct" and correction != line.value:
        line = line._replace(decision="", correction=correction)
    else:
        line = line._replace(decision="reject" if action == "reject" else "accept", correction="")
    if reason := cells.refusal(cell, CellDecision.of([line]).values):
        raise InputError(f"The file cannot take {correction or seen!r:.60} here: {reason}.")
    return (*earlier.values(), line)


def _line_for(cell: Cell, request: Request, seen: str) -> ReviewLine:
    for proposal in filter(None, (cell.proposal, cell.original)):
        if key_of(SEPARATOR.join(proposal.value.values)) == key_of(seen):
            return ReviewLine.proposing(
                request.product, request.row.number, request.job.text, cell.attribute, proposal.value, ""
            )
    return ReviewLine(*request.product, cell.attribute, seen.strip(), row=request.row.number)
