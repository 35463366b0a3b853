"""ave-train"""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

from tqdm import tqdm

from runtime.catalogue.product import schema_of
from runtime.catalogue.reading import read_catalogue
from runtime.commands import shell
from runtime.commands.shell import say
from runtime.lexicon import ReaderName
from train.dataset import Dataset, build_dataset, check_size
from train.recipe import PRESETS, Recipe, make_recipe
from train.summary import summarise


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="ave-train", description="Learn attributes from labelled products.")
    add = parser.add_argument
    add("data", metavar="DATA", help="labelled products, or - for standard input")
    add("--out", type=Path, metavar="CHECKPOINT", help="the folder to write; run again to resume after a kill")
    add("--check", action="store_true", help="say what is in the data, and stop")
    add("--dev", metavar="FILE", help="products to choose the epoch and tune on (default: a tenth of DATA)")
    add("--attributes", type=shell.names, metavar="A,B", help="learn only these")
    shell.add_column_options(parser)
    add("--preset", choices=PRESETS, default="fast", help="default: fast")
    add("--encoder", metavar="NAME", help="a BERT-like Hugging Face model, by name or folder")
    add("--reader", choices=get_args(ReaderName), help=f"default: {Recipe.reader}")
    add("--seed", type=int, default=0, metavar="N")
    add("--epochs", type=shell.positive, metavar="N", help="default: by the size of the data")
    add("--learning-rate", type=shell.probability, metavar="R", help="the encoder's (default: the preset's)")
    add("--query-tokens", type=shell.positive, metavar="N", help="where the knowledge query is cut")
    off = parser.add_argument_group("switching off the papers' ideas").add_argument
    off("--no-knowledge", dest="knowledge", action="store_false", help="ask by the attribute's name alone")
    off("--no-knowledge-dropout", dest="knowledge_dropout", action="store_const", const=0.0)
    off("--no-token-mixing", dest="token_mixing", action="store_false")
    off("--no-dt-loss", dest="dt_loss", action="store_false", help="start and end losses only")

    def work(arguments: argparse.Namespace) -> None:
        if arguments.out is None and not arguments.check:
            parser.error("give --out CHECKPOINT, or --check")
        _train(arguments)

    return shell.run(parser, work, argv)


def _train(arguments: argparse.Namespace) -> None:
    catalogue = read_catalogue(arguments.data, shell.column_choice(arguments), arguments.attributes)
    dev = None
    if arguments.dev:
        choice = shell.column_choice(arguments, schema_of(catalogue.products).attributes)
        dev = read_catalogue(arguments.dev, choice).products
    dataset = build_dataset(catalogue.products, dev, arguments.seed)
    print(*catalogue.notes, summarise(dataset), sep="\n", flush=True)
    check_size(dataset)
    if not arguments.check:
        choices = {name: value for name, value in vars(arguments).items() if name in Recipe.__dataclass_fields__}
        train_with_progress(dataset, make_recipe(arguments.preset, **choices), arguments.out)
        print(f"Next: ave-export {arguments.out} --out model")


def train_with_progress(dataset: Dataset, recipe: Recipe, out: Path) -> None:
    # transformers reports the unused pre-training head of every encoder as a problem.
    os.environ.setdefault("TRANSFORMERS_VERBOSITY", "error")
    os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "0" if sys.stderr.isatty() else "1")
    from train.fitting import Report
    from train.training import train

    print(f"\nTraining the {recipe.reader} reader on {recipe.encoder}.", flush=True)
    with tqdm(total=1.0, bar_format="{l_bar}{bar}| {elapsed}<{remaining}{postfix}", disable=None) as bar:

        def show(report: Report) -> None:
            if report.resumed:
                say(f"Resuming in epoch {report.epoch}.")
                bar.initial = bar.n = report.done
            bar.set_description(f"epoch {report.epoch}/{report.epochs}", refresh=False)
            bar.set_postfix(loss=f"{report.loss:.3f}", refresh=False)
            bar.update(report.done - bar.n)
            if report.dev_f1 is not None:
                say(f"Epoch {report.epoch} of {report.epochs}: dev F1 {report.dev_f1:.2f}")

        f1 = train(dataset, recipe, out, show)
    print(f"Wrote {out}, with the best epoch's weights: dev F1 {f1:.2f}.")
