"""Running a model over a table's rows, and deciding which answers to write."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import tee
from typing import NamedTuple, TypeAlias

from runtime.catalogue.formats.table import Row
from runtime.catalogue.labels import label_places
from runtime.catalogue.layouts import Layout
from runtime.catalogue.requests import Policy, Request, Requests
from runtime.engine import Found, Job
from runtime.lexicon import Lexicon
from runtime.span import Span
from runtime.text.document import read_document, value_key

WRITTEN = "written"
Finder: TypeAlias = Callable[[Iterator[Job]], Iterator[Found]]
"""Gives the answers of each job, in order."""


class _Place(NamedTuple):
    attribute: str
    field: str | None
    start: int
    end: int


@dataclass
class Tally:
    rows: int = 0
    bad_rows: int = 0
    asked: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    held_back: Counter[str] = field(default_factory=Counter)
    replaced_nulls: Counter[str] = field(default_factory=Counter)
    """How often each marker of a null, such as "NULL", gave way to a value."""


class Filling:
    def __init__(
        self, lexicon: Lexicon, find: Finder, layout: Layout, policy: Policy, notify: Callable[[str], None]
    ) -> None:
        self._lexicon = lexicon
        self._find = find
        self._requests = Requests(lexicon.schema, layout, policy, notify)
        self._layout = layout
        self._policy = policy
        self._notify = notify
        self.tally = Tally()

    def answers(self, rows: Iterable[Row]) -> Iterator[tuple[Request, Found]]:
        """Every row's request with its answers, in order."""
        ours, theirs = tee(map(self._requests, rows))
        found = self._find(request.job for request in theirs)
        for spans, request in zip(found, ours, strict=True):
            self.tally.rows += 1
            self.tally.asked.update(iter(spans))
            if request.problem:
                self.tally.bad_rows += 1
                self._notify(f"Row {request.row.number} is kept as it was: {request.problem.rstrip('.')}.")
            yield request, spans

    def judge(self, request: Request, found: Found) -> list[tuple[str, Span, str]]:
        """Each best answer with WRITTEN, or why it is held back."""
        policy, tally, names = self._policy, self.tally, request.job.names
        best = [(name, spans[0]) for name, spans in found.items() if spans]
        answers = sorted(best, key=lambda answer: -answer[1].confidence)
        taken = self._filled_places(request) if answers and policy.fills_cells else []
        judged = []
        for name, span in answers:
            place, status = _Place(names[name], span.field, span.start, span.end), WRITTEN
            allowed = self._allowed(request.row, name)
            listed = allowed and (allowed.get(value_key(span.value)) or allowed.get(value_key(span.text)))
            span = replace(span, value=listed) if listed else span
            if span.confidence < policy.min_confidence:
                status = "below the minimum confidence"
            elif allowed is not None and not listed:
                status = "not in the cell's dropdown" if allowed else "the cell is merged"
            elif policy.known_only and self._lexicon.knowledge.spelling(names[name], value_key(span.value)) is None:
                status = "new value"
            elif policy.fills_cells and (other := self._overlapped(place, taken)):
                status = f"overlaps the value of {other}"
            else:
                taken.append(place)
            (tally.written if status == WRITTEN else tally.held_back)[name] += 1
            judged.append((name, span, status))
        return judged

    def _allowed(self, row: Row, attribute: str) -> Mapping[str, str] | None:
        """The only values that the attribute's cell can take, if it is restricted."""
        column = self._layout.column_for(attribute) if row.allowed and self._policy.fills_cells else None
        return row.allowed.get(column) if column else None

    def _overlapped(self, place: _Place, taken: Iterable[_Place]) -> str | None:
        """The attribute that has these words already, unless the catalogue lets the two share them."""
        for attribute, name, start, end in taken:
            overlaps = start < place.end and place.start < end and name == place.field
            if overlaps and (attribute, place.attribute) not in self._lexicon.settings.overlapping:
                return attribute
        return None

    def _filled_places(self, request: Request) -> list[_Place]:
        """Where the row's filled cells stand in its text, if that is certain."""
        schema = self._lexicon.schema
        if not (labels := {schema.canonical(name): own for name, own in request.filled.items() if name in schema}):
            return []
        document = read_document(request.job.text)
        values = ((name, value) for name, cell in label_places(labels, document).items() for value in cell)
        traced = ((name, *document.trace(*value.places[0])) for name, value in values if len(value.places) == 1)
        return [_Place(name, field.name, start, end) for name, field, start, end in traced]
