"""What a model remembers of its training file."""

import json
import shutil
from pathlib import Path

import pytest

from export import command as export_command
from export.demo.sample import sample_products
from runtime.catalogue.columns import ColumnChoice
from runtime.commands import evaluate, extract
from runtime.model.profile import TrainedColumns
from tests.shop_files import as_csv
from train import command as train_command

HEADER = ["Bezeichnung", "Gruppe", "description", "Usage"]
ROWS = [[it.text, it.category, "", "Formal" if at % 4 else "Casual"] for at, it in enumerate(sample_products(20))]


@pytest.fixture(scope="module")
def remembering(tmp_path_factory, tiny_encoder):
    folder = tmp_path_factory.mktemp("remembering")
    (folder / "in.csv").write_text(as_csv([HEADER, *ROWS]))
    options = ["--text-column", "Bezeichnung", "--category-column", "Gruppe", "--encoder", tiny_encoder()]
    assert train_command.main(list(map(str, [folder / "in.csv", "--out", folder / "checkpoint", *options]))) == 0
    assert export_command.main([str(folder / "checkpoint"), "--out", str(folder / "model")]) == 0
    return str(folder / "model")


@pytest.fixture(autouse=True)
def in_a_new_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("command", [extract, evaluate])
@pytest.mark.parametrize(
    ("header", "options", "reading"),
    [
        (HEADER, [], "Text: Bezeichnung. Category: Gruppe."),
        (HEADER, ["--text-column", "description", "--category-column", ""], "Text: description. Category: none."),
        (["title", "category", "description", "Usage"], [], "Text: title, description. Category: category."),
    ],
)
def test_the_trained_columns_serve_unless_the_file_or_an_option_says_otherwise(
    remembering, command, header, options, reading, capsys
):
    Path("in.csv").write_text(as_csv([["Spring list"], header, ["New Loafer", "Shoes", "Soft", "Formal"]]))
    assert command.main([remembering, "in.csv", *options]) == 0
    assert reading in capsys.readouterr().err


def test_a_column_that_was_found_by_its_name_shuts_out_no_description_and_settles_a_doubt():
    choice = ColumnChoice(trained=TrainedColumns(("title",)))
    for columns, text in [(["title", "body"], ["title", "body"]), (["name", "Title"], ["Title"])]:
        assert choice.for_columns(columns).text_columns(columns) == text


def test_trained_products_are_left_out_of_the_scores(remembering, capsys):
    again = [[text.upper(), *others] for text, *others in ROWS]
    new = [["New Loafer", "Shoes", "", "Formal"], ["New Tote", "Bags", "", "Casual"]]
    Path("in.csv").write_text(as_csv([HEADER, *again, *new]))
    assert evaluate.main([remembering, "in.csv", "--json"]) == 0
    out, err = capsys.readouterr()
    figures = json.loads(out)
    assert "Left out 20 of 22 products" in err
    assert (figures["trained_products_left_out"], figures["model"]["cells"]) == (20, 2)
    assert (figures["fill"]["overall"]["cells"], figures["fill"]["overall"]["commonest_f1"]) == (2, 50)


def test_the_training_file_is_scored_only_on_request(remembering, capsys):
    Path("in.csv").write_text(as_csv([HEADER, *ROWS]))
    assert evaluate.main([remembering, "in.csv"]) == 1
    assert "pass --keep-trained" in capsys.readouterr().err
    assert evaluate.main([remembering, "in.csv", "--keep-trained"]) == 0
    assert capsys.readouterr().out.startswith("Against the shop's 20 filled cells")


def test_a_model_with_no_record_says_that_it_could_leave_out_nothing(remembering, capsys):
    Path("in.csv").write_text(as_csv([HEADER, *ROWS]))
    shutil.copytree(remembering, "older")
    manifest = json.loads(Path("older/manifest.json").read_bytes())
    del manifest["checksums"]["trained-texts.bin"]
    Path("older/manifest.json").write_text(json.dumps(manifest))
    assert evaluate.main(["older", "in.csv", "--json"]) == 0
    out, err = capsys.readouterr()
    assert "could not be left out" in err
    assert json.loads(out)["trained_products_left_out"] is None
