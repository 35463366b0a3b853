"""Questions made ready for training: split, with each answer located."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from random import Random

from runtime.catalogue.product import AlignedProduct, Product
from runtime.catalogue.question import Answer, Question
from runtime.errors import DataError
from runtime.tabulating import counted
from runtime.text.cleaning import clean
from runtime.text.document import Document, named_fields, read_document
from runtime.values.labels import ABSENT, Label, Mention
from train.data.dataset import MIN_LABELS

_DEV_SHARE = 0.1
_MAX_DEV_QUESTIONS = 3000


@dataclass(frozen=True)
class QuestionSet:
    train: list[AlignedProduct]
    """Each has one label, under its question."""
    dev: list[Question]
    unlocated: int
    """The training questions that were left out, because their answer is not in their context."""
    shared: int
    """Those that were left out because the dev file has their context."""

    @property
    def answerable(self) -> int:
        return sum(item.value_count for item in self.train)

    def summary(self) -> str:
        unanswerable = len(self.train) - self.answerable
        reasons = {
            "whose answer is not in their context as whole words": self.unlocated,
            "whose context is in the dev file": self.shared,
        }
        return "\n".join(
            [
                f"{counted(len(self.train), 'question')} to train on, {unanswerable:,} of them unanswerable, "
                f"and {len(self.dev):,} held out as the dev set.",
                *(f"Left out: {count:,} {reason}." for reason, count in reasons.items() if count),
            ]
        )

    def check_size(self) -> None:
        if self.answerable < MIN_LABELS:
            raise DataError(
                f"Too few usable questions: {self.answerable} to train on have an answer in their context. Training "
                f"needs {MIN_LABELS}."
            )
        if not any(question.answers for question in self.dev):
            raise DataError("The dev set has no answerable question. Add more contexts, or use --dev.")


def build_question_set(questions: Sequence[Question], dev: Sequence[Question] | None, seed: int) -> QuestionSet:
    """Without `dev`, hold out about a tenth of the questions. A context is never on both sides."""
    by_context = defaultdict(list)
    for question in questions:
        if question.answers is not None:
            by_context[_identity(question)].append(question)
    held = [question for question in dev or () if question.answers is not None]
    if dev is None:
        size = min(_DEV_SHARE * sum(map(len, by_context.values())), _MAX_DEV_QUESTIONS)
        for group in Random(seed).sample(list(by_context.values()), len(by_context))[1:]:
            if len(held) < size:
                held += group
    taken = sum(len(by_context.pop(_identity(question), ())) for question in held)
    located = []
    for group in by_context.values():
        document = read_document(group[0].context, prose=True)
        located += [_locate(question, document) for question in group]
    return QuestionSet([item for item in located if item], held, located.count(None), 0 if dev is None else taken)


def _identity(question: Question) -> tuple[tuple[str | None, str], ...]:
    return tuple(named_fields(question.context))


def _locate(question: Question, document: Document) -> AlignedProduct | None:
    """Of several answers, the one that was given most often is learned."""
    label = ABSENT
    if question.answers:
        places = Counter(place for answer in question.answers if (place := _place(answer, document)))
        if not places:
            return None
        start, end = places.most_common(1)[0][0]
        label = Label.mentioned(Mention(document.text[start:end], document.key(start, end), ((start, end),)))
    return AlignedProduct(Product(question.context), document, {question.question: label})


def _place(answer: Answer, document: Document) -> tuple[int, int] | None:
    """In the cleaned text: of the places where the answer stands as whole words, the nearest to its stated start."""
    text, places = clean(answer.text, prose=True).text, []
    for field in document.fields if text else ():
        for match in re.finditer(f"(?={re.escape(text)})", field.cleaned.text):
            start = field.offset + match.start()
            if document.is_edge(start) and document.is_edge(start + len(text)):
                places.append((abs(field.cleaned.starts[match.start()] - (answer.start or 0)), start))
    return (min(places)[1], min(places)[1] + len(text)) if places else None
