"""The public face of the runtime."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from itertools import repeat
from numbers import Integral, Real
from os import PathLike
from typing import Self, TypeAlias, TypeVar

from runtime.decoding import MOST_VALUES, Decoding, decode, distinct, to_span
from runtime.errors import InputError
from runtime.folder import Folder
from runtime.lexicon import Lexicon
from runtime.readers import READERS
from runtime.readers.base import Ask
from runtime.sessions import Device, Sessions
from runtime.span import Span
from runtime.streaming import available_cores, map_chunks
from runtime.text.document import Text, named_fields

Attributes: TypeAlias = Iterable[str] | None
# The work that one thread takes at a time, in characters of text.
_CHUNK = {"cpu": 3_000, "cuda": 100_000}
_ATTRIBUTE_WEIGHT = 4
_First = TypeVar("_First")
_Second = TypeVar("_Second")


@dataclass(frozen=True, slots=True)
class _Job:
    text: Text
    names: Mapping[str, str]
    """Each attribute as the caller spelled it, and as the model does."""

    def weight(self) -> int:
        return 16 + sum(len(part) for _, part in named_fields(self.text)) + _ATTRIBUTE_WEIGHT * len(self.names)


class Extractor:
    """Finds attribute values in texts. One instance may serve many threads."""

    def __init__(self, lexicon: Lexicon, sessions: Sessions, decoding: Decoding, threads: int) -> None:
        self._lexicon = lexicon
        self._sessions = sessions
        self._decoding = decoding
        self._threads = threads
        self._reader = READERS[lexicon.settings.reader](lexicon, sessions)

    @classmethod
    def load(cls, path: str | PathLike[str], device: str = "auto", threads: int | None = None) -> Self:
        """Open a model folder. `threads` limits the streaming methods; by default they use every core."""
        if threads is not None and (not isinstance(threads, Integral) or threads < 1):
            raise InputError(f"threads must be a whole number from 1 up, or None, not {threads!r}.")
        folder = Folder.open(path, "model folder")
        names = READERS[folder.manifest.settings.reader].graph_names
        sessions = Sessions.open(names, folder.verified_path, device)
        return cls(folder.lexicon(), sessions, folder.manifest.decoding, threads or available_cores())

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
        return self._sessions.device

    @property
    def lexicon(self) -> Lexicon:
        """The model's names and knowledge, for this package's own tools. Not a stable interface."""
        return self._lexicon

    def with_values(self, values: Mapping[str, Iterable[str]]) -> Self:
        """A new Extractor that also knows these values. It shares this one's graphs.

        An attribute has a list of values, or a mapping from each value to its aliases.
        """
        return type(self)(self._lexicon.with_values(values), self._sessions, self._decoding, self._threads)

    def extract(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, Span | None]:
        """The value of each of `attributes`, else of the category's attributes, else of all known ones."""
        job = _Job(text, self._names(attributes, category))
        return _firsts(self._work([job], 1, _checked(min_confidence))[0])

    def extract_all(
        self,
        text: Text,
        attributes: Attributes = None,
        *,
        category: str | None = None,
        min_confidence: float = 0,
    ) -> dict[str, list[Span]]:
        """Like `extract`, with every distinct value of each attribute, in the order of the text."""
        job = _Job(text, self._names(attributes, category))
        return self._work([job], MOST_VALUES, _checked(min_confidence))[0]

    def extract_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each text, lazily and in order. `categories` has one entry for each text."""
        return map(_firsts, self._stream(self._jobs(texts, attributes, categories), 1, min_confidence))

    def extract_all_many(
        self,
        texts: Iterable[Text],
        attributes: Attributes = None,
        *,
        categories: Iterable[str | None] | None = None,
        min_confidence: float = 0,
    ) -> Iterator[dict[str, list[Span]]]:
        """`extract_all` for each text, lazily and in order."""
        return self._stream(self._jobs(texts, attributes, categories), MOST_VALUES, min_confidence)

    def extract_each(
        self, requests: Iterable[tuple[Text, Attributes]], *, min_confidence: float = 0
    ) -> Iterator[dict[str, Span | None]]:
        """`extract` for each (text, attributes), lazily and in order."""
        jobs = (_Job(text, self._names(attributes, None)) for text, attributes in map(_pair, requests))
        return map(_firsts, self._stream(jobs, 1, min_confidence))

    def answer(self, question: str, text: Text, *, min_confidence: float = 0) -> Span | None:
        """The span of `text` that answers `question`, which the model reads as an attribute's name."""
        return self.extract(text, [question], min_confidence=min_confidence)[question]

    def answer_many(self, pairs: Iterable[tuple[str, Text]], *, min_confidence: float = 0) -> Iterator[Span | None]:
        """`answer` for each (question, text), lazily and in order."""
        results = self.extract_each(
            ((text, [question]) for question, text in map(_pair, pairs)), min_confidence=min_confidence
        )
        return (span for found in results for span in found.values())

    def _names(self, attributes: Attributes, category: str | None) -> dict[str, str]:
        known = self._lexicon.schema.attributes_of(category)
        if attributes is None:
            return dict(zip(known, known, strict=True))
        _check_several(attributes, "attributes")
        return {name: self._lexicon.schema.canonical(name) for name in attributes}

    def _jobs(
        self, texts: Iterable[Text], attributes: Attributes, categories: Iterable[str | None] | None
    ) -> Iterator[_Job]:
        _check_several(texts, "texts")
        if isinstance(texts, Mapping):
            raise InputError("texts must be a list of texts. For one text with named fields, use extract.")
        names = self._names(attributes, None)
        if categories is None:
            return map(_Job, texts, repeat(names))
        _check_several(categories, "categories")

        def jobs() -> Iterator[_Job]:
            rest = iter(categories)
            for text in texts:
                if (category := next(rest, ...)) is ...:
                    raise InputError("There are more texts than categories. Give one for each text, or None.")
                of_category = self._names(None, category)
                yield _Job(text, of_category if attributes is None else names)
            if next(rest, ...) is not ...:
                raise InputError("There are more categories than texts. Give one for each text.")

        return jobs()

    def _stream(self, jobs: Iterable[_Job], most: int, min_confidence: float) -> Iterator[dict[str, list[Span]]]:
        work = partial(self._work, most=most, min_confidence=_checked(min_confidence))
        return map_chunks(work, jobs, _Job.weight, _CHUNK[self.device], self._threads)

    def _work(self, jobs: list[_Job], most: int, min_confidence: float) -> list[dict[str, list[Span]]]:
        lexicon, decoding = self._lexicon, self._decoding
        asks = [
            Ask(lexicon.windows(job.text) if job.names else [], list(dict.fromkeys(job.names.values()))) for job in jobs
        ]
        found = decode(self._reader.read(asks), decoding, lexicon.settings.longest_span, most)

        def spans(index: int, attribute: str) -> list[Span]:
            if not (candidates := found.get((index, attribute))):
                return []
            chosen = (
                candidates[:1] if most == 1 or attribute in lexicon.settings.single_valued else distinct(candidates)
            )
            made = [to_span(candidate, attribute, lexicon.knowledge, decoding) for candidate in chosen]
            return [span for span in made if span.confidence >= min_confidence]

        return [{name: spans(index, known) for name, known in job.names.items()} for index, job in enumerate(jobs)]


def _firsts(found: dict[str, list[Span]]) -> dict[str, Span | None]:
    return {name: spans[0] if spans else None for name, spans in found.items()}


def _check_several(argument: object, name: str) -> None:
    if isinstance(argument, str | bytes) or not isinstance(argument, Iterable):
        raise InputError(f"{name} must be a list or another iterable, not {argument!r:.60}.")


def _pair(item: tuple[_First, _Second]) -> tuple[_First, _Second]:
    if not isinstance(item, tuple | list) or len(item) != 2:
        raise InputError(f"Expected a pair, not {item!r:.60}.")
    return item


def _checked(min_confidence: float) -> float:
    if not isinstance(min_confidence, Real) or not 0 <= float(min_confidence) <= 1:
        raise InputError(f"min_confidence must be a number from 0 to 1, not {min_confidence!r}.")
    return min_confidence
