"""What tuning maximises, and what a run reports."""

from collections.abc import Sequence
from statistics import fmean

from runtime.evaluation.scoring import Outcome, judge_span, micro
from runtime.evaluation.squad import judge_answer, mark, score_marks
from runtime.model.configuration import ReaderName
from runtime.pipeline.jobs import ANSWER, EXTRACT
from runtime.span import Span
from train.data.dev_rows import DevCell

Answers = Sequence[tuple[DevCell, Span | None]]


class Metric:
    """Exact match of attribute values."""

    task = EXTRACT
    caution = 1.0
    """What a move by 1 from a default must gain, times the root of the cells. A standard error is about 0.5.
    It is two of those here, since the cells of one product are not independent.
    """

    def judge(self, cell: DevCell, span: Span | None) -> Outcome:
        """An answer to a blank is never right."""
        return judge_span(cell.attribute, cell.label.values, span)

    def f1(self, answers: Answers) -> float:
        return micro([self.judge(cell, span) for cell, span in answers if cell.label.is_known]).f1

    def objective(self, answers: Answers) -> float:
        """From 0 to 1: an estimate of the F1 under complete labels.

        If a share c of the values in the texts is labelled, then a share c of the right answers is seen to
        be right. So each answer, to a blank or not, counts as c of an answer.
        """
        weight = sum(cell.fill_rate * bool(span) + cell.label.has_value for cell, span in answers)
        return 2 * sum(self.judge(*answer).right for answer in answers) / max(weight, 1)


class SquadMetric(Metric):
    task = ANSWER
    caution = 0.5

    def judge(self, cell: DevCell, span: Span | None) -> Outcome:
        return judge_answer(cell.attribute, cell.label.values, span.text if span else None)

    def f1(self, answers: Answers) -> float:
        return score_marks([mark(cell.label.values, span.text if span else None) for cell, span in answers])["all"].f1

    def objective(self, answers: Answers) -> float:
        return fmean(self.judge(*answer).correct for answer in answers)


METRICS: dict[ReaderName, Metric] = {"once": Metric(), "pair": Metric(), "questions": SquadMetric()}
