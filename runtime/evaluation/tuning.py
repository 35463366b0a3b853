"""Choosing α and τ on held-out rows."""

import math
from collections.abc import Sequence
from statistics import fmean

import msgspec
from msgspec.structs import replace

from runtime.decoding import Candidate, Decoding, decode, to_span
from runtime.evaluation.scoring import Outcome, judge_span, micro
from runtime.evaluation.squad import Mark, judge_answer, mark, score_marks
from runtime.lexicon import Lexicon
from runtime.readers import READERS
from runtime.readers.base import Ask, Graphs
from runtime.span import Span
from runtime.text.document import Text, named_fields

_ALPHAS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
_TAUS = tuple(step / 10 for step in range(-9, 10))
_PLAIN_TAU_SCALE = 10
# What a move by 1 from the default must gain, in F1 times the root of the cells: about one standard error.
_CAUTION = 0.5
# And besides, where all is blank: fill rates are estimates, whose error does not shrink with more rows.
_BLANK_CAUTION = 0.1


class Cell(msgspec.Struct, frozen=True, array_like=True):
    attribute: str
    gold: tuple[str, ...] | None
    """The right values: none for "absent", and None for a blank."""
    fill_rate: float
    """The chance that the catalogue has this attribute filled in when the text holds a value."""


class HeldOutRow(msgspec.Struct, frozen=True):
    """A product or a question that entered neither the weights nor the knowledge."""

    text: str | dict[str, str]
    cells: tuple[Cell, ...]


def held_text(text: Text) -> str | dict[str, str]:
    return text if isinstance(text, str) else {str(name): part for name, part in named_fields(text)}


class Trial:
    """A model's logits on held-out rows, to be decoded in many ways."""

    def __init__(self, lexicon: Lexicon, graphs: Graphs, rows: Sequence[HeldOutRow]) -> None:
        self._lexicon = lexicon
        self._of_questions = lexicon.settings.questions is not None
        self.cells = [(index, cell) for index, row in enumerate(rows) for cell in row.cells]
        asks = [
            Ask(
                lexicon.windows(row.text, self._of_questions),
                [cell.attribute for cell in row.cells],
                self._of_questions,
            )
            for row in rows
        ]
        self.readings = list(READERS[lexicon.settings.reader](lexicon, graphs).read(asks))

    def candidates(self, decoding: Decoding) -> list[Candidate | None]:
        """The best candidate for each of `cells`."""
        found = decode(self.readings, decoding, self._lexicon)
        return [found.get((index, cell.attribute), [None])[0] for index, cell in self.cells]

    def answers(self, decoding: Decoding) -> list[Span | None]:
        return [
            candidate and to_span(candidate, cell.attribute, self._lexicon.knowledge, decoding)
            for candidate, (_, cell) in zip(self.candidates(decoding), self.cells, strict=True)
        ]

    def outcomes(self, decoding: Decoding) -> list[Outcome]:
        """An outcome for each of `cells`. An answer to a blank is never right."""
        answers = zip(self.cells, self.answers(decoding), strict=True)
        if self._of_questions:
            return [
                judge_answer(cell.attribute, cell.gold or (), span.text if span else None)
                for (_, cell), span in answers
            ]
        return [judge_span(cell.attribute, cell.gold or (), span) for (_, cell), span in answers]

    def f1(self, decoding: Decoding) -> float:
        """SQuAD's F1 on questions. On products, micro F1 on the cells that are not blank."""
        if self._of_questions:
            return score_marks(self.marks(decoding))["all"].f1
        outcomes = zip(self.cells, self.outcomes(decoding), strict=True)
        return micro([outcome for (_, cell), outcome in outcomes if cell.gold is not None]).f1

    def marks(self, decoding: Decoding) -> list[Mark]:
        answers = zip(self.cells, self.answers(decoding), strict=True)
        return [mark(cell.gold or (), span.text if span else None) for (_, cell), span in answers]

    def merit(self, decoding: Decoding) -> float:
        """From 0 to 1: exact match on questions, and on products an estimate of the F1 under complete labels.

        If a share c of the values in the texts is labelled, then a share c of the right answers is seen to
        be right. So each answer, to a blank or not, counts as c of an answer.
        """
        outcomes = self.outcomes(decoding)
        if self._of_questions:
            return fmean(outcome.correct for outcome in outcomes)
        rates = (cell.fill_rate for _, cell in self.cells)
        answered = sum(rate for rate, outcome in zip(rates, outcomes, strict=True) if outcome.answered)
        valued = sum(outcome.has_value for outcome in outcomes)
        return 2 * sum(outcome.right for outcome in outcomes) / max(answered + valued, 1)


def tune(trial: Trial, default: Decoding) -> Decoding:
    """Tune α on the cells that have a value, then τ on all. With few cells, both stay near the default.

    An α of 0 stands for a span score that has none, and stays. So does τ if every cell has a value.
    """
    valued = max(sum(bool(cell.gold) for _, cell in trial.cells), 1)
    caution = _CAUTION / math.sqrt(valued)

    def alpha_merit(alpha: float) -> float:
        outcomes = trial.outcomes(replace(default, alpha=alpha, tau=-math.inf))
        return sum(outcome.right for outcome in outcomes) / valued - caution * abs(alpha - default.alpha) / 3

    tuned = replace(default, alpha=max(_ALPHAS, key=alpha_merit)) if default.alpha else default
    if not default.abstains or all(cell.gold for _, cell in trial.cells):
        return tuned
    scale = _PLAIN_TAU_SCALE if default.plain_rule else 1

    unfilled = sum(1 - cell.fill_rate for _, cell in trial.cells if cell.gold) / valued

    def tau_merit(tau: float) -> float:
        return trial.merit(replace(tuned, tau=scale * tau)) - (caution + _BLANK_CAUTION * unfilled) * abs(tau)

    return replace(tuned, tau=scale * max(_TAUS, key=tau_merit))
