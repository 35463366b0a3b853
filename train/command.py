"""ave-train"""

import argparse
import io
import os
import sys
from collections.abc import Sequence
from contextlib import nullcontext, redirect_stdout
from pathlib import Path
from typing import TYPE_CHECKING, get_args

from tqdm import tqdm

from runtime.commands import shell
from runtime.commands.shell import say
from runtime.errors import ModelError
from runtime.model.configuration import SyntaxForm
from train.data.dataset import Dataset
from train.data.questions import QuestionSet
from train.preparing import Run, prepare
from train.recipe import PRESETS, Recipe

if TYPE_CHECKING:
    from train.checkpoint import Checkpoint


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-train", description="Learn from labelled products, or from questions.")
    add = parser.add_argument
    add("data", nargs="+", metavar="DATA", help="files or folders of products or questions, or - for standard input")
    add("--out", type=Path, metavar="CHECKPOINT", help="the folder to write; run again to resume after a kill")
    add("--check", action="store_true", help="say what is in the data and how long training will take, and stop")
    add("--dev", metavar="FILE", help="products to tune and calibrate on (default: a tenth of DATA)")
    add("--attributes", type=shell.names, metavar="A,B", help="learn only these; common ones need no labels")
    add("--no-starter", dest="starter", action="store_false", help="learn from the data alone, however few its labels")
    add("--values", metavar="FILE", help="the attributes' known values, and their aliases")
    add("--review", action="append", default=[], type=Path, metavar="FILE", help="learn its decisions; may be repeated")
    add("--continue-from", type=Path, metavar="CHECKPOINT", help="start from its weights, and keep its products")
    shell.add_column_options(parser)
    add("--preset", choices=PRESETS, default="fast", help="default: fast")
    add("--encoder", metavar="NAME", help="a BERT-like Hugging Face model or QA checkpoint, by name or folder")
    add("--reader", choices=["once", "pair"], help=f"default: {Recipe.reader}")
    add("--seed", type=int, default=0, metavar="N")
    add("--epochs", type=shell.positive, metavar="N", help="default: by the size of the data")
    add("--learning-rate", type=shell.probability, metavar="R", help="the encoder's (default: the preset's)")
    add("--query-tokens", type=shell.positive, metavar="N", help="where the knowledge query is cut")
    add("--syntax", choices=get_args(SyntaxForm), help="for questions: add the dependency-guided layer")
    add("--parser", metavar="NAME", help=f"the spaCy pipeline of --syntax (default: {Recipe.parser})")
    off = parser.add_argument_group("switching off the papers' ideas").add_argument
    off("--no-knowledge", dest="knowledge", action="store_false", help="ask by the attribute's name alone")
    off("--no-knowledge-dropout", dest="knowledge_dropout", action="store_const", const=0.0)
    off("--no-token-mixing", dest="token_mixing", action="store_false")
    off("--no-dt-loss", dest="dt_loss", action="store_false", help="start and end losses only")

    def work(arguments: argparse.Namespace) -> None:
        if arguments.out is None and not arguments.check:
            parser.error("give --out CHECKPOINT, or --check")
        with nullcontext() if _leads() else redirect_stdout(io.StringIO()):
            _train(arguments)

    return shell.run(parser, work, argv)


def _train(arguments: argparse.Namespace) -> None:
    if arguments.continue_from:
        quieten_transformers()
    run = prepare(
        arguments.data,
        shell.column_choice(arguments),
        arguments.preset,
        {name: value for name, value in vars(arguments).items() if name in Recipe.__dataclass_fields__},
        dev=arguments.dev,
        attributes=arguments.attributes,
        values=arguments.values,
        reviews=arguments.review,
        continue_from=arguments.continue_from,
    )
    print(run.summary, flush=True)
    run.dataset.check_size()
    if arguments.check:
        _say_duration(run)
    else:
        train_with_progress(run.dataset, run.recipe, arguments.out, run.start)
        print(f"Next: ave-export {arguments.out} --out model")


def _say_duration(run: Run) -> None:
    quieten_transformers()
    from train.training import estimate_seconds

    try:
        print(f"\n{duration(estimate_seconds(run.dataset, run.recipe, run.start))}")
    except ModelError as error:
        # The data has been checked, which needs no encoder.
        say(f"The training could not be timed. {error}")


def duration(seconds: float) -> str:
    minutes = round(seconds / 60)
    if seconds < 45:
        return "Training will take under a minute on this machine."
    about = "a minute" if minutes == 1 else f"{minutes} minutes" if minutes < 90 else f"{minutes / 60:.1f} hours"
    return f"Training will take about {about} on this machine."


def quieten_transformers() -> None:
    # It reports the unused pre-training head of every encoder as a problem.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")


def _leads() -> bool:
    """Of the processes that `torchrun` or `accelerate launch` starts, the first speaks."""
    return os.environ.get("RANK", "0") == "0"


def train_with_progress(
    dataset: Dataset | QuestionSet, recipe: Recipe, out: Path, start: "Checkpoint | None" = None
) -> None:
    quieten_transformers()
    from train.trainer import Report
    from train.training import train

    pruned = f", pruned to {recipe.layers} layers" if recipe.layers else ""
    print(f"\nEncoder: {recipe.encoder}{pruned}. Reader: {recipe.reader}.", flush=True)
    with tqdm(
        total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}", disable=None if _leads() else True
    ) as bar:

        def show(report: Report) -> None:
            if not _leads():
                return
            if report.resumed:
                say(f"Resuming in epoch {report.epoch}.")
                bar.initial = bar.n = report.done
            if report.seconds_left:
                say(duration(report.seconds_left))
            bar.set_description(f"epoch {report.epoch}/{report.epochs}", refresh=False)
            bar.set_postfix(loss=f"{report.loss:.3f}", refresh=False)
            bar.update(report.done - bar.n)
            if report.dev_f1 is not None:
                say(f"Epoch {report.epoch} of {report.epochs}: dev F1 {report.dev_f1:.2f}")

        f1 = train(dataset, recipe, out, show, start)
    print(f"Wrote {out}." if f1 is None else f"Wrote {out}: dev F1 {f1:.2f} on spans.")
