"""A whole training run: from a dataset to a checkpoint on disk."""

import hashlib
import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

import torch
from msgspec.structs import replace

from runtime.folder import check_destination
from runtime.lexicon import Syntax
from runtime.syntax import load_pipeline
from train.checkpoint import Checkpoint, HeldOut
from train.counting import new_values
from train.course import Course, make_lexicon
from train.dataset import Dataset
from train.encoder import load_for_questions, load_pretrained, load_words
from train.fitting import Fitting, Report, default_decoding
from train.questions.course import QuestionCourse
from train.questions.dataset import QuestionSet
from train.questions.lexicon import question_lexicon
from train.readers import NETWORKS, Network
from train.readers.pair import PairNetwork
from train.recipe import Recipe


def train(dataset: Dataset | QuestionSet, recipe: Recipe, out: Path, report: Callable[[Report], None]) -> float:
    """Write a checkpoint and return its dev F1. The same call continues a run that was killed."""
    dataset.check_size()
    check_destination(out, "checkpoint")
    torch.manual_seed(recipe.seed)
    decoding, values = default_decoding(recipe), {}
    network: Network
    course: Course | QuestionCourse
    if isinstance(dataset, QuestionSet):
        network = _question_network(recipe)
        course = QuestionCourse(dataset, network, recipe)
        decoding = replace(decoding, abstains=dataset.answerable < len(dataset.train))
        state_file = _state_file([*(item.cells for item in dataset.train), *dataset.dev], recipe, out)
    else:
        pretrained = load_pretrained(recipe.encoder)
        network = NETWORKS[recipe.reader](pretrained.encoder, make_lexicon(dataset, pretrained, recipe))
        course = Course(dataset, network, recipe)
        # A dev file that the user gave stays out of the model for good, so that it can be scored later.
        if not dataset.dev_was_given:
            values = new_values([item.product for item in dataset.dev], dataset.knowledge)
        products = [item.product for item in (*dataset.train, *dataset.dev)]
        state_file = _state_file([len(dataset.dev), *products], recipe, out)
    fitting = Fitting(network, course, recipe, state_file, decoding)
    f1 = fitting.run(report)
    if fitting.leads:
        Checkpoint(network, decoding, HeldOut(course.held_out, values)).save(out)
        shutil.rmtree(state_file.parent, ignore_errors=True)
    return f1


def _question_network(recipe: Recipe) -> PairNetwork:
    syntax = None
    if recipe.syntax:
        # A parser in a folder must be found from any working directory.
        parser = str(Path(recipe.parser).resolve()) if Path(recipe.parser).is_dir() else recipe.parser
        syntax = Syntax(recipe.syntax, parser, tuple(load_pipeline(parser).get_pipe("parser").labels))
    words, config = load_words(recipe.encoder)
    encoder, head = load_for_questions(recipe.encoder, words, config)
    network = PairNetwork(encoder, question_lexicon(words, config, recipe.query_tokens, syntax))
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
