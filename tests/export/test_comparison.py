import pytest

from export.comparison import compare
from runtime.span import Span
from runtime.values.labels import UNKNOWN, Label
from train.data.dev_rows import DevCell
from train.metrics import METRICS


def answers(label, texts):
    return [(DevCell("Color", label), Span(text, 0, len(text), None, text, 0.9)) for text in texts]


@pytest.mark.parametrize("reader", ["once", "questions"])
@pytest.mark.parametrize(
    ("cells", "lost", "won", "passes"),
    [
        (20, 1, 0, True),
        (100, 1, 0, True),
        (400, 7, 4, True),
        (2000, 9, 0, True),
        (2, 2, 0, False),
        (20, 3, 0, False),
        (400, 4, 0, False),
        (2000, 25, 10, False),
        (100, 5, 5, False),
    ],
)
def test_a_graph_is_refused_for_a_loss_or_a_change_that_chance_does_not_explain(reader, cells, lost, won, passes):
    theirs = ["Red"] * (cells - won) + ["Blue"] * won
    ours = ["Blue"] * lost + ["Red"] * (cells - lost)
    assert compare(METRICS[reader], *(answers(Label.of("Red"), it) for it in (theirs, ours)))[0] == passes


def test_answers_to_blanks_count_in_the_agreement():
    assert not compare(METRICS["once"], *(answers(UNKNOWN, [text] * 5) for text in ("Red", "Blue")))[0]
