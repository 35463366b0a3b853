"""What to ask the model of each row."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from runtime.catalogue.decisions import CellDecision, DecisionReader, ProductDecisions, instruct, obey
from runtime.catalogue.formats.table import Row
from runtime.catalogue.layouts import Layout
from runtime.catalogue.product import text_id
from runtime.catalogue.refusals import apply_refusals, without_guesses
from runtime.catalogue.review_file import ReviewFile
from runtime.catalogue.review_line import SEPARATOR, ProductKey
from runtime.errors import AveError, DataError, InputError
from runtime.pipeline.jobs import CELL_CONFIDENCE, Constraints, Job, Result, answer_task
from runtime.schema import Schema, fold_name
from runtime.values.labels import Label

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
    evidence_only: bool = False
    review: ReviewFile | None = None
    """Its decisions are obeyed."""
    decisions: dict[ProductKey, ProductDecisions] | None = None
    """Those decisions, if the caller has read them already."""


class Request(NamedTuple):
    row: Row
    job: Job = _NOTHING
    problem: str | None = None
    product: ProductKey = ProductKey("", "")
    """This and the next two are set if there is a review file."""
    decided: Mapping[str, CellDecision] = {}
    filled: Mapping[str, Label] = {}
    """The row's own cells. `Job.known` has the settled ones too."""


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
        self.task = (
            answer_task(policy.top_k) if policy.top_k else layout.task._replace(with_spans=not policy.fills_cells)
        )
        usual = CELL_CONFIDENCE if policy.fills_cells and not self._asks_questions else 0
        self._min_confidence = usual if policy.min_confidence is None else policy.min_confidence
        self._policy = policy
        self._notify = notify
        self._noticed: set[str] = set()
        named = map(self._canonical, policy.attributes or ()) if policy.review else ()
        self.decision_reader = DecisionReader(layout, [*schema.attributes, *named], self._canonical)
        self.decisions = policy.decisions or {}
        if policy.review and policy.decisions is None:
            self.decisions = self.decision_reader.read(policy.review, notify)

    def __call__(self, row: Row) -> Request:
        layout = self._layout
        try:
            if row.problem:
                raise DataError(row.problem)
            if not layout.is_writable(row):
                return Request(row)
            text, names = layout.text(row), self._attributes(row)
            product = ProductKey(layout.product_id(row), text_id(text)) if self._policy.review else None
            decided = self.decisions.get(product, {}) if product else {}
            if decided and not (self._policy.attributes or layout.names_what_it_asks):
                # A decision holds even for an attribute that the model would not ask of this product.
                usual = set(map(fold_name, names))
                names = [*names, *(it.attribute for name, it in decided.items() if it.values and name not in usual)]
            names = layout.blanks(row, names) if self._policy.fills_cells else names
            asked = {layout.result_name(name): self._canonical(name) for name in names}
            job = Job(text, asked, self._constraints(row, asked), self._category(row), self._known(row))
            return (
                Request(row, instruct(job, decided), None, product, decided, job.known)
                if product
                else Request(row, job)
            )
        except AveError as error:
            return Request(row, problem=str(error))

    def checked(self, request: Request, result: Result) -> Result:
        """The result, with the decisions obeyed, less what the row's cells cannot take."""
        if request.decided:
            result = obey(result, request.job, request.decided)
        if not self._policy.fills_cells or not request.job.names:
            return result
        if also_asked := self.also_asked(request):
            result = without_guesses(result, request.job, also_asked)
        return apply_refusals(result, self._layout, request.row)

    def cuts(self, request: Request, result: Result) -> Iterator[str]:
        """Tells of each settled cell that gets only a part of its values. `result` has been checked."""
        for name, value in result.values.items() if self._policy.fills_cells else ():
            if value and (cell := request.decided.get(fold_name(request.job.names[name]))) and cell.settling:
                kept = self._layout.cut(name, value.values)
                if kept or len(value.values) < len(cell.values):
                    kept, whole = kept or SEPARATOR.join(value.values), SEPARATOR.join(cell.values)
                    yield f"{name} of {request.product.id} gets only {kept!r} of {whole!r}: the importer takes no more."

    def also_asked(self, request: Request) -> list[str]:
        """The attributes that are asked only on the layout's word, since the row's category lacks them."""
        if request.job.category not in self._schema.categories:
            return []
        usual = self._schema.attributes_of(request.job.category)
        others = (name for name, own in request.job.names.items() if own not in usual and own in self._schema)
        return self._layout.also_asked(list(others))

    def _constraints(self, row: Row, asked: dict[str, str]) -> Constraints:
        policy = self._policy
        allowed = {name: it for name in asked if policy.fills_cells and (it := self._layout.allowed(row, name))}
        return Constraints(self._min_confidence, policy.known_only, policy.evidence_only, allowed)

    def _known(self, row: Row) -> dict[str, Label]:
        try:
            labels = self._layout.product(row).labels
        except DataError:
            # Cells that cannot be read matter only where the row is written to.
            if self._policy.fills_cells:
                raise
            return {}
        return {self._schema.canonical(name): label for name, label in labels.items() if name in self._schema}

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
        category = self._category(row)
        allowed = self._schema.attributes_of(category if category in self._schema.categories else None)
        if self._policy.fills_cells and (more := self._layout.also_asked(self._schema.attributes)):
            allowed = tuple(dict.fromkeys([*allowed, *more]))
        if wanted is None:
            return allowed
        for name in wanted:
            if self._canonical(name) not in self._schema:
                self._notice(f"The model was not trained on {name!r}, and answers it from its name alone.")
        if named is not None:
            return wanted
        kept = [name for name in wanted if (own := self._canonical(name)) not in self._schema or own in allowed]
        if len(kept) < len(wanted):
            self._notice("A row is asked only for those of --attributes that its category has.")
        return kept

    def _category(self, row: Row) -> str | None:
        category = self._layout.category(row) if self._schema.categories else None
        if category and not (known := self._schema.canonical_category(category)):
            self._notice(f"The model does not know the category {category!r}, so it infers one from the text.")
        return category and (known or category)

    def _notice(self, message: str) -> None:
        if message not in self._noticed and len(self._noticed) < _MAX_NOTICES:
            self._noticed.add(message)
            self._notify(message)
