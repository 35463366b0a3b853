"""Running a model over a table's rows, and counting what becomes of them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import TypeAlias

from runtime.catalogue.decisions import contradicts
from runtime.catalogue.formats.table import Row
from runtime.catalogue.requests import Request, Requests
from runtime.pipeline.jobs import Job, Result
from runtime.schema import fold_name
from runtime.tabulating import counted

_MAX_CUTS = 20
Runner: TypeAlias = Callable[[Iterator[Job]], Iterator[Result]]
"""Gives the result of each job, in order: an engine here, or a cluster."""
Answer: TypeAlias = tuple[str, bool, bool]
"""A value that is written: its name, whether it was inferred, and whether it was accepted or corrected."""


@dataclass
class Counts:
    rows: int = 0
    bad_rows: int = 0
    asked: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    inferred: Counter[str] = field(default_factory=Counter)
    """Of the written values, those that have no evidence in the text."""
    held_back: Counter[str] = field(default_factory=Counter)
    replaced_nulls: Counter[str] = field(default_factory=Counter)
    """How often each marker of a null, such as "NULL", gave way to a value."""
    reviewed: int = 0
    """Of the written values, those that were accepted or corrected."""
    contradicted: int = 0
    """The cells that are filled already, and that the review file rejects or corrects."""
    cuts: list[str] = field(default_factory=list)
    """A note on each settled cell that gets only a part of its values."""

    def add(self, answers: Iterable[Answer], times: int = 1) -> None:
        for name, is_inferred, is_reviewed in answers:
            self.written[name] += times
            self.inferred[name] += times * is_inferred
            self.reviewed += times * is_reviewed

    def hold_back(self, answers: Sequence[Answer]) -> None:
        """They were counted as written."""
        self.add(answers, -1)
        self.held_back.update(name for name, *_ in answers)

    def warnings(self) -> list[str]:
        lines = self.cuts[:_MAX_CUTS]
        if more := len(self.cuts) - len(lines):
            lines.append(f"The same goes for {counted(more, 'more cell')}.")
        if self.contradicted:
            cells = counted(self.contradicted, "cell is", "cells are")
            lines.append(f"{cells} filled already, against the review. Only the shop can change a filled cell.")
        if self.bad_rows:
            lines.append(counted(self.bad_rows, "bad row was kept as it was.", "bad rows were kept as they were."))
        return lines


class Filling:
    def __init__(self, requests: Requests, run: Runner, notify: Callable[[str], None]) -> None:
        self._requests = requests
        self._run = run
        self._notify = notify
        self.counts = Counts()

    def results(self, rows: Iterable[Row]) -> Iterator[tuple[Request, Result]]:
        """Every row's request with its result, in order."""
        ours, theirs = tee(map(self._requests, rows))
        for result, request in zip(self._run(request.job for request in theirs), ours, strict=True):
            result = self._requests.checked(request, result)
            if request.decided:
                self._count_decisions(request, result)
            self.counts.rows += 1
            self._count_cells(request, result)
            if request.problem:
                self.counts.bad_rows += 1
                self._notify(f"Row {request.row.number} is kept as it was: {request.problem.rstrip('.')}.")
            yield request, result

    def _count_cells(self, request: Request, result: Result) -> None:
        counts, cells = self.counts, result.cells()
        held_back = [it.name for it in result.held_back]
        unlikely = [name for name in self._requests.also_asked(request) if not (cells.get(name) or name in held_back)]
        for name in request.job.names:
            if name not in unlikely:
                counts.asked[name] += 1
        for name in held_back:
            counts.held_back[name] += 1
        counts.add(answers_of(request, result))

    def _count_decisions(self, request: Request, result: Result) -> None:
        self.counts.cuts += self._requests.cuts(request, result)
        filled = ((request.decided.get(fold_name(name)), label) for name, label in request.filled.items())
        self.counts.contradicted += sum(contradicts(cell, label) for cell, label in filled if cell)


def answers_of(request: Request, result: Result) -> list[Answer]:
    settled = {name for name, cell in request.decided.items() if cell.settling}
    return [
        (name, value.source == "inferred", bool(settled) and fold_name(request.job.names[name]) in settled)
        for name, value in result.cells().items()
        if value
    ]
