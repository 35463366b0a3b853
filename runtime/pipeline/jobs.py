"""What the engine takes and gives."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from numbers import Integral, Real
from typing import Any, Literal, NamedTuple, TypeAlias

from runtime.errors import InputError
from runtime.schema import Schema
from runtime.span import Span
from runtime.text.document import Text
from runtime.value import Value
from runtime.values.labels import Label

Attributes: TypeAlias = Iterable[str] | None
Known: TypeAlias = Mapping[str, str | float | Sequence[str] | None]
MAX_ANSWERS = 100
_CACHED_CATEGORIES = 1024
CELL_CONFIDENCE = 0.8
"""The default minimum for writing a cell."""


class Task(NamedTuple):
    name: Literal["extract", "answer", "fill"]
    top_k: int = 1
    """`extract` gives that many values in the order of the text, and `answer` that many answers, the best first."""
    with_spans: bool = False
    """Whether `fill` also gives what `extract` would."""


EXTRACT, EXTRACT_ALL, ANSWER, FILL = Task("extract"), Task("extract", 16), Task("answer"), Task("fill")


class Allowed(NamedTuple):
    """The only values that a cell can take."""

    values: Mapping[str, str]
    """By `value_key`."""
    reason: str
    """Why any other is held back."""


class Constraints(NamedTuple):
    """What an answer must meet. See `pipeline.constraints`."""

    min_confidence: float = 0
    known_only: bool = False
    evidence_only: bool = False
    allowed: Mapping[str, Allowed] = {}
    """By the job's name, for the cells that are restricted."""
    rejected: Mapping[str, Container[str]] = {}
    """By the model's name, the `value_key` of each value that must not be proposed again."""


class Job(NamedTuple):
    text: Text
    names: dict[str, str]
    """Each attribute or question as the caller spelled it, and as the model does."""
    constraints: Constraints = Constraints()
    category: str | None = None
    """As the model spells it, if it knows it."""
    known: Mapping[str, Label] = {}
    """The row's filled cells, under the model's names."""


class HeldBack(NamedTuple):
    name: str
    value: Value
    reason: str


class Result(NamedTuple):
    spans: dict[str, list[Span]]
    values: dict[str, Value | None]
    """For each of the job's names, if the task is `fill` or the job has constraints."""
    held_back: list[HeldBack]
    """The values that a constraint stopped."""
    category: str | None = None
    """The likeliest one, for a job that named none that the model knows."""

    def best(self) -> dict[str, Span | None]:
        return {name: spans[0] if spans else None for name, spans in self.spans.items()}

    def cells(self) -> dict[str, Value | None]:
        """What to write, for any task."""
        return self.values or {name: Value.copied(span) if span else None for name, span in self.best().items()}


def answer_task(k: int) -> Task:
    if not isinstance(k, Integral) or not 1 <= k <= MAX_ANSWERS:
        raise InputError(f"k must be a whole number from 1 to {MAX_ANSWERS}, not {k!r}.")
    return Task("answer", int(k))


def checked_confidence(min_confidence: float) -> float:
    if not isinstance(min_confidence, int | float | Real) or not 0 <= float(min_confidence) <= 1:
        raise InputError(f"min_confidence must be a number from 0 to 1, not {min_confidence!r}.")
    return min_confidence


class JobMaker:
    """Checks a caller's arguments, and makes jobs of them."""

    def __init__(
        self, schema: Schema, min_confidence: float = 0, evidence_only: bool = False, *, fills: bool = False
    ) -> None:
        """With `fills`, a category that the model does not know is no error."""
        self._schema = schema
        self._constraints = Constraints(checked_confidence(min_confidence), evidence_only=bool(evidence_only))
        self._fills = fills

    def product(
        self, text: Text, attributes: Attributes = None, category: str | None = None, known: Known | None = None
    ) -> Job:
        return self._job(text, self._names(attributes), category, self.labels(known or {}))

    def question(self, question: str, text: Text) -> Job:
        return self.product(text, [question])

    def products(
        self, texts: Iterable[Text], attributes: Attributes, categories: Iterable[str | None] | None
    ) -> Iterator[Job]:
        check_iterable(texts, "texts")
        if isinstance(texts, Mapping):
            raise InputError("texts must be a list of texts. For one text with named fields, use extract.")
        names = self._names(attributes)

        @lru_cache(_CACHED_CATEGORIES)
        def template(category: str | None) -> tuple[Any, ...]:
            return self._job("", names, category, {})[1:]

        if categories is None:
            return (Job(text, *template(None)) for text in texts)
        check_iterable(categories, "categories")

        def jobs() -> Iterator[Job]:
            rest = iter(categories)
            for text in texts:
                if (category := next(rest, ...)) is ...:
                    raise InputError("There are more texts than categories. Give one for each text, or None.")
                is_name = category is None or type(category) is str
                yield Job(text, *template(category)) if is_name else self._job(text, names, category, {})
            if next(rest, ...) is not ...:
                raise InputError("There are more categories than texts. Give one for each text.")

        return jobs()

    def _job(self, text: Text, names: dict[str, str] | None, category: str | None, known: dict[str, Label]) -> Job:
        if self._fills and (category == "" or (isinstance(category, str) and category.isspace())):
            category = None
        own = None if category is None else self._schema.canonical_category(category)
        attributes = self._schema.attributes_of(own if self._fills else category)
        names = dict(zip(attributes, attributes, strict=True)) if names is None else names
        return Job(text, names, self._constraints, own or category, known)

    def _names(self, attributes: Attributes) -> dict[str, str] | None:
        if attributes is None:
            return None
        check_iterable(attributes, "attributes")
        canonical = [(self._schema.canonical(name), name) for name in attributes]
        return {name: own for own, name in canonical}

    def labels(self, known: Known) -> dict[str, Label]:
        if not isinstance(known, Mapping):
            raise InputError(f"known must map attributes to their values, not {known!r:.60}.")
        labels = {}
        for name, cell in known.items():
            cells = cell if isinstance(cell, list | tuple) else [cell]
            # A number counts as it would in a table, and NaN, which is not equal to itself, as a blank.
            if not all(isinstance(it, str | Real | None) for it in cells):
                raise InputError(f"The known value of {name!r} must be a string or a list of them, not {cell!r:.60}.")
            written = (
                f"{it:.15g}" if isinstance(it, float) else str(it) for it in cells if it is not None and it == it
            )
            if values := [value.strip() for value in written if value.strip()]:
                labels[self._schema.canonical(name)] = Label.of(*values)
        return labels


def check_iterable(argument: object, name: str) -> None:
    if isinstance(argument, str | bytes) or not isinstance(argument, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {argument!r:.60}.")
