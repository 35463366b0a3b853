"""What the engine takes and gives."""

from collections.abc import Iterable, Iterator, Mapping
from numbers import Integral, Real
from typing import Literal, NamedTuple, TypeAlias

from runtime.errors import InputError
from runtime.schema import Schema
from runtime.span import Span
from runtime.text.document import Text
from runtime.values.labels import Label

Attributes: TypeAlias = Iterable[str] | None
MAX_ANSWERS = 100


class Task(NamedTuple):
    name: Literal["extract", "answer"]
    top_k: int = 1
    """`extract` gives that many values in the order of the text, and `answer` that many answers, the best first."""


EXTRACT, EXTRACT_ALL, ANSWER = Task("extract"), Task("extract", 16), Task("answer")


class Constraints(NamedTuple):
    """What an answer must meet. See `pipeline.constraints`."""

    min_confidence: float = 0
    known_only: bool = False
    allowed: Mapping[str, Mapping[str, str]] = {}
    """For a cell that is restricted, its only values, by key."""
    filled: Mapping[str, Label] | None = None
    """The row's filled cells, if the answers go into that row and so must not take each other's words."""


class Job(NamedTuple):
    text: Text
    names: Mapping[str, str]
    """Each attribute or question as the caller spelled it, and as the model does."""
    constraints: Constraints = Constraints()


class Result(NamedTuple):
    spans: dict[str, list[Span]]
    """For each of the job's names."""
    held_back: list[tuple[str, Span, str]]
    """Each best answer that a constraint stopped, with its name and the reason."""

    def best(self) -> dict[str, Span | None]:
        return {name: spans[0] if spans else None for name, spans in self.spans.items()}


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

    def __init__(self, schema: Schema, min_confidence: float = 0) -> None:
        self._schema = schema
        self._constraints = Constraints(checked_confidence(min_confidence))

    def product(self, text: Text, attributes: Attributes = None, category: str | None = None) -> Job:
        return Job(text, self._names(attributes, category), self._constraints)

    def question(self, question: str, text: Text) -> Job:
        return self.product(text, [question])

    def products(
        self, texts: Iterable[Text], attributes: Attributes, categories: Iterable[str | None] | None
    ) -> Iterator[Job]:
        check_iterable(texts, "texts")
        if isinstance(texts, Mapping):
            raise InputError("texts must be a list of texts. For one text with named fields, use extract.")
        names = self._names(attributes, None)
        if categories is None:
            return (Job(text, names, self._constraints) for text in texts)
        check_iterable(categories, "categories")

        def jobs() -> Iterator[Job]:
            rest = iter(categories)
            for text in texts:
                if (category := next(rest, ...)) is ...:
                    raise InputError("There are more texts than categories. Give one for each text, or None.")
                of_category = self._names(None, category)
                yield Job(text, of_category if attributes is None else names, self._constraints)
            if next(rest, ...) is not ...:
                raise InputError("There are more categories than texts. Give one for each text.")

        return jobs()

    def _names(self, attributes: Attributes, category: str | None) -> dict[str, str]:
        known = self._schema.attributes_of(category)
        if attributes is None:
            return dict(zip(known, known, strict=True))
        check_iterable(attributes, "attributes")
        canonical = [(self._schema.canonical(name), name) for name in attributes]
        return {name: own for own, name in canonical}


def check_iterable(argument: object, name: str) -> None:
    if isinstance(argument, str | bytes) or not isinstance(argument, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {argument!r:.60}.")
