"""Running a model over a table's rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import tee
from typing import NamedTuple

from runtime.catalogue.formats.table import Row
from runtime.catalogue.labels import locate_labels
from runtime.catalogue.layouts import Layout
from runtime.catalogue.product import Product
from runtime.errors import AveError, DataError, InputError
from runtime.extractor import Extractor
from runtime.knowledge import Knowledge
from runtime.schema import fold_name
from runtime.span import Span
from runtime.text.document import Text, value_key

WRITTEN = "written"
_NO_KNOWLEDGE = Knowledge()
_MOST_NOTICES = 20


@dataclass(frozen=True)
class Policy:
    attributes: Sequence[str] | None = None
    min_confidence: float = 0.0
    known_only: bool = False
    fills_cells: bool = True
    """Whether the answers go into the row's blank cells, and so must fit with its other cells."""


class _Place(NamedTuple):
    attribute: str
    field: str | None
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Request:
    row: Row
    text: Text = ""
    attributes: Sequence[str] = ()
    taken: Sequence[_Place] = ()
    problem: str | None = None


@dataclass
class Tally:
    rows: int = 0
    bad_rows: int = 0
    asked: Counter[str] = field(default_factory=Counter)
    written: Counter[str] = field(default_factory=Counter)
    held_back: Counter[str] = field(default_factory=Counter)


class Filling:
    def __init__(self, extractor: Extractor, layout: Layout, policy: Policy, notify: Callable[[str], None]) -> None:
        self._extractor = extractor
        self._schema = extractor.lexicon.schema
        self._layout = layout
        self._policy = policy
        self._notify = notify
        self._noticed: set[str] = set()
        self.tally = Tally()

    def answers(self, rows: Iterable[Row]) -> Iterator[tuple[Request, dict[str, Span | None]]]:
        """Every row with its answers, in order. A bad row has a problem and no answers."""
        ours, theirs = tee(map(self._request, rows))
        found = self._extractor.extract_each((request.text, request.attributes) for request in theirs)
        for spans, request in zip(found, ours, strict=True):
            self.tally.rows += 1
            self.tally.asked.update(request.attributes)
            if request.problem:
                self.tally.bad_rows += 1
                self._notify(f"Row {request.row.number} is kept as it was: {request.problem.rstrip('.')}.")
            yield request, spans

    def judge(self, request: Request, spans: Mapping[str, Span | None]) -> Iterator[tuple[str, Span, str]]:
        """Each answer with WRITTEN, or why it is held back."""
        taken = list(request.taken)
        answers = [(attribute, span) for attribute, span in spans.items() if span]
        for attribute, span in sorted(answers, key=lambda answer: -answer[1].confidence):
            place = _Place(self._schema.canonical(attribute), span.field, span.start, span.end)
            status = WRITTEN
            if span.confidence < self._policy.min_confidence:
                status = "below the minimum confidence"
            elif self._policy.known_only and not self._is_known(attribute, span):
                status = "new value"
            elif self._policy.fills_cells and (rival := self._rival(place, taken)):
                status = f"overlaps the value of {rival}"
            else:
                taken.append(place)
            (self.tally.written if status == WRITTEN else self.tally.held_back)[attribute] += 1
            yield attribute, span, status

    def _rival(self, place: _Place, taken: Iterable[_Place]) -> str | None:
        """The attribute that has these words already, unless the catalogue lets the two share them."""
        sharing = self._extractor.lexicon.settings.overlapping
        overlaps = (o for o in taken if o.field == place.field and o.start < place.end and place.start < o.end)
        return next((o.attribute for o in overlaps if (o.attribute, place.attribute) not in sharing), None)

    def _filled_places(self, row: Row) -> list[_Place]:
        """Where the row's filled cells stand in its text, if that is certain."""
        product = self._layout.product(row)
        labels = {self._schema.canonical(name): v for name, v in product.labels.items() if name in self._schema}
        if not labels:
            return []
        item = locate_labels(Product(product.text, None, labels), _NO_KNOWLEDGE)
        values = ((name, value) for name, cell in item.cells.items() for value in cell if len(value.places) == 1)
        traced = ((name, *item.document.trace(*value.places[0])) for name, value in values)
        return [_Place(name, field.name, start, end) for name, field, start, end in traced]

    def _is_known(self, attribute: str, span: Span) -> bool:
        knowledge = self._extractor.lexicon.knowledge
        return knowledge.spelling(self._schema.canonical(attribute), value_key(span.value)) is not None

    def _request(self, row: Row) -> Request:
        try:
            if row.problem:
                raise DataError(row.problem)
            if not self._layout.is_writable(row):
                return Request(row)
            text, attributes = self._layout.text(row), self._attributes(row)
            if not self._policy.fills_cells:
                return Request(row, text, attributes)
            blanks = self._layout.blanks(row, attributes)
            return Request(row, text, blanks, self._filled_places(row) if blanks else ())
        except AveError as error:
            return Request(row, problem=str(error))

    def _attributes(self, row: Row) -> Sequence[str]:
        wanted, named = self._policy.attributes, self._layout.asked(row)
        if named is not None:
            wanted = [name for name in named if wanted is None or fold_name(name) in map(fold_name, wanted)]
        if wanted is None:
            try:
                return self._schema.attributes_of(self._category(row))
            except InputError as error:
                raise InputError(f'{error} To look for every attribute, pass --category-column ""') from error
        for name in wanted:
            if name not in self._schema:
                self._notice(f"The model was not trained on {name!r}, and answers it from its name alone.")
        category = self._layout.category(row)
        if named is not None or not category or not self._schema.canonical_category(category):
            return wanted
        allowed = self._schema.attributes_of(category)
        kept = [name for name in wanted if name not in self._schema or self._schema.canonical(name) in allowed]
        if len(kept) < len(wanted):
            self._notice("A row is asked only for those of --attributes that its category has.")
        return kept

    def _category(self, row: Row) -> str | None:
        category = self._layout.category(row) if self._schema.categories else None
        if category and not self._layout.knows_its_categories and not self._schema.canonical_category(category):
            self._notice(f"The model does not know the category {category!r}, so it looks for every attribute.")
            return None
        return category

    def _notice(self, message: str) -> None:
        if message not in self._noticed and len(self._noticed) < _MOST_NOTICES:
            self._noticed.add(message)
            self._notify(message)
