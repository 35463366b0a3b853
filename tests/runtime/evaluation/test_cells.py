from dataclasses import astuple, replace

import pytest
from msgspec import structs

from runtime import Value
from runtime.catalogue.product import Product
from runtime.evaluation.cell_summary import cell_table, find_thresholds, summarise_cells
from runtime.evaluation.cells import Cell, fill_cells, matches
from runtime.pipeline.engine import Engine
from runtime.values.labels import Label


def cell(attribute, gold, answer=None, confidence=0.9, source="copied"):
    value = answer and Value(answer, (answer,), confidence, source, None)
    return Cell(Product("text"), attribute, gold, value, matches(answer, gold))


@pytest.mark.parametrize(
    ("answer", "label", "same"),
    [
        ("ocean-blue", "Ocean  Blue", True),
        ("(XL)", "xl", True),
        ("T-shirt", "Tshirt", False),
        ("29.5", "295", False),
        ("+", "-", False),
        ("कम", "काम", False),
    ],
)
def test_a_match_ignores_case_and_punctuation_and_nothing_else(answer, label, same):
    assert matches(answer, ["other", label]) == same


def test_the_scores_count_wrong_missed_and_written_cells_with_the_worst_attribute_first():
    cells = [
        cell("Color", ("Red",), "red"),
        cell("Size", ()),
        cell("Usage", ("Sports",), "Sports", 0.8, "inferred"),
        cell("Usage", ("Sports",), "Casual", 0.5, "inferred"),
        cell("Usage", ("Casual",)),
        cell("Usage", (), "Casual", 0.95, "inferred"),
    ]
    summary = summarise_cells(cells, {"Usage": "Sports", "Color": "Blue"}, 0.8)
    assert list(summary.attributes) == ["Usage", "Color", "Size"]
    third = 100 / 3
    assert astuple(summary.attributes["Usage"]) == pytest.approx((3, 3, 2, 1, *[third] * 3, 2, 50, third, 400 / 7))
    assert (summary.overall.f1, summary.overall.written_recall) == (50, 50)
    assert astuple(summary.sources["inferred"]) == pytest.approx((3, third, 2, 50))
    assert summary.calibration_error == pytest.approx((0.85 + 0.2 + 0.5) / 4)
    assert cell_table(summary)[1][2] == ["Size", 0, 0, 0, "–", "–", 0, "–", "–"]


def test_a_sure_guess_counts_as_written_only_where_a_table_gets_it(engine):
    model = engine.assets.fill_model
    model = replace(model, summary=structs.replace(model.summary, unpredictable={"Occasion": 0.4}))
    wary = Engine(replace(engine.assets, fill_model=model), engine.sessions, engine.decoding)
    product = Product("Halvorsen Suede Loafer, Navy", "Shoes", {"Occasion": Label.of("Formal")})
    (usual,), (cells,) = (list(fill_cells(it, [product])) for it in (engine, wary))
    assert summarise_cells(usual, {}, 0.8).overall.written == 1
    assert [summarise_cells(cells, {}, minimum).overall.written for minimum in (0.79, 0.8)] == [1, 0]
    summary = summarise_cells(cells * 20, {}, 0.8)
    assert (summary.overall.f1, summary.thresholds[0].min_confidence) == (100, 0.79)


def test_each_wanted_precision_gets_the_lowest_minimum_that_reaches_it():
    answers = [(0.999, True)] * 19 + [(0.957, True)] * 10 + [(0.951, False)] + [(0.57, True), (0.57, False)] * 5
    assert [astuple(it) for it in find_thresholds(answers)] == [
        (80, 0.57, 100),
        (90, 0.95, 75),
        (95, 0.95, 75),
        (98, None, None),
        (99, None, None),
    ]
