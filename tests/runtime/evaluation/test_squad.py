import json

import pytest

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from runtime.catalogue.layouts import find_layout
from runtime.evaluation.squad import Mark, mark, score_marks


@pytest.mark.parametrize(
    ("gold", "answer", "expected"),
    [
        (["the Denver Broncos"], "Denver  broncos.", Mark(True, True, 1)),
        (["Denver Broncos", "Broncos"], "Broncos team", Mark(True, False, pytest.approx(2 / 3))),
        (["Denver"], None, Mark(True, False, 0)),
        ([], None, Mark(False, True, 1)),
        ([], "Denver", Mark(False, False, 0)),
    ],
)
def test_an_answer_is_marked_by_its_words(gold, answer, expected):
    assert mark(gold, answer) == expected


def test_the_stored_bert_predictions_get_their_published_score(public_data):
    predictions = json.loads((public_data / "squad" / "bert-dev-v2.0-predictions.json").read_bytes())
    with open_table(public_data / "squad" / "dev-v2.0.json", ColumnChoice().hints) as table:
        layout = find_layout(table, ColumnChoice())
        scores = score_marks([mark(layout.question(row).gold, predictions[row.cells["id"]]) for row in table.rows()])
    assert (round(scores["all"].exact_match, 3), round(scores["all"].f1, 3)) == (78.750, 81.784)
    assert (scores["answerable"].questions, scores["unanswerable"].questions) == (5928, 5945)
