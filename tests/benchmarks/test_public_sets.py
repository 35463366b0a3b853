import pytest

from benchmarks.public_sets import judge_all, read_gpt4, read_set, read_training, with_nulls
from runtime.evaluation.scoring import micro


@pytest.mark.parametrize(("name", "f1"), [("oa-mine", 83.43), ("ae-110k", 87.61)])
def test_the_scorer_gives_the_published_gpt4_figures(public_data, name, f1):
    outcomes = judge_all(read_set(public_data, name, "test"), read_gpt4(public_data, name))
    assert round(micro(outcomes).f1, 2) == f1


def test_the_scorer_gives_the_full_schema_figure(public_data):
    products = with_nulls(read_set(public_data, "oa-mine", "test"), read_training(public_data, "oa-mine"))
    assert round(micro(judge_all(products, read_gpt4(public_data, "oa-mine"))).f1, 2) == 80.97
