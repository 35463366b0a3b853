"""What to ask the model of each row."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout, Questions
from runtime.catalogue.layouts.questions import ANSWER
from runtime.engine import Job
from runtime.errors import AveError, DataError, InputError
from runtime.schema import Schema, fold_name

_MAX_NOTICES = 20
_NOTHING = Job("", {})


@dataclass(frozen=True)
class Policy:
    attributes: Sequence[str] | None = None
    min_confidence: float = 0.0
    known_only: bool = False
    fills_cells: bool = True
    """Whether the answers go into the row's blank cells, and so must fit with its other cells."""


class Request(NamedTuple):
    row: Row
    job: Job = _NOTHING
    problem: str | None = None
    filled: Mapping[str, Sequence[str]] = {}
    """The row's labels, which answers must not overlap. They are read here because a layout needs rows in order."""


class Requests:
    """Turns a table's rows, in order, into requests. A bad row has a problem and asks for nothing."""

    def __init__(self, schema: Schema, layout: Layout, policy: Policy, notify: Callable[[str], None]) -> None:
        if not (schema.attributes or policy.attributes or layout.names_what_it_asks):
            raise InputError("This model has no attributes of its own. Name some with --attributes or --values.")
        self._schema = schema
        self._layout = layout
        self._policy = policy
        self._notify = notify
        self._noticed: set[str] = set()

    def __call__(self, row: Row) -> Request:
        layout = self._layout
        try:
            if row.problem:
                raise DataError(row.problem)
            if not layout.is_writable(row):
                return Request(row)
            text, is_question = layout.text(row), isinstance(layout, Questions)
            names = self._attributes(row) if not is_question else layout.asked(row) or ()
            if self._policy.fills_cells:
                names = layout.blanks(row, names)
            canonical = self._schema.canonical if is_question else self._canonical
            asked: Mapping[str, str] = {ANSWER if is_question else name: canonical(name) for name in names}
            filled = layout.product(row).labels if asked and self._policy.fills_cells else {}
            return Request(row, Job(text, asked, is_question), None, filled)
        except AveError as error:
            return Request(row, problem=str(error))

    def _canonical(self, name: str) -> str:
        return self._schema.canonical(name if name in self._schema else self._layout.names.attribute(name))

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
            if self._canonical(name) not in self._schema:
                self._notice(f"The model was not trained on {name!r}, and answers it from its name alone.")
        category = self._layout.category(row)
        if named is not None or not category or not self._schema.canonical_category(category):
            return wanted
        allowed = self._schema.attributes_of(category)
        kept = [name for name in wanted if (own := self._canonical(name)) not in self._schema or own in allowed]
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
        if message not in self._noticed and len(self._noticed) < _MAX_NOTICES:
            self._noticed.add(message)
            self._notify(message)
