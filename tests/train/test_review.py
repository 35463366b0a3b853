import csv
import shutil
from pathlib import Path

import pytest
import torch

from export import command as export_command
from export.demo.sample import sample_products
from runtime import Extractor
from runtime.catalogue.product import text_id
from runtime.commands import extract
from runtime.values.labels import Label
from tests.reviews import colors, edit, read_rows, write_csv
from train import command
from train.checkpoint import Checkpoint
from train.continuing import continued_network
from train.data.dataset import build_dataset
from train.recipe import Recipe


@pytest.fixture
def start(tiny_run, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tiny_run("bert", "once") / "checkpoint"


def train(*arguments):
    return command.main(list(map(str, arguments)))


def labels_by_id(checkpoint):
    return {row.id: row.labels for row in Checkpoint.load(Path(checkpoint)).catalogue.rows}


def test_retraining_on_our_own_output_learns_the_decisions_and_not_the_guesses(start, model, capsys):
    titles = [it for it in sample_products(80, seed=7) if "Color" in it.labels][:24]
    rows = [[f"{n:03}", it.text, it.category, it.labels["Color"].values[0] * (n >= 20)] for n, it in enumerate(titles)]
    fill = [write_csv("in.csv", [["sku", "title", "category", "Color"], *rows]), "--attributes", "Color"]
    assert extract.main([str(model), *fill, "--out", "filled.csv", "--review", "review.csv"]) == 0
    ours = [sku for sku, color in colors("filled.csv").items() if color and sku < "020"]
    accepted, rejected, absent, edited, *others = ours
    corrected, guessed = {sku: f"Shade {sku}" for sku in others[:8]}, others[8:]
    decided = {accepted: {"decision": "accept"}, rejected: {"decision": "reject"}, absent: {"correction": "n/a"}}
    edit("review.csv", decided | {sku: {"correction": value} for sku, value in corrected.items()})
    # The shop has imported the file, changed the case of its cells and edited one.
    exported = [
        row | {"Color": "Own" if row["sku"] == edited else row["Color"].upper()} for row in read_rows("filled.csv")
    ]
    write_csv("export.csv", [exported[0].keys(), *(row.values() for row in exported[::-1])])

    assert train("export.csv", "--review", "review.csv", "--continue-from", start, "--out", "next", "--epochs", 1) == 0
    assert f"Left out: {len(guessed) + 1} cells that we filled earlier" in capsys.readouterr().out
    learned = {sku: labels.get("Color") for sku, labels in labels_by_id("next").items()}
    assert guessed
    assert [learned[sku] for sku in (rejected, *guessed)] == [None] * (1 + len(guessed))
    assert (learned[absent], learned[edited]) == (Label.of(author="reviewer"), Label.of("Own"))
    assert (learned[accepted].author, learned["020"].author) == ("reviewer", "shop")

    assert export_command.main(["next", "--out", "model"]) == 0
    assert extract.main(["model", *fill, "--out", "again.csv"]) == 0
    assert colors("again.csv").items() >= (corrected | {absent: ""}).items()

    # Next month's run has no review file, and the shop's cells are still the old ones.
    assert train("export.csv", "--continue-from", "next", "--out", "next", "--epochs", 1) == 0
    assert labels_by_id("next")[others[0]]["Color"].values == (corrected[others[0]],)


def test_a_new_attribute_and_new_products_join_what_the_checkpoint_knew(start, capsys):
    before = Checkpoint.load(start).catalogue.rows
    rows = [[f"{row.text}", row.category, "Odd" if n % 2 else "Even"] for n, row in enumerate(before[:12])]
    rows += [[f"Zyx Clog {n}", "Shoes", "Odd"] for n in range(3)]
    shutil.copytree(start, "checkpoint")
    write_csv("new.csv", [["title", "category", "Parity"], *rows])
    assert train("new.csv", "--continue-from", "checkpoint", "--out", "checkpoint", "--epochs", 1) == 0
    assert f"Kept from the checkpoint: {len(before) - 12} products" in capsys.readouterr().out
    after = Checkpoint.load(Path("checkpoint")).catalogue.rows
    assert len(after) == len(before) + 3
    assert labels_by_id("checkpoint")[text_id(before[0].text)].keys() == {"Parity", *before[0].labels}
    assert not {row.id for row in after if row.is_dev} & {row.id for row in before if not row.is_dev}
    assert export_command.main(["checkpoint", "--out", "model"]) == 0
    assert {"Parity", "Brand"} <= set(Extractor.load("model").attributes)


@pytest.mark.parametrize("reader", ["once", "pair"])
def test_training_starts_from_the_checkpoints_weights_whatever_the_order_of_the_attributes(tiny_run, reader):
    old = Checkpoint.load(tiny_run("bert", reader) / "checkpoint")
    new = continued_network(old, build_dataset(sample_products(60, seed=3)), Recipe(reader=reader))
    before, after = (network.assets.config.attributes for network in (old.network, new))
    assert before != after
    for name, weight in new.state_dict().items():
        rows = [0, *(1 + before.index(it) for it in after)] if name.endswith("learned.weight") else ...
        assert torch.equal(weight, old.network.state_dict()[name][rows])


def test_a_model_of_questions_continues_too(question_run, question_file, start, capsys):
    assert train(question_file, "--continue-from", question_run() / "checkpoint", "--out", "next") == 0
    assert float(capsys.readouterr().out.rpartition("dev F1 ")[2].split()[0]) > 60
    assert train(question_file, "--continue-from", start, "--check") == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("review.csv", "This is a review file"),
        ("DATA --review missing.csv", "There is no review file missing.csv"),
        ("DATA --review DATA", "not a review file"),
        ("DATA --continue-from START --encoder other", "--encoder cannot change"),
        ("DATA --continue-from nowhere", "not a checkpoint"),
    ],
)
def test_what_cannot_be_learned_from_is_refused(start, labelled_file, capsys, arguments, message):
    with Path("review.csv").open("w") as file:
        csv.writer(file).writerows([["id", "attribute", "value", "decision", "text"], ["1", "Color", "Red", "", "Red"]])
    assert train(*({"DATA": labelled_file, "START": start}.get(it, it) for it in arguments.split()), "--check") == 1
    assert message in capsys.readouterr().err
