"""The blank cells of a table, each with its proposal and the decisions on it."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple, get_args

import numpy as np
from numpy.typing import NDArray

from runtime.catalogue.decisions import CellDecision
from runtime.catalogue.layouts import Layout
from runtime.catalogue.requests import Request
from runtime.catalogue.review_line import SEPARATOR, key_of
from runtime.pipeline.jobs import HeldBack, Result
from runtime.review.usage import USUAL, Usage
from runtime.text.document import value_key
from runtime.value import Source, Value

SOURCES: tuple[Source, ...] = get_args(Source)
_COLUMNS = np.dtype(
    [
        *((name, np.int32) for name in ("product", "attribute", "group", "joined", "version")),
        *((name, np.float32) for name in ("confidence", "covered", "applies")),
        *((name, np.int8) for name in ("state", "source")),
        *((name, np.bool_) for name in ("is_decided", "is_filled", "is_asked")),
    ]
)


class State(IntEnum):
    EMPTY = 0
    """There is no proposal, or none is left."""
    HELD_BACK = 1
    TO_WRITE = 2
    SETTLED = 3


class Proposal(NamedTuple):
    value: Value
    reason: str | None = None
    """Why it is held back, if it is."""


@dataclass(slots=True)
class Product:
    """A row of the table."""

    request: Request
    """Without the row's cells, and without the decisions."""
    picture: str | None
    searchable: str
    cells: dict[str, int] = field(default_factory=dict)
    """The numbers of its cells, by the job's names. A blank gets a cell only once there is something to show."""


@dataclass(slots=True)
class Cell:
    product: int
    name: str
    """As the job asks for it."""
    attribute: str
    original: Proposal | None = None
    """The model's."""
    proposal: Proposal | None = None
    """The model's, or what the decisions on similar products have made of that."""
    decision: CellDecision | None = None
    stamp: int = 0
    """It changes with the decision, so that one tab does not undo another's unseen."""
    teachers: dict[int, float] | None = None
    """The decided cells of similar products, each with the similarity."""

    @property
    def state(self) -> State:
        if self.decision and self.decision.settling:
            return State.SETTLED
        if self.proposal is None:
            return State.EMPTY
        return State.HELD_BACK if self.proposal.reason else State.TO_WRITE

    @property
    def values(self) -> tuple[str, ...]:
        """The settled ones, or else the proposed ones."""
        if self.decision and self.decision.settling:
            return self.decision.values
        return self.proposal.value.values if self.proposal else ()


class Cells:
    """The cells, and what the page filters and sorts them by as arrays, which keeps a million of them quick."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self.products: list[Product] = []
        self.attributes: dict[str, int] = {}
        self.groups: list[tuple[str, str]] = []
        """Each attribute and value that a cell has had."""
        self.blank: Counter[str] = Counter()
        self.filled: Counter[str] = Counter()
        self.column_values: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.usage: Usage
        """It is set by `use`, once all products are there."""
        self.complete: set[str | None] = set()
        """The attributes that have a cell for every blank. None stands for all."""
        self.version = 0
        """It grows with every change."""
        self._cells: list[Cell] = []
        self._columns = np.zeros(1024, _COLUMNS)
        self._group_numbers: dict[tuple[str, str], int] = {}

    def __len__(self) -> int:
        return len(self._cells)

    def __getitem__(self, number: int) -> Cell:
        return self._cells[number]

    @property
    def columns(self) -> NDArray[np.void]:
        return self._columns[: len(self._cells)]

    def add_product(self, product: Product, blanks: Iterable[str]) -> int:
        request = product.request
        self.products.append(product)
        self.blank.update(blanks)
        self.filled.update(request.filled.keys())
        for attribute, label in request.filled.items():
            self.column_values[attribute].update(label.values)
        return len(self.products) - 1

    def use(self, usage: Usage) -> None:
        """Index the cells, and make those that are put to the reviewer with no proposal."""
        self.usage = usage
        for number in range(len(self._cells)):
            self.index(number)
        for attribute in sorted(usage.askable):
            for product in usage.usual_products(attribute).tolist():
                if name := self.name_of(product, attribute):
                    self.find(product, name)

    def find(self, product: int, name: str, *, indexed: bool = True) -> int:
        """The number of the cell for one of the job's names. It is made if need be."""
        own, job = self.products[product].cells, self.products[product].request.job
        if name not in own:
            if len(self._cells) == len(self._columns):
                self._columns = np.concatenate([self._columns, np.zeros_like(self._columns)])
            own[name] = len(self._cells)
            self._cells.append(Cell(product, name, job.names[name]))
            if indexed:
                self.index(own[name])
        return own[name]

    def find_all(self, attribute: str | None) -> None:
        """Give each blank of the attribute, or of all, its cell."""
        if self.complete.isdisjoint({attribute, None}):
            for number, product in enumerate(self.products):
                for name in filter(None, [self.name_of(number, attribute)] if attribute else product.request.job.names):
                    self.find(number, name)
            self.complete.add(attribute)

    def name_of(self, product: int, attribute: str) -> str | None:
        """None unless the product has a blank for the attribute."""
        names = self.products[product].request.job.names
        if attribute in names:
            return attribute
        return next((name for name, own in names.items() if own == attribute), None)

    def refusal(self, cell: Cell, values: tuple[str, ...]) -> str | None:
        """Why the file cannot take these values in the cell, if it cannot."""
        row, job, *_ = self.products[cell.product].request
        if (allowed := job.constraints.allowed.get(cell.name)) and any(
            value_key(it) not in allowed.values for it in values
        ):
            return allowed.reason
        return next(filter(None, (self._layout.refusal(row, cell.name, value) for value in values)), None)

    def index(self, number: int) -> None:
        """Bring the arrays up to a cell that has changed."""
        cell = self._cells[number]
        values, state, value = cell.values, cell.state, cell.proposal and cell.proposal.value
        shown = SEPARATOR.join(values)
        group = self._group_numbers.setdefault((cell.attribute, key_of(shown)), len(self.groups))
        if group == len(self.groups):
            self.groups.append((cell.attribute, shown))
        self.version += 1
        applies, is_decided = self._applies(cell), cell.decision is not None
        _, _, former, joined, *_ = self._columns[number].item()
        self._columns[number] = (
            *(cell.product, self.attributes.setdefault(cell.attribute, len(self.attributes)), group),
            *(joined if joined and former == group else self.version, self.version),
            *(value.confidence if value else 0, max(cell.teachers.values()) if cell.teachers else 0, applies),
            *(state, SOURCES.index(value.source) if value else -1, is_decided),
            state is State.TO_WRITE or (state is State.SETTLED and bool(values) and not self.refusal(cell, values)),
            not is_decided and applies >= USUAL and cell.attribute in self.usage.askable,
        )

    def _applies(self, cell: Cell) -> float:
        """The chance that the shop would fill it. A decision that gives no value speaks against that."""
        votes_for = votes = 0.0
        for teacher, similarity in (cell.teachers or {}).items():
            if decision := self._cells[teacher].decision:
                votes_for, votes = votes_for + similarity**2 * bool(decision.values), votes + similarity**2
        return self.usage.chance(cell.product, cell.attribute, votes_for, votes)

    def proposals(self) -> list[Proposal | None]:
        """A snapshot for `result`, which later decisions do not change."""
        return [cell.proposal for cell in self._cells]

    def result(self, product: int, snapshot: Sequence[Proposal | None] | None = None) -> Result:
        """The product's proposals, as the engine would give them."""
        result = Result({}, dict.fromkeys(self.products[product].request.job.names), [])
        for name, number in self.products[product].cells.items():
            if snapshot is None:
                proposal = self._cells[number].proposal
            else:
                proposal = snapshot[number] if number < len(snapshot) else None
            if proposal and proposal.reason:
                result.held_back.append(HeldBack(name, proposal.value, proposal.reason))
            elif proposal:
                result.values[name] = proposal.value
        result.spans.update({name: [it.evidence] if it and it.evidence else [] for name, it in result.values.items()})
        return result


def proposals_of(result: Result) -> dict[str, Proposal]:
    """For each name, the value to write, or else the surest that was held back."""
    held_back = sorted(result.held_back, key=lambda it: it.value.confidence)
    proposals = {name: Proposal(value, reason) for name, value, reason in held_back}
    return proposals | {name: Proposal(value) for name, value in result.values.items() if value}
