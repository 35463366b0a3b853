"""Running a model over a table's rows."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import tee

from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout
from runtime.errors import AveError, DataError, InputError
from runtime.extractor import Extractor
from runtime.schema import fold_name
from runtime.span import Span
from runtime.text.document import Text, value_key

WRITTEN = "written"
UNSURE = 0.5
_MOST_NOTICES = 20


@dataclass(frozen=True)
class Policy:
    attributes: Sequence[str] | None = None
    min_confidence: float = 0.0
    known_only: bool = False
    blanks_only: bool = True


@dataclass(frozen=True, slots=True)
class Request:
    row: Row
    text: Text = ""
    attributes: Sequence[str] = ()
    problem: str | None = None


@dataclass
class Tally:
    rows: int = 0
    bad_rows: int = 0
    unsure: int = 0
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

    def judge(self, attribute: str, span: Span) -> str:
        """WRITTEN, or why the answer is held back."""
        status = WRITTEN
        if span.confidence < self._policy.min_confidence:
            status = "below the minimum confidence"
        elif self._policy.known_only and not self._is_known(attribute, span):
            status = "new value"
        (self.tally.written if status == WRITTEN else self.tally.held_back)[attribute] += 1
        self.tally.unsure += status == WRITTEN and span.confidence < UNSURE
        return status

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
            return Request(row, text, self._layout.blanks(row, attributes) if self._policy.blanks_only else attributes)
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
