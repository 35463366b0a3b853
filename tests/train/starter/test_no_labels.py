"""From bare titles to a filled table."""

import csv
import re
from pathlib import Path

import pytest

from export import command as export_command
from export.demo.sample import sample_products
from runtime import Extractor
from runtime.catalogue.columns import ColumnChoice
from runtime.commands import extract
from tests.conftest import one_thread
from train import command as train_command
from train.preparing import prepare


@pytest.fixture
def titles(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Path("titles.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["title", "Colour"], *([it.text, ""] for it in sample_products(60))])
    return "titles.csv"


def test_bare_titles_are_filled_and_every_command_says_that_nothing_checked_them(titles, capsys):
    def says_so(status):
        return status == 0 and "not checked against labels of yours: Brand, Colour, Material" in "".join(
            capsys.readouterr()
        )

    with one_thread():
        options = ["--attributes", "Brand,Colour,Material", "--epochs", "3"]
        assert says_so(train_command.main([titles, "--out", "checkpoint", *options]))
    assert says_so(export_command.main(["checkpoint", "--out", "model"]))
    assert says_so(extract.main(["model", titles, "--out", "filled.csv", "--min-confidence", "0.2"]))
    assert says_so(train_command.main([titles, "--continue-from", "checkpoint", "--check"]))

    with Path("filled.csv").open(encoding="utf-8") as file:
        pairs = zip(csv.DictReader(file), sample_products(60), strict=True)
        cells = [(row["Colour"], it.labels["Color"].values) for row, it in pairs if "Color" in it.labels]
    # Two colours, as in "Mint/Coral", come out as one value.
    right = [set(re.split("/| and ", cell.lower())) <= set(map(str.lower, gold)) for cell, gold in cells]
    assert sum(right) > len(right) / 2
    extractor, title = Extractor.load("model"), "Tervano Men's Leather Loafer, GREY, Size 9"
    assert extractor.extract(title)["Colour"].text == "GREY"
    values = extractor.fill(title)
    assert {name: it.value for name, it in values.items()} == {
        "Brand": "Tervano",
        "Colour": "Gray",
        "Material": "Leather",
    }
    assert all(it.confidence < 0.95 for it in values.values())


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--attributes Brand,Color"),
        (["--attributes", "Brand,Socket"], "No row has a label for 'Socket'"),
        (["--attributes", "Brand", "--no-starter"], "No row has a label for 'Brand'"),
        (["--attributes", "Color,Brand,Colour"], "'Color' and 'Colour' are names of one attribute"),
        (["--attributes", "Material,Fabric"], "'Material' and 'Fabric' are names of one attribute"),
    ],
)
def test_bare_titles_are_refused_where_the_starter_knowledge_cannot_serve(titles, capsys, options, message):
    assert train_command.main([titles, "--check", *options]) == 1
    assert message in capsys.readouterr().err


@pytest.mark.parametrize("options", [[], ["--attributes", "Color"]])
@pytest.mark.parametrize(("rows", "message"), [("", "has no products"), ("1,\n2,<br>\n", "No product has a text")])
def test_a_file_with_nothing_to_read_is_called_that(tmp_path, capsys, rows, message, options):
    (tmp_path / "in.csv").write_text(f"sku,title\n{rows}")
    assert train_command.main([str(tmp_path / "in.csv"), "--check", *options]) == 1
    assert message in capsys.readouterr().err


def test_two_names_of_one_attribute_are_taken_if_both_have_labels_and_one_product_is_counted_as_one(tmp_path):
    (tmp_path / "in.csv").write_text("title,Brand,Manufacturer\nHollis Leather Loafer,Hollis,Acme\n")
    run = prepare(
        tmp_path / "in.csv", ColumnChoice(), "fast", {"starter_titles": 1}, attributes=["Brand", "Manufacturer"]
    )
    assert run.dataset.schema.attributes == ("Brand", "Manufacturer")
    assert not re.search(r"\b1 (products|are)", run.summary)
