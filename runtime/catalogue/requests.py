"""What to ask the model of each row."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout
from runtime.errors import AveError, DataError, InputError
from runtime.pipeline.jobs import Constraints, Job, answer_task
from runtime.schema import Schema, fold_name

# By default a cell is filled only if its value is more likely right than wrong.
_CELL_CONFIDENCE = 0.5
_MAX_NOTICES = 20
_NOTHING = Job("", {})


@dataclass(frozen=True)
class Policy:
    attributes: Sequence[str] | None = None
    min_confidence: float | None = None
    known_only: bool = False
    fills_cells: bool = True
    """Whether the answers go into the row's blank cells, and so must fit with its other cells."""
    top_k: int | None = None


class Request(NamedTuple):
    row: Row
    job: Job = _NOTHING
    problem: str | None = None


class Requests:
    """Turns a table's rows, in order, into requests. A bad row has a problem and asks for nothing."""

    def __init__(self, schema: Schema, layout: Layout, policy: Policy, notify: Callable[[str], None]) -> None:
        if not (schema.attributes or policy.attributes or layout.names_what_it_asks):
            raise InputError("This model has no attributes of its own. Name some with --attributes or --values.")
        self._schema = schema
        self._layout = layout
        self._asks_questions = layout.task.name == "answer"
        if policy.top_k and (policy.fills_cells or not self._asks_questions):
            raise InputError("--top-k needs rows with a question and a context, and JSON Lines as the output.")
        self.task = answer_task(policy.top_k) if policy.top_k else layout.task
        usual = _CELL_CONFIDENCE if policy.fills_cells and not self._asks_questions else 0
        self._min_confidence = usual if policy.min_confidence is None else policy.min_confidence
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
            text, names = layout.text(row), self._attributes(row)
            names = layout.blanks(row, names) if self._policy.fills_cells else names
            asked = {layout.result_name(name): self._canonical(name) for name in names}
            return Request(row, Job(text, asked, self._constraints(row, asked)))
        except AveError as error:
            return Request(row, problem=str(error))

    def _constraints(self, row: Row, asked: dict[str, str]) -> Constraints:
        layout, schema, policy = self._layout, self._schema, self._policy
        if not (asked and policy.fills_cells):
            return Constraints(self._min_confidence, policy.known_only)
        columns = {name: layout.column_for(name) for name in asked} if row.allowed else {}
        allowed = {name: row.allowed[column] for name, column in columns.items() if column and column in row.allowed}
        filled = {schema.canonical(name): it for name, it in layout.product(row).labels.items() if name in schema}
        return Constraints(self._min_confidence, policy.known_only, allowed, filled)

    def _canonical(self, name: str) -> str:
        return self._schema.canonical(
            name if name in self._schema or self._asks_questions else self._layout.names.attribute(name)
        )

    def _attributes(self, row: Row) -> Sequence[str]:
        wanted, named = self._policy.attributes, self._layout.asked(row)
        if named is not None:
            if self._asks_questions:
                return named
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
