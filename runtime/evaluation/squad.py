"""Exact match and F1 as SQuAD defines them (Rajpurkar et al. 2016, 2018)."""

import re
import string
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from runtime.evaluation.scoring import Outcome

_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(?:a|an|the)\b")


@dataclass(frozen=True, slots=True)
class Mark:
    """One answer to one question."""

    answerable: bool
    exact: bool
    f1: float


@dataclass(frozen=True)
class QuestionScore:
    questions: int
    exact_match: float
    f1: float


def mark(gold: Sequence[str], answer: str | None) -> Mark:
    """Against the best-fitting gold answer. With none, only "no answer" is right."""
    given = _words(answer or "")
    choices = [words for words in map(_words, gold) if words] or [[]]
    return Mark(bool(gold), given in choices, max(_overlap(given, choice) for choice in choices))


def judge_answer(question: str, gold: Sequence[str], answer: str | None) -> Outcome:
    answered = answer is not None
    return Outcome(question, bool(gold), answered, bool(gold) and answered and mark(gold, answer).exact)


def score_marks(marks: Sequence[Mark]) -> dict[str, QuestionScore]:
    """Percentages for all questions and, if there are both kinds, for each."""
    groups = {"all": marks}
    if len({each.answerable for each in marks}) == 2:
        groups["answerable"] = [each for each in marks if each.answerable]
        groups["unanswerable"] = [each for each in marks if not each.answerable]
    return {
        name: QuestionScore(len(group), 100 * fmean(m.exact for m in group), 100 * fmean(m.f1 for m in group))
        for name, group in groups.items()
    }


def _words(text: str) -> list[str]:
    return _ARTICLES.sub(" ", text.lower().translate(_NO_PUNCTUATION)).split()


def _overlap(given: list[str], gold: list[str]) -> float:
    if not given or not gold:
        return float(given == gold)
    return 2 * (Counter(given) & Counter(gold)).total() / (len(given) + len(gold))
