import json
from typing import get_args

import numpy as np
import pytest

from export import command as export_command
from runtime import Extractor
from runtime.catalogue.question import Answer, Question
from runtime.commands import evaluate
from runtime.model.configuration import SyntaxForm
from runtime.model.readers.questions import QuestionEncoder
from runtime.model.readers.syntax import ENTER, LEAVE, RELATION
from runtime.pipeline.engine import Engine
from tests.questions import save_parser, squad_json
from train import command
from train.data.questions import build_question_set


@pytest.fixture(scope="module")
def parser(tmp_path_factory):
    return save_parser(tmp_path_factory.mktemp("parser"))


def scores(model, tmp_path, capsys):
    (tmp_path / "test.json").write_text(squad_json(60, seed=8))
    capsys.readouterr()
    assert evaluate.main([str(model), str(tmp_path / "test.json"), "--json"]) == 0
    return {name: score["exact_match"] for name, score in json.loads(capsys.readouterr().out).items()}


@pytest.mark.parametrize("options", [(), ("--no-dt-loss",)])
def test_it_learns_to_answer_and_to_abstain(question_run, options, tmp_path, capsys):
    exact = scores(question_run("bert", *options) / "model", tmp_path, capsys)
    # Guessing finds about one answer in ten.
    assert exact["answerable"] > 60
    assert exact["unanswerable"] > 60


@pytest.mark.parametrize("form", get_args(SyntaxForm))
def test_each_syntax_form_trains_exports_and_runs(question_run, parser, form):
    """Export itself refuses a graph that does not answer as PyTorch does."""
    engine = Engine.load(question_run("bert", "--syntax", form, "--parser", parser, "--epochs", 4) / "model")
    assert engine.assets.config.syntax.parser == str(parser)
    questions = QuestionEncoder(engine.assets)
    [window] = engine.reader.prepare_questions("Hollis Loafer, Navy", []).windows
    feeds = questions.inputs([(window, questions.encode("the color?"))])
    [trees], special = feeds["trees"], np.isin(feeds["ids"][0], [0, 2])
    assert (trees[special, RELATION] == 0).all()
    assert (trees[~special, RELATION] > 0).all()
    assert trees[1 : feeds["text_starts"][0] - 1, LEAVE].max() <= trees[feeds["text_starts"][0] : -1, ENTER].min()

    logits = engine.sessions.run("pair", feeds)
    assert not np.allclose(logits, engine.sessions.run("pair", feeds | {"trees": feeds["trees"][:, ::-1].copy()}))
    pairs = [("color?", "Hollis Loafer, Navy. " * 50), ("\u200b", "\ud800 a"), ("color?", "")]
    extractor = Extractor(engine)
    assert list(extractor.answer_many(pairs)) == [extractor.answer(*pair) for pair in pairs]


def test_a_model_that_never_saw_an_unanswerable_question_always_answers(tiny_encoder, tmp_path):
    (tmp_path / "data.json").write_text(squad_json(60, unanswerable=False))
    arguments = [tmp_path / "data.json", "--out", tmp_path / "c", "--encoder", tiny_encoder("roberta"), "--epochs", 1]
    assert command.main(list(map(str, arguments))) == 0
    assert export_command.main([str(tmp_path / "c"), "--out", str(tmp_path / "m")]) == 0
    engine = Engine.load(tmp_path / "m")
    assert not engine.decoding.abstains
    assert Extractor(engine).answer("voltage?", "cotton shirt")


def test_the_rules_are_swapped_and_tuned_again_at_export(question_run, tmp_path, capsys):
    arguments = [str(question_run() / "checkpoint"), "--out", str(tmp_path / "m")]
    assert export_command.main([*arguments, "--span-score", "likelihood", "--no-answer", "plain"]) == 0
    decoding = Engine.load(tmp_path / "m").decoding
    assert (decoding.likelihood, decoding.plain_rule, decoding.alpha) == (True, True, 0)
    assert scores(tmp_path / "m", tmp_path, capsys)["all"] > 60

    arguments[0] = str(question_run("bert", "--no-dt-loss") / "checkpoint")
    assert export_command.main([*arguments, "--span-score", "dt"]) == 1
    assert "not trained with the DT loss" in capsys.readouterr().err


@pytest.mark.parametrize(("start", "expected"), [(26, 21), (24, 21), (None, 7), (999, 21)])
def test_an_answer_is_found_in_the_cleaned_text_nearest_to_its_stated_start(start, expected):
    asked = Question("Who?", "Annex,  Ann &amp; Bo then Ann", (Answer("Ann", start),))
    lost = Question("Why?", asked.context, (Answer("Cy", 0),))
    questions = build_question_set([asked, lost], [], 0)
    assert questions.train[0].document.text == "Annex, Ann & Bo then Ann"
    assert questions.train[0].labels["Who?"].mentions[0].places == ((expected, expected + 3),)
    assert (len(questions.train), questions.unlocated) == (1, 1)


def test_unlabelled_rows_do_not_enlarge_the_dev_set_and_a_lone_context_stays_in_training():
    labelled = [Question("a?", f"text {number}", ()) for number in range(100)]
    assert len(build_question_set([*labelled, *[Question("b?", "other", None)] * 900], None, 0).dev) == 10
    assert len(build_question_set([Question(f"{number}?", "text", ()) for number in range(50)], None, 0).train) == 50


def test_no_context_is_on_both_sides():
    questions = build_question_set([Question(f"{n}?", f"text {n % 20}", ()) for n in range(100)], None, 0)
    assert len(questions.dev) == 10
    assert not {item.product.text for item in questions.train} & {question.context for question in questions.dev}


@pytest.mark.parametrize(
    ("data", "option", "cause"),
    [("question_file", "--reader=once", "pair reader"), ("labelled_file", "--syntax=encoder", "for questions")],
)
def test_options_of_the_other_kind_of_data_are_refused(request, data, option, cause, capsys):
    assert command.main([str(request.getfixturevalue(data)), "--check", option]) == 1
    assert cause in capsys.readouterr().err
