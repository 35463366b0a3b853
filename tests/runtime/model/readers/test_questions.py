"""A real imported model, through the library and the commands."""

import json
from itertools import combinations
from pathlib import Path

import pytest
from msgspec.structs import replace

from runtime import Extractor, InputError
from runtime.commands import evaluate, extract
from runtime.model.readers.questions import QuestionEncoder
from runtime.pipeline.engine import Engine

STORY = "The mill at Harrow was built in 1821 by Ada Quill, and sold to Tom Reed in 1850. Reed wrote Flour: A Life."
FILLER = "The weather was mild that week, and nothing of note took place. "
TITLE = "Pellam Dark Roast Ground Coffee, Hazelnut, 12 oz Bag"


@pytest.fixture(scope="module")
def engine(hub_model):
    return Engine.load(hub_model, "cpu")


@pytest.fixture(scope="module")
def reader(engine):
    return Extractor(engine)


@pytest.mark.parametrize(
    ("question", "expected"),
    [("Who built the mill?", "Ada Quill"), ("What did Reed write?", "Flour: A Life"), ("Who burned the church?", None)],
)
def test_it_answers_and_abstains(reader, question, expected):
    span = reader.answer(question, STORY)
    assert (span and span.text) == expected


@pytest.mark.parametrize("before", ["Use the <script> element.", "Comments open with <!-- there.", "If a<b it holds."])
def test_prose_that_looks_like_markup_is_read(reader, before):
    assert reader.answer("Who built the mill?", f"{before} {STORY} For c>d it fails.").text == "Ada Quill"


def test_an_answer_that_repeats_does_not_crowd_out_the_others(engine):
    always = Extractor(Engine(engine.assets, engine.sessions, replace(engine.decoding, abstains=False)))
    spans = always.answer_top("Who built the mill?", "Ada Quill built the mill. " * 4 + "Tom Reed helped build it.", 2)
    assert [span.text for span in spans] == ["Ada Quill", "Tom Reed"]


def test_listed_values_are_found_anywhere_in_a_long_text(reader):
    text = f"Designed by Red Quill of Leeds. {FILLER * 40} The color of the shoe is navy."
    assert reader.with_values({"Color": ["Red", "Navy"]}).extract(text)["Color"].value == "Navy"


def test_the_longest_listed_value_wins_and_of_two_as_long_the_later(reader):
    listed = reader.with_values({"Count": ["60", "240", "500"]})
    assert listed.extract("Vitamin B5 500 mg, 240 Capsules, 60 days")["Count"].text == "240"


def test_a_long_context_gives_offsets_into_the_whole(reader):
    text = FILLER * 60 + STORY + " " + FILLER * 20
    span = reader.answer("Who built the mill?", text)
    assert text[span.start : span.end] == "Ada Quill"


@pytest.mark.parametrize("question", [FILLER * 100 + "Who built the mill?", "Who built the mill? " + FILLER * 100])
def test_a_long_question_keeps_what_it_asks(engine, reader, question):
    asked = QuestionEncoder(engine.assets).encode(question)
    assert len(asked.ids) == 128
    assert " built the mill?" in "".join(
        f" {asked.document.text[start:end]}" for start, end, *_ in asked.table
    ).replace(" ?", "?")
    assert all(span.text in STORY for span in reader.answer_top(question, STORY))


def test_a_stream_gives_the_single_answers_whatever_is_in_it(reader):
    pairs = [
        ("Who built the mill?", STORY),
        ("Who?", ""),
        ("\u200b?", "\ud800 <s> red"),
        ("When?", {"a": "x", "b": STORY}),
    ]
    assert list(reader.answer_many(pairs)) == [reader.answer(*pair) for pair in pairs]


def test_the_top_answers_are_distinct_and_ranked(reader):
    text = f"{STORY} Tom Reed owned it, Tom Reed loved it, and later Eve Marsh owned it."
    spans = reader.answer_top("Who owned the mill?", text, 4)
    assert spans[0] == reader.answer("Who owned the mill?", text)
    assert {"Tom Reed", "Eve Marsh"} <= {span.text for span in spans}
    assert all(a.text != b.text and (a.end <= b.start or b.end <= a.start) for a, b in combinations(spans, 2))
    confidences = [span.confidence for span in spans]
    assert confidences == sorted(confidences, reverse=True)
    assert sum(confidences) <= 1.001
    assert list(reader.answer_top_many([("Who owned the mill?", text)], 4)) == [spans]
    with pytest.raises(InputError, match="k must be"):
        reader.answer_top("Who?", text, 0)


def test_an_attribute_becomes_a_question(reader):
    assert reader.extract("The jacket is red, and made of wool.", ["Color"])["Color"].text == "red"


def test_a_list_keeps_answers_to_its_values(reader):
    listed = reader.with_values(
        {"Roast": {"Dark Roast": [], "Dark": []}, "Size": {"12 Ounce": ["12 oz"]}, "Brand": ["Acme"]}
    )
    found = listed.extract(TITLE)
    assert {name: span and span.value for name, span in found.items()} == {
        "Roast": "Dark Roast",
        "Size": "12 Ounce",
        "Brand": None,
    }
    both = reader.with_values({"Color": ["Red", "Blue"]}).extract_all("Mug, Red Blue", ["Color"])["Color"]
    assert [span.text for span in both] == ["Red", "Blue"]


def test_rows_of_questions_are_answered_in_any_format(hub_model, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(
        f'id,question,context\n1,Who built the mill?,"{STORY}"\n2,,x\n3,Who burned the church?,"{STORY}"\n'
    )
    assert extract.main([str(hub_model), "in.csv", "--out", "out.csv"]) == extract.BAD_ROWS
    assert [line.rpartition(",")[2] for line in Path("out.csv").read_text().splitlines()] == [
        "answer",
        "Ada Quill",
        "",
        "",
    ]
    extract.main([str(hub_model), "in.csv", "--out", "out.jsonl", "--top-k", "3"])
    first, bad, last = map(json.loads, Path("out.jsonl").read_text().splitlines())
    assert first["predictions"]["answer"]["text"] == "Ada Quill"
    assert "predictions" not in bad
    assert last["predictions"] == {"answer": None, "alternatives": []}

    Path("products.csv").write_text(f'title\n"{TITLE}"\n')
    assert extract.main([str(hub_model), "products.csv"]) == 1
    assert "--attributes or --values" in capsys.readouterr().err


def test_two_models_are_scored_and_compared(hub_model, question_run, tmp_path, capsys):
    other = question_run() / "model"
    rows = [("Who built the mill?", ["Ada Quill"]), ("When was it sold?", ["in 1850"]), ("Who burned the church?", [])]
    lines = [json.dumps({"question": question, "context": STORY, "answers": answers}) for question, answers in rows]
    (tmp_path / "gold.jsonl").write_text("\n".join(lines))
    capsys.readouterr()
    assert evaluate.main([str(hub_model), str(tmp_path / "gold.jsonl"), "--json", "--against", str(other)]) == 0
    figures = json.loads(capsys.readouterr().out)
    assert figures["answerable"] == {"questions": 2, "exact_match": 50, "f1": pytest.approx(100 * (1 + 2 / 3) / 2)}
    assert figures["unanswerable"]["exact_match"] == 100
    assert figures["against"]["only_first_right"] >= 1
    assert figures["against"]["only_second_right"] == 0
