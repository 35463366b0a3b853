"""One chunk of work on the calling thread: texts to windows, to logits, to spans."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any, NamedTuple, TypeAlias

from runtime.decoding import Decoding, alternatives, decode, distinct, to_span
from runtime.errors import InputError
from runtime.lexicon import Lexicon
from runtime.listed_values import ListedValues
from runtime.readers import READERS
from runtime.readers.base import Ask
from runtime.sessions import Sessions
from runtime.sessions.base import OutOfMemory
from runtime.span import Span
from runtime.text.document import Text, text_size

MOST_ANSWERS = 100
_REPEATS = 32
Found: TypeAlias = dict[str, list[Span]]


class Job(NamedTuple):
    text: Text
    names: Mapping[str, str]
    """Each attribute or question as the caller spelled it, and as the model does."""
    are_questions: bool = False


class Wish(NamedTuple):
    """Which spans of each name to give."""

    most: int = 1
    ranked: bool = False
    """Whether they are rivals for one answer, best first, or all values, in the order of the text."""
    min_confidence: float = 0


_BEST = Wish()


class Engine:
    def __init__(self, lexicon: Lexicon, sessions: Sessions, decoding: Decoding) -> None:
        self.lexicon = lexicon
        self.sessions = sessions
        self.decoding = decoding
        self.reader = READERS[lexicon.settings.reader](lexicon, sessions)

    def __reduce__(self) -> tuple[Any, ...]:
        return Engine, (self.lexicon, self.sessions, self.decoding)

    def weight(self, job: Job) -> int:
        """The job's cost, in the unit of `Sessions.chunk_weight`. It raises for a text that cannot be read."""
        return 16 + self.reader.cost(text_size(job.text), len(job.names))

    def work(self, jobs: Sequence[Job], wish: Wish = _BEST) -> list[Found]:
        asks = [
            Ask(
                self.lexicon.windows(text, are_questions) if names else [],
                list(dict.fromkeys(names.values())),
                are_questions,
            )
            for text, names, are_questions in jobs
        ]
        while True:
            batch_tokens = self.sessions.batch_tokens
            try:
                spans = self._spans(asks, wish)
                break
            except OutOfMemory as error:
                self.sessions.shrink_batches(batch_tokens, error)
        if least := wish.min_confidence:
            spans = {cell: [span for span in own if span.confidence >= least] for cell, own in spans.items()}
        return [
            {name: spans.get((index, known)) or [] for name, known in job.names.items()}
            for index, job in enumerate(jobs)
        ]

    def _spans(self, asks: Sequence[Ask], wish: Wish) -> dict[tuple[int, str], list[Span]]:
        settings, knowledge, decoding = self.lexicon.settings, self.lexicon.knowledge, self.decoding
        readings = self.reader.read(asks)
        listed = ListedValues(asks, knowledge) if settings.questions else None
        # Many of the next best spans only repeat an answer.
        most = wish.most + _REPEATS if wish.ranked else wish.most
        found = decode(listed.watch(readings) if listed else readings, decoding, self.lexicon, most)
        spans = {}
        for cell, candidates in found.items():
            name = cell[1]
            if wish.ranked:
                spans[cell] = alternatives(candidates, name, knowledge, decoding)[: wish.most]
            elif wish.most == 1 or name in settings.single_valued:
                spans[cell] = [to_span(candidates[0], name, knowledge, decoding)]
            else:
                spans[cell] = [to_span(candidate, name, knowledge, decoding) for candidate in distinct(candidates)]
        if listed:
            spans.update(listed.spans(several=wish.most > 1))
        return spans


def firsts(found: Found) -> dict[str, Span | None]:
    return {name: spans[0] if spans else None for name, spans in found.items()}


def checked_wish(most: int, min_confidence: float) -> Wish:
    if not isinstance(min_confidence, int | float | Real) or not 0 <= float(min_confidence) <= 1:
        raise InputError(f"min_confidence must be a number from 0 to 1, not {min_confidence!r}.")
    return Wish(most, False, min_confidence)


def ranked_wish(k: int, min_confidence: float) -> Wish:
    if not isinstance(k, Integral) or not 1 <= k <= MOST_ANSWERS:
        raise InputError(f"k must be a whole number from 1 to {MOST_ANSWERS}, not {k!r}.")
    return checked_wish(int(k), min_confidence)._replace(ranked=True)
