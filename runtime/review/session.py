"""A running review: deciding and undoing, and carrying decisions over to the other proposals."""

import threading
import time
from collections import OrderedDict, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import count, islice
from typing import Literal, NamedTuple, TypeAlias

from runtime.catalogue.decisions import CellDecision, ProductDecisions, instruct
from runtime.catalogue.requests import Request
from runtime.catalogue.review_file import Change, ReviewFile
from runtime.catalogue.review_line import ProductKey, ReviewLine
from runtime.errors import InputError
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import FILL
from runtime.review.cells import proposals_of
from runtime.review.learning import MAX_TEACHERS, Lesson, find_learners, revise
from runtime.review.loading import Loaded
from runtime.review.verdicts import Action, lines_after
from runtime.schema import fold_name

_Lines: TypeAlias = tuple[ReviewLine, ...]
_UNDO_STEPS = 1000
_RUN_AT_ONCE = 8
"""The products whose next proposals are found before a decision is confirmed. More are left to the background."""
_MAX_LESSONS = 500
"""Of the cells that are decided together. They are much alike."""
_UNDECIDED: tuple[Literal[""], str] = ("", "")


class Seen(NamedTuple):
    """A cell as the reviewer saw it."""

    number: int
    stamp: int
    value: str


class Outcome(NamedTuple):
    changed: list[int]
    skipped: list[int]
    """The cells that someone else had decided meanwhile."""
    step: int | None = None
    """What `undo` takes."""


class Session:
    """Any thread may call it. `lock` guards the cells, and whoever reads them holds it."""

    def __init__(self, engine: Engine, review: ReviewFile, loaded: Loaded) -> None:
        self.engine, self.review = engine, review
        self.cells, self.similarity = loaded.cells, loaded.similarity
        self.lock = threading.RLock()
        self.has_work, self.is_unsaved = threading.Event(), threading.Event()
        self.made: dict[str, ReviewLine] = {}
        """This session's decisions. A spreadsheet that saves an older copy of the file does not erase them."""
        self.decisions, self._min_confidence = loaded.requests.decisions, loaded.min_confidence
        self.checked, self.decision_reader = loaded.requests.checked, loaded.requests.decision_reader
        self._rows: defaultdict[ProductKey, list[int]] = defaultdict(list)
        for number, product in enumerate(self.cells.products):
            self._rows[product.request.product].append(number)
        self._steps: OrderedDict[int, list[tuple[int, int, _Lines, int]]] = OrderedDict()
        self._counter = count(1)
        self._working = threading.Lock()
        self._to_run: dict[int, None] = {}
        self._to_teach: dict[int, None] = {}
        self._lessons: dict[int, tuple[Lesson, list[int]]] = {}
        self._teach([number for number in range(len(self.cells)) if self.cells[number].decision])

    def request(self, product: int) -> Request:
        """With the decisions as they stand."""
        request = self.cells.products[product].request
        decided = self.decisions.get(request.product, {})
        return request._replace(job=instruct(request.job, decided), decided=decided)

    def decide(self, action: Action, seen: Iterable[Seen], correction: str = "") -> Outcome:
        """When this returns, the decisions are on disk. If it raises, nothing has changed."""
        with self.lock:
            wanted, skipped = {}, []
            for number, stamp, value in seen:
                if not 0 <= number < len(self.cells):
                    raise InputError("There is no such proposal. Reload the page.")
                cell = self.cells[number]
                if stamp == cell.stamp:
                    wanted[number] = lines_after(action, cell, self.cells, value, correction)
                else:
                    skipped.append(number)
            before = [(number, self.cells[number].stamp, self._lines(number)) for number in wanted]
            self._record(wanted)
            step = next(self._counter) if wanted else None
            if step:
                self._steps[step] = [(*old, self.cells[old[0]].stamp) for old in before]
            if len(self._steps) > _UNDO_STEPS:
                self._steps.popitem(last=False)
        self._run_few()
        return Outcome(list(wanted), skipped, step)

    def undo(self, step: int) -> Outcome:
        with self.lock:
            if step not in self._steps:
                raise InputError("That is too long ago to undo. Find it under Decided, and reopen it.")
            own = [it for it in self._steps[step] if self.cells[it[0]].stamp == it[3]]
            skipped = [it[0] for it in self._steps[step] if self.cells[it[0]].stamp != it[3]]
            self._record({number: lines for number, _, lines, _ in own})
            del self._steps[step]
            for number, stamp, *_ in own:
                self.cells[number].stamp = stamp  # So that the step before this one can be undone too.
        self._run_few()
        return Outcome([number for number, *_ in own], skipped)

    def adopt(self, read: Callable[[Collection[ProductKey]], Mapping[ProductKey, ProductDecisions]]) -> None:
        """Take the decisions of a review file that was edited elsewhere."""
        with self.lock:
            fresh = read(self._rows.keys())
            for product in fresh.keys() | self.decisions.keys():
                old, new = self.decisions.get(product, {}), fresh.get(product, {})
                for name in old.keys() | new.keys():
                    if _verdicts(old.get(name)) != _verdicts(new.get(name)):
                        for key in _verdicts(old.get(name)):
                            self.made.pop(key, None)
                        self._teach(self._set(product, name, new.get(name)))

    def work(self) -> None:
        """Do what decisions have left to do: run the model again where it was wrong, and revise similar products."""
        with self._working:
            self.has_work.clear()
            while self._to_run or self._to_teach:
                self._run(32)
                with self.lock:
                    for number in _take(self._to_teach, 1):
                        self._spread(number)
                time.sleep(0)  # A lock is not fair, and a request may be waiting for it.

    @property
    def is_busy(self) -> bool:
        return bool(self._to_run or self._to_teach) or self._working.locked()

    def _lines(self, number: int) -> _Lines:
        decision = self.cells[number].decision
        return decision.lines if decision else ()

    def _record(self, wanted: Mapping[int, _Lines]) -> None:
        changes, decisions = [], []
        for number, lines in wanted.items():
            old, new = ({line.key: line for line in own} for own in (self._lines(number), lines))
            for key, line in (old | new).items():
                was, now = (own[key].verdict if key in own else _UNDECIDED for own in (old, new))
                if was != now:
                    changes.append(Change(line._replace(decision=now[0], correction=now[1]), was))
            decisions.append((self.cells[number], CellDecision.of(lines) if lines else None))
        if changes:
            self.review.append(changes)
            self.is_unsaved.set()
        for line, _ in changes:
            self.made.pop(line.key, None)
            self.made.update({line.key: line} if line.is_decided else {})
        changed = []
        for cell, decision in decisions:
            product = self.cells.products[cell.product].request.product
            changed += self._set(product, fold_name(cell.attribute), decision)
        self._teach(changed)

    def _set(self, key: ProductKey, folded: str, decision: CellDecision | None) -> list[int]:
        """For every row of the product. It gives the cells' numbers."""
        others = {name: it for name, it in self.decisions.get(key, {}).items() if name != folded}
        self.decisions[key] = others | {folded: decision} if decision else others
        numbers = []
        for product in self._rows[key]:
            for name, attribute in self.cells.products[product].request.job.names.items():
                if fold_name(attribute) == folded:
                    numbers.append(number := self.cells.find(product, name))
                    cell = self.cells[number]
                    if not (decision and decision.settling):
                        self._to_run[product] = None
                    if decision and cell.original and decision.rejects(cell.original.value.values):
                        cell.original = None
                    if decision and decision.settling and decision.settling.correction:
                        self.cells.column_values[attribute].update(decision.values)
                    cell.decision, cell.stamp = decision, next(self._counter)
                    self._revise(number)
        return numbers

    def _teach(self, numbers: list[int]) -> None:
        """Mistakes first. A lesson that was given must also be taken back."""
        numbers = sorted(numbers, key=lambda number: not ((it := self.cells[number].decision) and it.rejected))
        self._to_teach |= dict.fromkeys([*numbers[:_MAX_LESSONS], *(it for it in numbers if it in self._lessons)])
        self.has_work.set()

    def _run_few(self) -> None:
        if len(self._to_run) <= _RUN_AT_ONCE:
            self._run(_RUN_AT_ONCE)

    def _run(self, limit: int) -> None:
        with self.lock:
            requests = {product: self.request(product) for product in _take(self._to_run, limit)}
        results = self.engine.run([request.job for request in requests.values()], FILL) if requests else []
        with self.lock:
            for product, result in zip(requests, results, strict=True):
                request = self.request(product)
                proposals = proposals_of(self.checked(request, result))
                for name in proposals.keys() | self.cells.products[product].cells.keys():
                    cell = self.cells[number := self.cells.find(product, name)]
                    if not (cell.decision and cell.decision.settling):
                        cell.original = proposals.get(name)
                        self._revise(number)

    def _spread(self, teacher: int) -> None:
        source, pupils = self.cells[teacher], []
        former = self._lessons.pop(teacher)[1] if teacher in self._lessons else []
        for number in former:
            (self.cells[number].teachers or {}).pop(teacher, None)
        if source.decision:
            lesson = Lesson.of(source.decision, self.cells.products[source.product].request.job.text)
            for product, similarity in find_learners(self.similarity, source.product, lesson).items():
                if name := self.cells.name_of(product, source.attribute):
                    pupils.append(number := self.cells.find(product, name))
                    teachers = self.cells[number].teachers = {teacher: similarity} | (self.cells[number].teachers or {})
                    if len(teachers) > MAX_TEACHERS:
                        del teachers[min(teachers, key=teachers.__getitem__)]
            self._lessons[teacher] = lesson, pupils
        for number in {*former, *pupils}:
            self._revise(number)

    def _revise(self, number: int) -> None:
        cell = self.cells[number]
        if not (cell.decision and cell.decision.settling):
            lessons = [(self._lessons[at][0], similarity) for at, similarity in (cell.teachers or {}).items()]
            cell.proposal = revise(cell, self.cells, lessons, self._min_confidence) if lessons else cell.original
        self.cells.index(number)


def _take(queue: dict[int, None], limit: int) -> list[int]:
    taken = list(islice(queue, limit))
    for number in taken:
        del queue[number]
    return taken


def _verdicts(decision: CellDecision | None) -> dict[str, tuple[str, str]]:
    return {line.key: line.verdict for line in decision.lines} if decision else {}
