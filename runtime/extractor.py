"""The public face of the runtime."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from typing import Self, TypeVar, cast

from runtime.errors import InputError
from runtime.model.sessions import Device
from runtime.model.sessions.idle_cores import using_idle_cores
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import (
    EXTRACT,
    EXTRACT_ALL,
    FILL,
    Attributes,
    Job,
    JobMaker,
    Known,
    Result,
    answer_task,
    check_iterable,
)
from runtime.series import listed, refuse_frame
from runtime.span import Span
from runtime.text.document import Text
from runtime.value import Value

_Frame = TypeVar("_Frame")
_First = TypeVar("_First")
_Second = TypeVar("_Second")
_SHOWN = 5


class Extractor:
    """Finds attribute values in texts. One instance may serve many threads, survives a fork, and pickles."""

    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._schema = engine.assets.schema

    def __repr__(self) -> str:
        names, categories = self._schema.attributes, len(self._schema.categories)
        shown = ", ".join(map(repr, names[:_SHOWN])) + (f" and {len(names) - _SHOWN:,} more" * (len(names) > _SHOWN))
        return f"<Extractor on {self.device}; attributes: {shown or 'none'}; categories: {categories:,}>"

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto", threads: int | None = None) -> Self:
        """Open a model folder. `threads` limits the streaming methods and `answer`, which else use every core."""
        return cls(Engine.load(path, device, threads))

    @property
    def attributes(self) -> list[str]:
        """The attributes that it was trained on or given values for."""
        return list(self._schema.attributes)

    @property
    def categories(self) -> dict[str, list[str]]:
        """The categories that it was trained on, each with its attributes."""
        return {category: list(names) for category, names in self._schema.categories.items()}

    @property
    def device(self) -> Device:
        """Where it really runs."""
        return self._engine.sessions.device

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        """A new Extractor that also knows these values. It shares this one's graphs.

        An attribute has a list of values, or a mapping from each value to its aliases.
        """
        return type(self)(self._engine.with_values(values))

    def fill(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        known: Known | None = None,
        min_confidence: float = 0,
        evidence_only: bool = False,
    ) -> dict[str, Value | None]:
        """What the shop would put in each attribute's cell. `known` has the product's cells that are filled."""
        job = JobMaker(self._schema, min_confidence, evidence_only, fills=True).product(
            text, attributes, category, known
        )
        return self._engine.run([job], FILL)[0].values

    def fill_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
        evidence_only: bool = False,
    ) -> Iterator[dict[str, Value | None]]:
        """`fill` for each text, lazily and in order."""
        jobs = _jobs(JobMaker(self._schema, min_confidence, evidence_only, fills=True), texts, attributes, categories)
        return (result.values for result in self._engine.stream(jobs, FILL))

    def fill_table(
        self,
        frame: _Frame,
        attributes: Attributes = None,
        *,
        min_confidence: float | None = None,
        evidence_only: bool = False,
        known_only: bool = False,
        text_columns: Sequence[str] = (),
        category_column: str | None = None,
        attribute_columns: Mapping[str, str] | None = None,
    ) -> _Frame:
        """A copy of a pandas, polars or Arrow table with its blanks filled, as `ave-extract` fills a file's."""
        # The one import from a layer above: tables are built on the engine, and this call is their public face.
        from runtime.catalogue.frame_filling import fill_frame

        limits, columns = (
            (min_confidence, evidence_only, known_only),
            (text_columns, category_column, attribute_columns),
        )
        return cast(_Frame, fill_frame(self._engine, frame, attributes, *limits, *columns))

    def extract(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, Span | None]:
        """The value of each of `attributes`, else of the category's attributes, else of all known ones."""
        job = JobMaker(self._schema, min_confidence).product(text, attributes, category)
        return self._engine.run([job], EXTRACT)[0].best()

    def extract_all(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, list[Span]]:
        """Like `extract`, with every distinct value of each attribute, in the order of the text."""
        job = JobMaker(self._schema, min_confidence).product(text, attributes, category)
        return self._engine.run([job], EXTRACT_ALL)[0].spans

    def extract_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each text, lazily and in order. `categories` has one entry for each text."""
        jobs = _jobs(JobMaker(self._schema, min_confidence), texts, attributes, categories)
        return map(Result.best, self._engine.stream(jobs, EXTRACT))

    def extract_all_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, list[Span]]]:
        """`extract_all` for each text, lazily and in order."""
        jobs = _jobs(JobMaker(self._schema, min_confidence), texts, attributes, categories)
        return (result.spans for result in self._engine.stream(jobs, EXTRACT_ALL))

    def extract_each(
        self, requests: Iterable[tuple[Text, Attributes]], *, min_confidence: float = 0
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each (text, attributes), lazily and in order."""
        maker = JobMaker(self._schema, min_confidence)
        jobs = (maker.product(text, attributes) for text, attributes in map(_pair, refuse_frame(requests, "requests")))
        return map(Result.best, self._engine.stream(jobs, EXTRACT))

    def answer(self, question: str, text: Text, *, min_confidence: float = 0) -> Span | None:
        """The span of `text` that answers `question`. A model of products reads it as an attribute's name."""
        return next(iter(self.answer_top(question, text, 1, min_confidence=min_confidence)), None)

    def answer_many(self, pairs: Iterable[tuple[str, Text]], *, min_confidence: float = 0) -> Iterator[Span | None]:
        """`answer` for each (question, text), lazily and in order."""
        return (next(iter(spans), None) for spans in self.answer_top_many(pairs, 1, min_confidence=min_confidence))

    def answer_top(self, question: str, text: Text, k: int = 5, *, min_confidence: float = 0) -> list[Span]:
        """Up to `k` answers that neither overlap nor repeat each other, the best first."""
        job = JobMaker(self._schema, min_confidence).question(question, text)
        with using_idle_cores(lambda: self._engine.threads):
            return self._engine.run([job], answer_task(k))[0].spans[question]

    def answer_top_many(
        self, pairs: Iterable[tuple[str, Text]], k: int = 5, *, min_confidence: float = 0
    ) -> Iterator[list[Span]]:
        """`answer_top` for each (question, text), lazily and in order."""
        check_iterable(refuse_frame(pairs, "pairs"), "pairs")
        maker = JobMaker(self._schema, min_confidence)
        results = self._engine.stream((maker.question(*_pair(pair)) for pair in pairs), answer_task(k))
        return (spans for result in results for spans in result.spans.values())


def _jobs(
    maker: JobMaker, texts: Iterable[Text], attributes: Attributes, categories: Iterable[str | None] | None
) -> Iterator[Job]:
    given = None if categories is None else listed(categories, "categories", None)
    return maker.products(listed(texts, "texts", ""), attributes, given)


def _pair(item: tuple[_First, _Second]) -> tuple[_First, _Second]:
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise InputError(f"Expected a pair, not {item!r:.60}.")
    return item
