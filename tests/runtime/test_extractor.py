import dataclasses
import itertools
import re
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings

from export.demo.sample import sample_products
from runtime import AveError, Extractor, InputError
from runtime.evaluation.scoring import judge_span, micro
from runtime.pipeline.streaming import available_cores
from tests.runtime.text.test_cleaning import messy_text

TITLE = "Hollis Women's Leather Ankle Boot, Navy, Size 8"


def values(result):
    return {name: span and span.value for name, span in result.items()}


def test_it_shows_only_the_names_that_the_reference_documents(extractor):
    shown = {name for name in dir(extractor) if not name.startswith("_")}
    extracting = {"extract", "extract_all", "extract_many", "extract_all_many", "extract_each"}
    answering = {"answer", "answer_many", "answer_top", "answer_top_many"}
    filling = {"fill", "fill_many", "fill_table"}
    assert shown == {"load", "with_values", "attributes", "categories", "device", *extracting, *answering, *filling}
    reference = (Path(__file__).parents[2] / "docs" / "reference.md").read_text(encoding="utf-8")
    assert [name for name in shown if not re.search(rf"[`.]{name}\b", reference)] == []


def test_it_is_accurate_on_sample_products_that_it_was_not_trained_on(extractor):
    trained = {product.text for product in sample_products()}
    products = [product for product in sample_products(400, seed=11) if product.text not in trained]
    results = extractor.extract_each((product.text, product.labels) for product in products)
    outcomes = [
        judge_span(name, product.labels[name].values, span)
        for product, result in zip(products, results, strict=True)
        for name, span in result.items()
    ]
    assert len(outcomes) > 800
    assert micro(outcomes).f1 > 98


def test_a_category_gives_its_attributes(extractor):
    expected = {"Brand": "Hollis", "Gender": "Women's", "Material": "Leather", "Color": "Navy", "Size": "8"}
    expected["Occasion"] = None
    assert values(extractor.extract(TITLE, category="SHOES")) == expected
    assert set(extractor.categories["Shoes"]) == set(expected)


def test_with_neither_attributes_nor_category_it_asks_all(extractor):
    result = extractor.extract(TITLE)
    assert list(result) == extractor.attributes
    assert result["Voltage"] is None


def test_names_match_in_any_case_and_come_back_as_given(extractor):
    result = extractor.extract(TITLE, ["color", "COLOR"])
    assert result == dict.fromkeys(["color", "COLOR"], extractor.extract(TITLE, ["Color"])["Color"])


def test_a_span_points_into_its_own_field(extractor):
    body = "<p>Ankle Boot in <b>BURGUNDY</b> Suede</p>"
    span = extractor.extract({"title": "Dunmore &amp; Finch Loafer", "body": body}, ["Color", "Brand"])
    assert (span["Color"].field, span["Color"].start, span["Color"].text) == ("body", body.index("BURG"), "BURGUNDY")
    assert span["Color"].value == "Burgundy"
    assert (span["Brand"].text, span["Brand"].value) == ("Dunmore &amp; Finch", "Dunmore & Finch")
    with pytest.raises(dataclasses.FrozenInstanceError):
        span["Color"].text = "Red"


@settings(max_examples=40)
@given(before=messy_text, after=messy_text)
def test_a_span_is_always_a_slice_of_the_callers_string(extractor, before, after):
    text = f"{before} Hollis Boot, Navy {after}"
    for spans in extractor.extract_all(text).values():
        for span in spans:
            assert span.text == text[span.start : span.end] != ""
            assert 0 <= span.confidence <= 1


def test_it_says_no_value_though_trained_on_values_and_blanks_alone(extractor):
    result = extractor.extract("Hollis Classic Loafer", category="Shoes")
    assert values(result) == {"Brand": "Hollis"} | dict.fromkeys(["Gender", "Material", "Color", "Size", "Occasion"])


def test_the_blanks_it_was_trained_on_are_not_learned_as_absent(extractor):
    colours = {label for product in sample_products() for label in product.label("Color").values}
    blank = [p.text for p in sample_products() if "Color" not in p.labels and any(f", {c}" in p.text for c in colours)]
    assert len(blank) >= 5
    assert all(result["Color"] for result in extractor.extract_many(blank, ["Color"]))


def test_min_confidence_drops_the_less_sure(extractor):
    spans = extractor.extract(TITLE, category="Shoes")
    highest = max(span.confidence for span in spans.values() if span)
    kept = {name: span if span and span.confidence == highest else None for name, span in spans.items()}
    assert extractor.extract(TITLE, category="Shoes", min_confidence=highest) == kept


def test_with_values_teaches_a_new_extractor_and_leaves_the_old(extractor):
    title = "Hollis Women's Loafer blk 8"
    before = extractor.extract(title)
    taught = extractor.with_values({"color": {"Black": ["blk"]}, "Shoe type": ["Loafer"]})
    assert values(taught.extract(title, ["Color", "shoe type"])) == {"Color": "Black", "shoe type": "Loafer"}
    assert "Shoe type" in taught.attributes
    assert extractor.extract(title) == before


def test_extract_all_gives_as_many_values_as_the_text_has(extractor):
    products = [product for product in sample_products(200, seed=3) if "Color" in product.labels]
    results = extractor.extract_all_many((product.text for product in products), ["Color"])
    found = [tuple(span.value for span in result["Color"]) for result in results]
    colours = [product.labels["Color"].values for product in products]
    # Some brands hold a colour's name, and a learned model is now and then taken in.
    for count in (1, 2):
        right = [got == own for got, own in zip(found, colours, strict=True) if len(own) == count]
        assert sum(right) >= 0.9 * len(right) > 0


def test_a_value_that_is_repeated_comes_once(extractor):
    assert len(extractor.extract_all("Navy Loafer by Hollis (NAVY, size 8)", ["Color"])["Color"]) == 1


def test_a_stream_is_lazy(extractor):
    counter = itertools.count()
    results = extractor.extract_many((TITLE for _ in counter), ["Color"])
    assert next(counter) == 0
    assert next(results)["Color"].text == "Navy"
    assert next(counter) < 200 * available_cores()


def test_the_results_before_a_bad_text_still_come(extractor):
    results = extractor.extract_many([TITLE] * 99 + [None], ["Color"])
    assert len(list(itertools.islice(results, 99))) == 99
    with pytest.raises(InputError, match="NoneType"):
        next(results)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda e: e.extract(TITLE, category="Shose"), "Unknown category 'Shose'. The nearest known: 'Shoes'"),
        (lambda e: e.extract(TITLE, "Color"), "attributes must be a list"),
        (lambda e: e.extract(TITLE, [""]), "name or question"),
        (lambda e: e.extract(TITLE, [["Color"]]), "name or question"),
        (lambda e: e.extract(TITLE, min_confidence=80), "from 0 to 1"),
        (lambda e: e.extract_many(TITLE), "texts must be a list"),
        (lambda e: e.extract_many({"title": TITLE}), "use extract"),
        (lambda e: list(e.extract_many([TITLE] * 2, categories=["Shoes"])), "more texts than categories"),
        (lambda e: list(e.extract_many([TITLE], categories=["Shoes"] * 2)), "more categories than texts"),
        (lambda e: list(e.answer_many([TITLE])), "Expected a pair"),
        (lambda e: e.with_values(["Navy"]), "must map attributes"),
    ],
)
def test_misuse_gets_a_clear_error(extractor, call, message):
    with pytest.raises(AveError, match=message):
        call(extractor)


@pytest.mark.parametrize("option", [{"device": "gpu"}, {"threads": 0}])
def test_bad_load_options_are_refused(model, option):
    with pytest.raises(InputError):
        Extractor.load(model, **option)


def test_the_runtime_is_light_and_silent_on_the_network(model):
    program = """
import os, sys
def audit(event, arguments):
    assert not event.startswith("socket."), event
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
sys.addaudithook(audit)
from runtime import Extractor
assert Extractor.load(sys.argv[1]).extract("Navy Loafer")["Color"]
heavy = {"torch", "transformers", "train", "export", "pyarrow", "runtime.catalogue", "runtime.evaluation"}
assert not heavy & sys.modules.keys()
"""
    done = subprocess.run([sys.executable, "-c", program, model], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")


@pytest.mark.parametrize(
    "files", [{"cpu.max": "50000 100000"}, {"cpu/cpu.cfs_quota_us": "100000", "cpu/cpu.cfs_period_us": "100000"}]
)
def test_threads_follow_a_containers_quota(tmp_path, files):
    (tmp_path / "cpu").mkdir()
    unlimited = available_cores(tmp_path)
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    assert available_cores(tmp_path) == 1
    (tmp_path / next(iter(files))).write_text("max 100000" if "cpu.max" in files else "-1")
    assert available_cores(tmp_path) == unlimited
