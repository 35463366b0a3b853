"""A whole training run: from a dataset to a checkpoint on disk."""

import dataclasses
import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from msgspec.structs import replace

from runtime.errors import DataError
from runtime.model.configuration import PLAIN, Decoding, Syntax
from runtime.model.folder import check_destination
from runtime.model.readers.syntax import load_pipeline
from train.checkpoint import Catalogue, Checkpoint, HeldOut, LabelledRow
from train.continuing import continued_network
from train.data.counting import new_values
from train.data.dataset import Dataset
from train.data.dev_rows import plain_text
from train.data.questions import QuestionSet
from train.data.sampler import ProductSampler, QuestionSampler, Sampler
from train.models import NETWORKS
from train.models.assets import product_assets, question_assets
from train.models.encoder import load_for_questions, load_pretrained, load_words
from train.models.pair import QuestionNetwork
from train.models.pruning import prune
from train.models.vocabulary import trim_vocabulary
from train.recipe import Recipe
from train.starter.sampler import StarterSampler
from train.trainer import Report, Trainer

# An untuned head gives logits of 0, so that this prior alone finds the known values.
_SHARE_PRIOR_UNTUNED = 8.0


def train(
    dataset: Dataset | QuestionSet,
    recipe: Recipe,
    out: Path,
    report: Callable[[Report], None],
    start: Checkpoint | None = None,
) -> float | None:
    """Write a checkpoint and return its dev F1, if its encoder was tuned. The same call continues a killed run."""
    dataset.check_size()
    check_destination(out, "checkpoint")
    torch.manual_seed(recipe.seed)
    if isinstance(dataset, QuestionSet):
        checkpoint, sampler = _for_questions(dataset, recipe, start)
    elif dataset.tunes_encoder:
        checkpoint, sampler = _for_products(dataset, recipe, start)
    else:
        _untuned(dataset, recipe, start).save(out)
        return None
    weights = [float(weight.sum()) for weight in start.network.state_dict().values()] if start else []
    data = [*((it.product, it.labels) for it in dataset.train), *checkpoint.network.assets.profile.unchecked]
    state_file = _state_file([*data, *sampler.dev_rows, *weights], recipe, out)
    trainer = Trainer(checkpoint.network, sampler, recipe, checkpoint.decoding, state_file)
    f1 = trainer.run(report)
    if trainer.leads:
        checkpoint.save(out)
        shutil.rmtree(state_file.parent, ignore_errors=True)
    return f1


def estimate_seconds(dataset: Dataset | QuestionSet, recipe: Recipe, start: Checkpoint | None = None) -> float:
    """How long tuning the encoder will take on this machine, by its first steps. Nothing is written."""
    if isinstance(dataset, QuestionSet):
        checkpoint, sampler = _for_questions(dataset, recipe, start)
    elif dataset.tunes_encoder:
        checkpoint, sampler = _for_products(dataset, recipe, start)
    else:
        return 0
    reports = Trainer(checkpoint.network, sampler, recipe, checkpoint.decoding).steps()
    return next((report.seconds_left for report in reports if report.seconds_left), 0)


def product_decoding(dataset: Dataset, recipe: Recipe) -> Decoding:
    """The decoding that tuning starts from."""
    labelled = [item for item in dataset.train if item.labels]
    asked = sum(len(dataset.schema.attributes_of(item.product.category)) for item in labelled)
    filled_share = sum(len(item.labels) for item in labelled) / max(asked, 1)
    return replace(Decoding() if recipe.dt_loss else PLAIN, share_prior=recipe.share_prior * filled_share**2)


def _for_products(dataset: Dataset, recipe: Recipe, start: Checkpoint | None = None) -> tuple[Checkpoint, Sampler]:
    if start:
        network = continued_network(start, dataset, recipe)
    else:
        pretrained = load_pretrained(recipe.encoder)
        examples = dataset.train + (dataset.starter.train if dataset.starter else [])
        if recipe.trims_vocabulary:
            pretrained = trim_vocabulary(pretrained, [item.document for item in dataset.own])
        assets = product_assets(dataset, pretrained, recipe)
        prune(pretrained, [item.document for item in examples], recipe)
        network = NETWORKS[recipe.reader](pretrained.encoder, assets)
    sampler = (StarterSampler if dataset.starter else ProductSampler)(dataset, network.assets, recipe, network.split)
    values = {} if dataset.dev_was_given else new_values([item.product for item in dataset.dev], dataset.knowledge)
    rows = [
        LabelledRow(plain_text(item.product.text), item.product.category, item.product.labels, is_dev, item.product.id)
        for is_dev, items in ((False, dataset.train), (True, dataset.dev))
        for item in items
    ]
    catalogue = Catalogue(rows, dataset.listed, dataset.dev_was_given, dataset.tunes_encoder)
    return Checkpoint(network, product_decoding(dataset, recipe), HeldOut(sampler.dev_rows, values), catalogue), sampler


def _untuned(dataset: Dataset, recipe: Recipe, start: Checkpoint | None = None) -> Checkpoint:
    if start and recipe.reader != "once":
        raise DataError("Too few of these cells are in their texts to go on training the pair reader.")
    recipe = dataclasses.replace(recipe, reader="once", query_tokens=Recipe.query_tokens, knowledge=True)
    checkpoint, _ = _for_products(dataset, recipe, start)
    for weight in checkpoint.network.get_submodule("graphs.head.logits").parameters():
        torch.nn.init.zeros_(weight)
    return dataclasses.replace(checkpoint, decoding=Decoding(share_prior=_SHARE_PRIOR_UNTUNED))


def _for_questions(dataset: QuestionSet, recipe: Recipe, start: Checkpoint | None = None) -> tuple[Checkpoint, Sampler]:
    network = start.network if start else _question_network(recipe)
    abstains = dataset.answerable < len(dataset.train)
    sampler = QuestionSampler(dataset, network.assets, recipe, network.split)
    decoding = replace(Decoding() if recipe.dt_loss else PLAIN, abstains=abstains)
    return Checkpoint(network, decoding, HeldOut(sampler.dev_rows, {})), sampler


def _question_network(recipe: Recipe) -> QuestionNetwork:
    syntax = None
    if recipe.syntax:
        # A parser in a folder must be found from any working directory.
        parser = str(Path(recipe.parser).resolve()) if Path(recipe.parser).is_dir() else recipe.parser
        syntax = Syntax(recipe.syntax, parser, tuple(load_pipeline(parser).get_pipe("parser").labels))
    words, config = load_words(recipe.encoder)
    encoder, head = load_for_questions(recipe.encoder, words, config)
    network = QuestionNetwork(encoder, question_assets(words, config, recipe.query_tokens, syntax))
    if head:
        network.adopt(head)
    return network


def _state_file(examples: Iterable[object], recipe: Recipe, out: Path) -> Path:
    """Named after the data, the recipe and the number of processes, so that no other run continues from it."""
    digest = hashlib.sha256(repr((recipe, os.environ.get("WORLD_SIZE", "1"))).encode())
    for example in examples:
        digest.update(repr(example).encode())
    out = out.resolve()
    return out.with_name(f".{out.name}.unfinished") / f"{digest.hexdigest()[:16]}.pt"
