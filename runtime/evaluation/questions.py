"""A model against labelled questions."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple

from runtime.catalogue.question import Question
from runtime.evaluation.squad import Mark, QuestionScore, mark
from runtime.extractor import Extractor
from runtime.tabulating import Rows


def mark_answers(extractor: Extractor, questions: Sequence[Question], min_confidence: float = 0) -> Iterator[Mark]:
    answers = extractor.answer_many(((it.question, it.context) for it in questions), min_confidence=min_confidence)
    return (mark(question.gold, span.text if span else None) for question, span in zip(questions, answers, strict=True))


def question_table(scores: dict[str, QuestionScore]) -> tuple[list[str], Rows]:
    return ["", "questions", "EM", "F1"], [[name, *astuple(score)] for name, score in scores.items()]
