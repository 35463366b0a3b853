"""A whole training run: from a dataset to a checkpoint on disk."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

import torch

from runtime.folder import check_destination
from train.checkpoint import Checkpoint, HeldOut
from train.counting import new_values
from train.course import Course, make_lexicon
from train.dataset import Dataset, check_size
from train.encoder import load_pretrained
from train.fitting import Fitting, Report, default_decoding
from train.readers import NETWORKS
from train.recipe import Recipe


def train(dataset: Dataset, recipe: Recipe, out: Path, report: Callable[[Report], None]) -> float:
    """Write a checkpoint and return its dev F1. The same call continues a run that was killed."""
    check_size(dataset)
    check_destination(out, "checkpoint")
    torch.manual_seed(recipe.seed)
    pretrained = load_pretrained(recipe.encoder)
    network = NETWORKS[recipe.reader](pretrained.encoder, make_lexicon(dataset, pretrained, recipe))
    course = Course(dataset, network, recipe)
    state_file = _state_file(dataset, recipe, out)
    f1 = Fitting(network, course, recipe, state_file).run(report)
    # A dev file that the user gave stays out of the model for good, so that it can be scored later.
    values = {} if dataset.dev_was_given else new_values([item.product for item in dataset.dev], dataset.knowledge)
    Checkpoint(network, default_decoding(recipe), HeldOut(course.held_out, values)).save(out)
    shutil.rmtree(state_file.parent, ignore_errors=True)
    return f1


def _state_file(dataset: Dataset, recipe: Recipe, out: Path) -> Path:
    """Named after the data and the recipe, so that no other run continues from it."""
    digest = hashlib.sha256(repr((recipe, len(dataset.dev))).encode())
    for item in (*dataset.train, *dataset.dev):
        digest.update(repr(item.product).encode())
    out = out.resolve()
    return out.with_name(f".{out.name}.unfinished") / f"{digest.hexdigest()[:16]}.pt"
