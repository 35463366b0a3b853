"""The public face of the runtime."""

from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import repeat
from numbers import Integral
from os import PathLike
from typing import Self, TypeAlias, TypeVar

from runtime.decoding import MOST_VALUES
from runtime.engine import Engine, Found, Job, Wish, checked_wish, firsts, ranked_wish
from runtime.errors import InputError
from runtime.folder import Folder
from runtime.lexicon import Lexicon
from runtime.readers import READERS
from runtime.sessions import Device, open_sessions
from runtime.span import Span
from runtime.streaming import available_cores, map_chunks
from runtime.text.document import Text

Attributes: TypeAlias = Iterable[str] | None
_CUDA_THREADS = 3
_First = TypeVar("_First")
_Second = TypeVar("_Second")


class Extractor:
    """Finds attribute values in texts. One instance may serve many threads, survives a fork, and pickles."""

    def __init__(self, engine: Engine, threads: int | None = None) -> None:
        self.engine = engine
        """Like `lexicon`, `stream` and the job methods, this is for the package's own tools, and may change."""
        self._lexicon = engine.lexicon
        self._threads = threads

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto", threads: int | None = None) -> Self:
        """Open a model folder. `threads` limits the streaming methods; by default they use every core."""
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise InputError(f"threads must be a whole number from 1 up, or None, not {threads!r}.")
        folder = Folder.open(path, "model folder")
        names = READERS[folder.manifest.settings.reader].graph_names
        sessions = open_sessions(names, folder.verified_path, device)
        return cls(Engine(folder.lexicon(), sessions, folder.manifest.decoding), threads)

    @property
    def attributes(self) -> list[str]:
        """The attributes that it was trained on or given values for."""
        return list(self._lexicon.schema.attributes)

    @property
    def categories(self) -> dict[str, list[str]]:
        """The categories that it was trained on, each with its attributes."""
        return {category: list(names) for category, names in self._lexicon.schema.categories.items()}

    @property
    def device(self) -> Device:
        """Where it really runs."""
        return self.engine.sessions.device

    @property
    def threads(self) -> int:
        """How many threads a stream uses. On CUDA, some tokenise and decode while another waits for the device."""
        return self._threads or (available_cores() if self.device == "cpu" else _CUDA_THREADS)

    @property
    def lexicon(self) -> Lexicon:
        return self._lexicon

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        """A new Extractor that also knows these values. It shares this one's graphs.

        An attribute has a list of values, or a mapping from each value to its aliases.
        """
        engine = Engine(self._lexicon.with_values(values), self.engine.sessions, self.engine.decoding)
        return type(self)(engine, self._threads)

    def extract(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, Span | None]:
        """The value of each of `attributes`, else of the category's attributes, else of all known ones."""
        return firsts(self.engine.work([self.job(text, attributes, category)], checked_wish(1, min_confidence))[0])

    def extract_all(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, list[Span]]:
        """Like `extract`, with every distinct value of each attribute, in the order of the text."""
        return self.engine.work([self.job(text, attributes, category)], checked_wish(MOST_VALUES, min_confidence))[0]

    def extract_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each text, lazily and in order. `categories` has one entry for each text."""
        return map(firsts, self.stream(self.jobs(texts, attributes, categories), checked_wish(1, min_confidence)))

    def extract_all_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, list[Span]]]:
        """`extract_all` for each text, lazily and in order."""
        return self.stream(self.jobs(texts, attributes, categories), checked_wish(MOST_VALUES, min_confidence))

    def extract_each(
        self, requests: Iterable[tuple[Text, Attributes]], *, min_confidence: float = 0
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each (text, attributes), lazily and in order."""
        jobs = (self.job(text, attributes) for text, attributes in map(_pair, requests))
        return map(firsts, self.stream(jobs, checked_wish(1, min_confidence)))

    def answer(self, question: str, text: Text, *, min_confidence: float = 0) -> Span | None:
        """The span of `text` that answers `question`. A model of products reads it as an attribute's name."""
        return firsts(self.engine.work([self.question_job(question, text)], checked_wish(1, min_confidence))[0])[
            question
        ]

    def answer_many(self, pairs: Iterable[tuple[str, Text]], *, min_confidence: float = 0) -> Iterator[Span | None]:
        """`answer` for each (question, text), lazily and in order."""
        results = self.stream(self._question_jobs(pairs), checked_wish(1, min_confidence))
        return (span for found in results for span in firsts(found).values())

    def answer_top(self, question: str, text: Text, k: int = 5, *, min_confidence: float = 0) -> list[Span]:
        """Up to `k` answers that neither overlap nor repeat each other, the best first."""
        return self.engine.work([self.question_job(question, text)], ranked_wish(k, min_confidence))[0][question]

    def answer_top_many(
        self, pairs: Iterable[tuple[str, Text]], k: int = 5, *, min_confidence: float = 0
    ) -> Iterator[list[Span]]:
        """`answer_top` for each (question, text), lazily and in order."""
        results = self.stream(self._question_jobs(pairs), ranked_wish(k, min_confidence))
        return (spans for found in results for spans in found.values())

    def job(self, text: Text, attributes: Attributes = None, category: str | None = None) -> Job:
        return Job(text, self._names(attributes, category))

    def question_job(self, question: str, text: Text) -> Job:
        known = self._lexicon.schema.canonical(question)
        return Job(text, {question: known}, are_questions=True)

    def stream(self, jobs: Iterable[Job], wish: Wish) -> Iterator[Found]:
        engine = self.engine
        return map_chunks(
            partial(engine.work, wish=wish), jobs, engine.weight, engine.sessions.chunk_weight, self.threads
        )

    def _question_jobs(self, pairs: Iterable[tuple[str, Text]]) -> Iterator[Job]:
        _check_several(pairs, "pairs")
        return (self.question_job(question, text) for question, text in map(_pair, pairs))

    def _names(self, attributes: Attributes, category: str | None) -> dict[str, str]:
        known = self._lexicon.schema.attributes_of(category)
        if attributes is None:
            return dict(zip(known, known, strict=True))
        _check_several(attributes, "attributes")
        return {name: self._lexicon.schema.canonical(name) for name in attributes}

    def jobs(
        self, texts: Iterable[Text], attributes: Attributes, categories: Iterable[str | None] | None
    ) -> Iterator[Job]:
        _check_several(texts, "texts")
        if isinstance(texts, Mapping):
            raise InputError("texts must be a list of texts. For one text with named fields, use extract.")
        names = self._names(attributes, None)
        if categories is None:
            return map(Job, texts, repeat(names))
        _check_several(categories, "categories")

        def jobs() -> Iterator[Job]:
            rest = iter(categories)
            for text in texts:
                if (category := next(rest, ...)) is ...:
                    raise InputError("There are more texts than categories. Give one for each text, or None.")
                of_category = self._names(None, category)
                yield Job(text, of_category if attributes is None else names)
            if next(rest, ...) is not ...:
                raise InputError("There are more categories than texts. Give one for each text.")

        return jobs()


def _check_several(argument: object, name: str) -> None:
    if isinstance(argument, str | bytes) or not isinstance(argument, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {argument!r:.60}.")


def _pair(item: tuple[_First, _Second]) -> tuple[_First, _Second]:
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise InputError(f"Expected a pair, not {item!r:.60}.")
    return item
