import pytest

from runtime.evaluation.dictionary import look_up
from runtime.evaluation.evaluating import calibration_error, reliability
from runtime.evaluation.scoring import Score, judge, macro, micro
from runtime.text.document import read_document
from runtime.values.knowledge import Knowledge, Tables, ValueStats

OUTCOMES = [
    judge("Color", ["Red", "Navy"], "Navy"),
    judge("Color", ["Red"], "red"),
    judge("Color", [], "Red"),
    judge("Color", []),
    judge("Size", ["M"], "m", "M"),
    judge("Size", ["M"]),
    judge("Size", ["L"]),
    judge("Voltage", []),
]


def test_micro_counts_every_cell():
    assert micro(OUTCOMES) == Score(50, 40, pytest.approx(400 / 9))


def test_macro_averages_the_attributes_that_have_values():
    precision, recall = (100 / 3 + 100) / 2, (50 + 100 / 3) / 2
    f1 = 2 * precision * recall / (precision + recall)
    assert macro(OUTCOMES) == Score(*map(pytest.approx, (precision, recall, f1)))


def test_nothing_to_score_is_zero():
    assert micro([]) == macro([]) == Score(0, 0, 0)


def test_the_dictionary_takes_the_most_frequent_value_in_the_text():
    counts = {"red": 2, "navy": 5, "black": 9}
    knowledge = Knowledge(Tables({key: {"Color": ValueStats(n, n, key.title())} for key, n in counts.items()}))
    assert look_up(read_document("RED and NAVY blackboard"), knowledge) == {"Color": "Navy"}


def test_calibration_error_weighs_each_bins_gap_by_its_answers():
    answers = [(1.0, True), (0.9, True), (0.95, False), (0.25, False)]
    assert calibration_error(reliability(answers)) == pytest.approx((3 * (0.95 - 2 / 3) + 0.25) / 4)
