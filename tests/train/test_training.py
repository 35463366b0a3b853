import json
from dataclasses import replace
from random import Random

import pytest
import torch

from export.demo.sample import sample_products
from runtime.catalogue.product import Product
from runtime.model.configuration import Decoding
from runtime.model.readers.once import VALUE
from runtime.values.labels import ABSENT
from tests.products import labelled
from train import command, trainer
from train.checkpoint import Checkpoint
from train.data.dataset import build_dataset
from train.data.sampler import ProductSampler
from train.models import NETWORKS
from train.models.assets import product_assets
from train.models.base import TorchSessions
from train.models.encoder import load_pretrained
from train.recipe import make_recipe
from train.training import train
from train.tuning import DevRun, tune


@pytest.fixture(scope="module")
def dataset():
    return build_dataset(sample_products(80))


@pytest.fixture(params=["once", "pair"])
def recipe(request, tiny_encoder):
    options = {"epochs": 2, "batch_tokens": 64 if request.param == "once" else 512, "query_tokens": 16}
    return make_recipe(encoder=str(tiny_encoder()), reader=request.param, **options)


def weights_of(dataset, recipe, out, report=lambda report: None):
    train(dataset, recipe, out, report)
    return (out / "weights.safetensors").read_bytes()


def prepare(dataset, recipe):
    pretrained = load_pretrained(recipe.encoder)
    network = NETWORKS[recipe.reader](pretrained.encoder, product_assets(dataset, pretrained, recipe))
    return network, ProductSampler(dataset, network.assets, recipe, network.split)


def test_a_killed_run_resumes_to_the_weights_of_an_unbroken_one(dataset, recipe, tmp_path, monkeypatch):
    monkeypatch.setattr(trainer, "_SAVE_SECONDS", 0)
    monkeypatch.setattr(trainer, "_MAX_SAVING_SHARE", 1e9)
    whole, resumed = [], []
    expected = weights_of(dataset, recipe, tmp_path / "whole", whole.append)

    def kill(report):
        if report.done > 0.9:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(dataset, recipe, tmp_path / "broken", kill)
    assert not (tmp_path / "broken").exists()
    assert weights_of(dataset, recipe, tmp_path / "broken", resumed.append) == expected
    assert resumed[0].resumed
    assert len(resumed) < len(whole)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["broken", "whole"]


def test_how_often_a_run_saves_does_not_change_its_weights(dataset, recipe, tmp_path, monkeypatch):
    saves, save = [], torch.save
    monkeypatch.setattr(torch, "save", lambda state, path: saves.append(save(state, path)))
    monkeypatch.setattr(trainer, "_SAVE_SECONDS", 1e9)
    expected = weights_of(dataset, recipe, tmp_path / "never")
    assert not saves
    monkeypatch.setattr(trainer, "_SAVE_SECONDS", 0)
    monkeypatch.setattr(trainer, "_MAX_SAVING_SHARE", 1e9)
    assert weights_of(dataset, recipe, tmp_path / "often") == expected
    assert len(saves) > 1


def test_another_seed_gives_other_batches_and_the_same_seed_the_same(dataset, recipe):
    def texts(seed):
        _, sampler = prepare(dataset, replace(recipe, seed=seed))
        return [example.item.document.text for batch in sampler.batches(0) for example in batch]

    assert texts(0) == texts(0) != texts(1)


def shown_values(dataset, recipe):
    """How many tokens of known values the network is fed in its queries, and its sum of gazetteer features."""
    network, sampler = prepare(dataset, recipe)
    special, call, tokens, features = network.assets.tokenizer.special, network.call, [], []

    def watch(name, feeds, **tensors):
        if "parts" in feeds:
            tokens.append((feeds["parts"] == VALUE).sum())
        elif name == "pair":
            ids = feeds["ids"]
            after_name = ((ids == special.sep) * feeds["segments"]).cumsum(1) > 0
            tokens.append((after_name & (ids != special.sep) & (ids != special.pad)).sum())
        elif name == "head":
            features.append(feeds["features"].sum())
        return call(name, feeds, **tensors)

    network.call = watch
    for step, batch in enumerate(sampler.batches(0)):
        network(batch, recipe, Random(step), 0)
    return sum(tokens), sum(features)


def test_knowledge_dropout_hides_some_known_values_and_no_knowledge_hides_all(dataset, recipe):
    recipe = replace(recipe, token_mixing=False, listed_rate=0)
    whole, thinned = (shown_values(dataset, replace(recipe, knowledge_dropout=rate)) for rate in (0, 0.7))
    assert whole[0] > thinned[0] > 0
    assert whole[1] > thinned[1] > 0 if recipe.reader == "once" else whole[1] == 0
    assert shown_values(dataset, replace(recipe, knowledge=False)) == (0, 0)


@pytest.mark.parametrize("dt_loss", [True, False])
def test_only_the_dt_loss_trains_the_inside_logit(dataset, recipe, dt_loss):
    recipe = replace(recipe, dt_loss=dt_loss)
    network, sampler = prepare(dataset, recipe)
    logits, rows = network(sampler.batches(0)[0], recipe, Random(0), 0)
    [gradient] = torch.autograd.grad(network.loss(logits, rows, recipe), logits)
    assert gradient.any(0).any(0).tolist() == [True, True, dt_loss]


def test_training_raises_the_dev_score(tiny_run, recipe):
    trained = Checkpoint.load(tiny_run("bert", recipe.reader) / "checkpoint")
    torch.manual_seed(0)
    untrained, _ = prepare(build_dataset(sample_products(200)), recipe)
    networks = (untrained.eval(), trained.network)
    runs = (DevRun(network.assets, TorchSessions(network), trained.held_out.rows) for network in networks)
    before, after = (run.f1(tune(run, Decoding())) for run in runs)
    assert before < 20
    # A tiny encoder learns far less as a `pair` reader, which has no gazetteer features.
    assert after > {"once": 80, "pair": 30}[recipe.reader]


def test_the_final_weights_are_the_mean_of_the_later_ones_or_the_last(dataset, recipe, monkeypatch):
    monkeypatch.setattr(trainer, "_STEPS_PER_SAMPLE", 1)
    recipe, states = replace(recipe, epochs=4), []
    network, sampler = prepare(dataset, recipe)

    def remember(report):
        if report.dev_f1 is None and report.done > 0.4:
            states.append({name: weight.detach().clone() for name, weight in network.named_parameters()})

    trainer.Trainer(network, sampler, recipe, Decoding()).run(remember)
    kept = states if recipe.reader == "once" else states[-1:]
    mean = {name: torch.stack([state[name] for state in kept]).mean(0) for name in states[0]}
    assert len(states) > 2
    torch.testing.assert_close(dict(network.named_parameters()), mean)


def test_token_mixing_puts_a_second_copy_in_the_same_batch(dataset, recipe):
    network, sampler = prepare(dataset, recipe)
    batch = [example for batch in sampler.batches(0)[:4] for example in batch]
    asked = sum(len(example.targets) for example in batch)
    assert len(network(batch, replace(recipe, token_mixing=False), Random(0), 0)[1]) == asked
    mixed = len(network(batch, recipe, Random(0), 0)[1])
    assert mixed == 2 * asked if recipe.reader == "pair" else asked < mixed <= 2 * asked


def test_tuning_gets_absent_cases_from_data_that_has_none(recipe):
    full = [Product(p.text, None, {"Brand": p.labels["Brand"]}) for p in sample_products(80) if "Brand" in p.labels]
    _, sampler = prepare(build_dataset(full), recipe)
    assert any(cell.label == ABSENT for row in sampler.dev_rows for cell in row.cells)


def test_held_out_values_wait_outside_the_knowledge_until_export(recipe, tmp_path):
    dataset = build_dataset([labelled(f"mug model {n}", None, {"Model": (str(n),)}) for n in range(40)])
    train(dataset, replace(recipe, epochs=1), tmp_path / "out", lambda report: None)
    checkpoint = Checkpoint.load(tmp_path / "out")
    known = {stats.spelling for stats in checkpoint.network.assets.knowledge.most_frequent("Model", 99)}
    assert len(known) == 40 - len(dataset.dev) < 40
    assert known | set(checkpoint.held_out.values["Model"]) == set(map(str, range(40)))


def test_check_says_what_is_in_the_data_and_stops(tmp_path, capsys, tiny_encoder):
    rows = [{"text": f"red mug {n}", "attributes": {"Color": "Red", "Size": "XL", "Brand": None}} for n in range(40)]
    (tmp_path / "data.jsonl").write_text("\n".join(map(json.dumps, rows)))
    options = ["--check", "--no-starter", "--out", str(tmp_path / "out"), "--encoder", str(tiny_encoder())]
    assert command.main([str(tmp_path / "data.jsonl"), *options]) == 0
    said = capsys.readouterr().out
    assert "40 products" in said
    table = [line.split() for line in said.splitlines()[-5:-2]]
    assert table == [["Color", "40", "0", "0", "0"], ["Size", "0", "0", "40", "0"], ["Brand", "0", "0", "0", "40"]]
    assert said.splitlines()[-1].startswith("Training will take ")
    assert [path.name for path in tmp_path.iterdir()] == ["data.jsonl"]


def test_the_time_left_is_estimated_once_from_the_first_steps(dataset, recipe, monkeypatch):
    now = [0.0]

    def step(*_):
        now[0] += 30 if now[0] == 0 else 1
        return 0.0

    monkeypatch.setattr(trainer.time, "monotonic", lambda: now[0])
    monkeypatch.setattr(trainer.Trainer, "_step", step)
    monkeypatch.setattr(trainer.Trainer, "_evaluate", lambda _: 0.0)
    recipe = replace(recipe, epochs=6)
    network, sampler = prepare(dataset, recipe)
    batches = sampler.batches(0)
    # With so few products, the epochs would differ in length by a third.
    monkeypatch.setattr(sampler, "batches", lambda _: batches)
    reports = trainer.Trainer(network, sampler, recipe, Decoding()).steps()
    [end] = [now[0] + report.seconds_left for report in reports if report.seconds_left]
    assert end == pytest.approx(now[0], rel=0.1)


@pytest.mark.parametrize(
    ("seconds", "words"), [(9, "under a minute"), (70, "a minute"), (200, "3 minutes"), (9000, "2.5 hours")]
)
def test_a_duration_is_said_roughly(seconds, words):
    assert words in command.duration(seconds)


def test_an_encoder_that_does_not_load_is_named(labelled_file, tmp_path, capsys):
    assert command.main([str(labelled_file), "--out", str(tmp_path / "out"), "--encoder", str(tmp_path)]) == 1
    assert "Cannot load the model" in capsys.readouterr().err
