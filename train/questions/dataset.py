"""Questions made ready for training: split, with each answer located."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from random import Random

from runtime.catalogue.labels import Labelled, Located
from runtime.catalogue.product import Product
from runtime.catalogue.question import Answer, Question
from runtime.errors import DataError
from runtime.text.document import Document, named_fields, read_document
from train.dataset import MIN_LABELS

_DEV_SHARE = 0.1
_MOST_DEV_QUESTIONS = 3000


@dataclass(frozen=True)
class QuestionSet:
    train: list[Labelled]
    """Each has one cell, under its question."""
    dev: list[Question]
    unlocated: int
    """The training questions that were left out, because their answer is not in their context."""

    @property
    def answerable(self) -> int:
        return sum(any(item.cells.values()) for item in self.train)

    def summary(self) -> str:
        return (
            f"{len(self.train):,} questions to train on, {len(self.train) - self.answerable:,} of them unanswerable, "
            f"and {len(self.dev):,} held out as the dev set. {self.unlocated:,} are left out, as their answer is not "
            "in their context."
        )

    def check_size(self) -> None:
        if self.answerable < MIN_LABELS or not any(question.answers for question in self.dev):
            raise DataError(
                f"Too few usable questions: {self.answerable} to train on have an answer in their context. Training "
                f"needs {MIN_LABELS}, and a dev set with an answer in another context."
            )


def build_question_set(questions: Sequence[Question], dev: Sequence[Question] | None, seed: int) -> QuestionSet:
    """Without `dev`, hold out about a tenth of the questions. A context is never on both sides."""
    by_context = defaultdict(list)
    for question in questions:
        if question.answers is not None:
            by_context[_identity(question)].append(question)
    held = [question for question in dev or () if question.answers is not None]
    if dev is None:
        size = min(_DEV_SHARE * len(questions), _MOST_DEV_QUESTIONS)
        for context in Random(seed).sample(list(by_context), len(by_context)):
            if len(held) < size:
                held += by_context[context]
    for question in held:
        by_context.pop(_identity(question), None)
    document_of = cache(lambda fields: read_document(fields[0][1] if fields and fields[0][0] is None else dict(fields)))
    located = [_locate(question, document_of(fields)) for fields, group in by_context.items() for question in group]
    return QuestionSet([item for item in located if item], held, located.count(None))


def _identity(question: Question) -> tuple[tuple[str | None, str], ...]:
    return tuple(named_fields(question.context))


def _locate(question: Question, document: Document) -> Labelled | None:
    """Of several answers, the one that was given most often is learned."""
    cell: tuple[Located, ...] = ()
    if question.answers:
        places = Counter(place for answer in question.answers if (place := _place(answer, document)))
        if not places:
            return None
        start, end = places.most_common(1)[0][0]
        cell = (Located(document.text[start:end], document.key(start, end), ((start, end),)),)
    return Labelled(Product(question.context), document, {question.question: cell})


def _place(answer: Answer, document: Document) -> tuple[int, int] | None:
    """In the cleaned text. Where the stated start is missing or off, the occurrence that is nearest to it."""
    text, stated = answer.text.strip(), max(answer.start or 0, 0)
    for field in document.fields:
        around = (field.original.find(text, stated), field.original.rfind(text, 0, stated + len(text)))
        if found := [at for at in around if at >= 0]:
            at = min(found, key=lambda at: abs(at - stated))
            start, end = bisect_left(field.cleaned.starts, at), bisect_left(field.cleaned.starts, at + len(text))
            piece = field.cleaned.text[start:end]
            start += field.offset + len(piece) - len(piece.lstrip())
            return (start, start + len(piece.strip())) if piece.strip() else None
    return None
