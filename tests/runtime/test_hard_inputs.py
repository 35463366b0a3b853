"""Inputs that break similar tools. What depends on having learned well is asked of the demo model alone."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from enum import Enum
from random import Random

import numpy as np
import pytest
from msgspec.structs import replace

from export.demo.sample import sample_products
from runtime import DeviceError, Extractor
from runtime.model.sessions import import_onnxruntime
from runtime.pipeline.engine import Engine

TITLE = "Hollis Women's Leather Ankle Boot, Navy, Size 8"
# None of these sentences is among those that training uses as filler.
PROSE = [
    "The committee met again on a wet morning to go over the plans.",
    "Returns are accepted within a month of the purchase.",
    "She walked along the river until the path gave out.",
    "Our founders still read each letter that comes in.",
    "Nothing in this notice affects your statutory rights.",
    "It was later than anyone had expected when the train pulled in.",
    "Keep the receipt in case you need to get in touch.",
    "The results will be announced at the end of the year.",
]


def prose(words, seed=0):
    random = Random(seed)
    return " ".join(" ".join(random.choices(PROSE, k=words // 5)).split()[:words])


def windows(engine, text):
    return engine.reader.prepare_attributes(text, []).windows


def assert_inside(text, result):
    for span in filter(None, result.values()):
        assert span.text == text[span.start : span.end] != ""


def test_empty_texts_and_empty_lists(either_extractor):
    results = list(either_extractor.extract_many(["red hat", "", "  ", "\u200b"], ["Color"]))
    assert results == [either_extractor.extract("red hat", ["Color"])] + [{"Color": None}] * 3
    assert list(either_extractor.extract_many([], ["Color"])) == []
    assert list(either_extractor.extract_many(["red hat", ""], [])) == [{}, {}]


@pytest.mark.parametrize("kind", [np.str_, lambda string: Enum("Kind", {"IT": string}, type=str).IT])
@pytest.mark.parametrize("call", ["extract", "extract_all", "fill"])
def test_a_subclass_of_str_counts_as_its_string(extractor, kind, call):
    def results(kind):
        listed = extractor.with_values({kind("Style"): {kind("Bootie"): [kind("Ankle Boot")]}})
        names = [kind("color"), kind("Style"), kind("Brand name")]
        return [getattr(listed, call)(text, names) for text in (kind(TITLE), {"title": kind(TITLE)})]

    assert results(kind) == results(str)
    assert all(result["color"] and result["Style"] for result in results(kind))


@pytest.mark.parametrize("filler", [prose(2000), "word " * 2000], ids=["prose", "one word"])
def test_a_value_after_2000_filler_words(extractor, filler):
    text = f"{filler} Colour: red"
    span = extractor.extract(text, ["Color"])["Color"]
    assert (span.text, span.start, span.end) == ("red", len(text) - 3, len(text))


def test_a_value_in_the_overlap_of_two_windows_comes_once(extractor, engine):
    text = f"{prose(48)}. Ankle Boot, Navy, Size 8. {prose(40, 1)}"
    at = text.index("Navy")
    assert sum(start < at < end for start, end in (w.extent for w in windows(engine, text))) == 2
    assert [(span.text, span.start) for span in extractor.extract_all(text, ["Color"])["Color"]] == [("Navy", at)]


def test_a_short_text_with_a_long_question(either_engine):
    """The question does not push the text out, so a model that must answer gives the text's one word."""
    always = Extractor(
        Engine(either_engine.assets, either_engine.sessions, replace(either_engine.decoding, abstains=False))
    )
    question = "Which colour, be it red, navy or forest green, " * 60
    span = always.answer(question, "red")
    assert (span.text, span.start, span.end) == ("red", 0, 3)
    assert list(always.answer_many([(question, "red")])) == [span]


def test_each_rows_offsets_belong_to_its_own_text(either_extractor):
    texts = [f"{prose(300)} {TITLE}", TITLE]
    forwards = list(either_extractor.extract_many(texts))
    assert list(either_extractor.extract_many(texts[::-1])) == forwards[::-1]
    assert any(forwards[1].values())
    for text, result in zip(texts, forwards, strict=True):
        assert_inside(text, result)


def test_an_answer_does_not_depend_on_what_else_is_asked(either_extractor):
    many = [f"Other {number}" for number in range(300)]
    requests = (["Color", "Size"], ["Size", "Color"], ["Color"], [*many, "Color"])
    answers = {either_extractor.extract(TITLE, attributes)["Color"] for attributes in requests}
    assert len(answers) == 1
    assert answers != {None}


def test_logits_are_the_same_to_the_bit_alone_and_in_any_batch(either_engine):
    reader, random = either_engine.reader, Random(0)
    names = either_engine.assets.schema.attributes
    texts = [product.text for product in sample_products(40, seed=2)]
    inputs = [reader.prepare_attributes(text, random.sample(names, random.randint(1, len(names)))) for text in texts]

    def logits(some):
        return {
            (id(some[index]), name): row[: 1 + len(output.windows[source].ids)].tobytes()
            for output in reader.read(some)
            for (index, name), source, row in zip(output.cells, output.sources, output.logits, strict=True)
        }

    assert logits(inputs) == {cell: row for one in inputs for cell, row in logits([one]).items()}


def test_an_answer_does_not_depend_on_its_batch(either_extractor):
    assert list(either_extractor.extract_many([prose(400), TITLE]))[1] == either_extractor.extract(TITLE)


@pytest.mark.parametrize("attribute", ["Voltage", "Screen resolution"])
def test_a_cotton_shirt_has_no_voltage(extractor, attribute):
    assert extractor.extract("cotton shirt", [attribute]) == {attribute: None}


def test_a_span_of_japanese_text_can_be_shorter_than_the_text(extractor):
    assert extractor.with_values({"Color": ["赤"]}).extract("赤いコットンシャツ", ["Color"])["Color"].text == "赤"


@pytest.mark.parametrize("reader", ["once", "pair"])
@pytest.mark.parametrize("family", ["bert", "distilbert", "roberta"])
def test_each_encoder_family_exports_and_runs(tiny_run, family, reader):
    extractor = Extractor.load(tiny_run(family, reader) / "model")
    texts = [product.text for product in sample_products(20, seed=1)] + [f"<p>Café 🔥 {prose(200)}</p>"]
    results = list(extractor.extract_many(texts))
    assert any(span for result in results for span in result.values())
    for text, result in zip(texts, results, strict=True):
        assert_inside(text, result)


def test_eight_threads_get_the_serial_results(either_model):
    texts = [product.text for product in sample_products(64, seed=2)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(Extractor.load(either_model).extract, texts)) == list(
            map(Extractor.load(either_model).extract, texts)
        )


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
def test_load_fork_extract_exit(either_model):
    program = f"""
import os, sys
from runtime import Extractor
extractor = Extractor.load(sys.argv[1], device="cpu")
before = list(extractor.extract_many([{TITLE!r}] * 100))
if os.fork() == 0:
    sys.exit(list(extractor.extract_many([{TITLE!r}] * 100)) != before)
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    subprocess.run([sys.executable, "-c", program, either_model], check=True, timeout=120)


def test_cuda_with_no_gpu_says_what_is_missing(model):
    if Extractor.load(model).device == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(DeviceError, match=r"NVIDIA GPU.*\[gpu\]"):
        Extractor.load(model, device="cuda")


@pytest.mark.filterwarnings("ignore:Specified provider")
def test_a_cuda_provider_that_is_listed_but_does_not_load(model, monkeypatch):
    if Extractor.load(model).device == "cuda":
        pytest.skip("this machine has a GPU")
    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", lambda: ["CUDAExecutionProvider"])
    assert Extractor.load(model).device == "cpu"
    with pytest.raises(DeviceError, match=r"CUDA needs an NVIDIA GPU and its driver|CUDA did not load"):
        Extractor.load(model, device="cuda")


def test_false_answers_do_not_grow_from_1_window_to_100(extractor, engine):
    def false_answers(words):
        results = extractor.extract_many(prose(words, seed) for seed in range(6))
        return sum(span is not None for result in results for span in result.values())

    assert len(windows(engine, prose(40))) == 1
    assert len(windows(engine, prose(4400))) >= 100
    assert false_answers(4400) <= false_answers(40)
