"""The tables of Shinzato et al. (2022) on the AliExpress triples. A run that was killed continues."""

import argparse
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

import msgspec
import torch
from accelerate import Accelerator

from benchmarks.baselines.aveqa import Aveqa
from benchmarks.baselines.suopentag import SUOpenTag
from benchmarks.public_sets import split_triples
from benchmarks.running import run_folder
from runtime.catalogue.product import AlignedProduct, Product, align_product
from runtime.evaluation.attribute_kinds import KINDS
from runtime.evaluation.evaluating import GROUPS, Case, to_cases
from runtime.evaluation.summary import Change, Summary, effect_of_values, summarise
from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.tabulating import format_table
from runtime.values.labels import UNKNOWN
from train.command import quieten_transformers
from train.data.counting import new_values
from train.data.dataset import Dataset, build_dataset
from train.data.dev_rows import DevCell, DevRow
from train.data.sampler import ProductSampler
from train.models import NETWORKS, Network
from train.models.assets import product_assets
from train.models.base import TorchSessions
from train.models.encoder import load_pretrained
from train.recipe import Recipe, make_recipe
from train.trainer import Trainer
from train.training import product_decoding
from train.tuning import DevRun, tune

DICTIONARY = "Dictionary"
# The paper learns from the triples as they are.
_PAIR = {"reader": "pair", "blanks": 0, "erase_rate": 0.0, "filler_rate": 0.0, "recase_rate": 0.0, "dt_loss": False}
_NAME_ALONE = _PAIR | {"knowledge": False, "token_mixing": False, "query_tokens": 32, "batch_tokens": 1024}
SYSTEMS: dict[str, dict[str, Any]] = {
    "SUOpenTag": _NAME_ALONE,
    "AVEQA": _NAME_ALONE,
    "BERT-QA": _NAME_ALONE,
    "+vals": _PAIR | {"knowledge_dropout": 0.0, "token_mixing": False},
    "+vals +drop": _PAIR | {"token_mixing": False},
    "+vals +mixing": _PAIR | {"knowledge_dropout": 0.0},
    "+vals +drop +mixing": _PAIR,
    "+vals +drop +mixing +DT": _PAIR | {"dt_loss": True},
    "once": {},
}
BASELINES = {"SUOpenTag": SUOpenTag, "AVEQA": Aveqa}
PAPER = {"encoder": "google-bert/bert-base-uncased", "epochs": 20, "learning_rate": 1e-5}
_PAPER_SEEDS, _PAPER_BATCH_TOKENS = 5, 4096
_SMALL_QUERY_TOKENS = 64


class Result(msgspec.Struct):
    summary: Summary
    added_values: dict[str, Change] = {}


def recipe_of(name: str, seed: int, given: argparse.Namespace) -> Recipe:
    has_long_query = SYSTEMS[name].get("reader") == "pair" and "query_tokens" not in SYSTEMS[name]
    if given.paper:
        setting = PAPER | ({"batch_tokens": _PAPER_BATCH_TOKENS} if has_long_query else {})
    else:
        setting = {"epochs": given.epochs} | ({"query_tokens": _SMALL_QUERY_TOKENS} if has_long_query else {})
    return make_recipe(seed=seed, **{"encoder": Recipe.encoder} | SYSTEMS[name] | setting)


def run_system(name: str, recipe: Recipe, dataset: Dataset, test: Sequence[Product], state: Path) -> dict[str, Result]:
    """The system's result, and the dictionary's on the same cells."""
    torch.manual_seed(recipe.seed)
    pretrained = load_pretrained(recipe.encoder)
    assets = product_assets(dataset, pretrained, recipe)
    if name in BASELINES:
        network, decoding = BASELINES[name](pretrained.encoder, assets, recipe.encoder), Decoding(alpha=0.0)
    else:
        network, decoding = NETWORKS[recipe.reader](pretrained.encoder, assets), product_decoding(dataset, recipe)
    sampler = ProductSampler(dataset, assets, recipe, network.split)
    Trainer(network, sampler, recipe, decoding, state).run(lambda report: None)

    accelerator = Accelerator()
    with accelerator.autocast():
        network.to(accelerator.device)
        decoding = tune(DevRun(assets, TorchSessions(network), sampler.dev_rows), decoding)
        items = [align_product(product, assets.knowledge) for product in test]
        cases = _cases(network, assets, decoding, items)
        result = Result(summarise(cases, assets))
        if recipe.knowledge:
            told = assets.with_values(new_values((item.product for item in dataset.dev), assets.knowledge))
            result.added_values = effect_of_values(cases, _cases(network, told, decoding, items), assets, told)
    looked_up = [replace(case, outcome=case.dictionary, span=None) for case in cases]
    return {DICTIONARY: Result(summarise(looked_up, assets)), name: result}


def _cases(network: Network, assets: Assets, decoding: Decoding, items: Sequence[AlignedProduct]) -> list[Case]:
    rows = [
        DevRow(item.product.text, tuple(DevCell(assets.schema.canonical(name), UNKNOWN) for name in item.labels))
        for item in items
    ]
    answers = (span for _, span in DevRun(assets, TorchSessions(network), rows).answers(decoding))
    return [case for item in items for case in to_cases(item, {name: next(answers) for name in item.labels}, assets)]


def print_tables(results: dict[str, list[Result]]) -> None:
    def table(title: str, columns: dict[str, Any]) -> None:
        """Each column picks (cells, figure) from a result, or raises KeyError if it has none."""
        rows, cells = [], {}
        for name, each in results.items():
            row: list[str | float] = [name]
            for heading, pick in columns.items():
                try:
                    counts, figures = zip(*map(pick, each), strict=True)
                except KeyError:
                    row.append("")
                    continue
                cells[heading] = counts[0]
                row.append(f"{fmean(figures):.2f} ± {stdev(figures):.2f}" if len(figures) > 1 else figures[0])
            rows.append(row)
        print(f"\n{title}\n{format_table(['', *columns], [['cells', *(cells.get(it, 0) for it in columns)], *rows])}")

    def score(group: str | None, kind: str, part: str = "f1") -> Any:
        def pick(result: Result) -> tuple[int, float]:
            scores = result.summary.groups[group] if group else result.summary.model
            return scores.cells, getattr(getattr(scores, kind), part)

        return pick

    def change(group: str, when: str) -> Any:
        return lambda it: (it.added_values[group].after.cells, getattr(it.added_values[group], when).macro.f1)

    kinds, parts = ("macro", "micro"), ("precision", "recall", "f1")
    table("Table 2: all cells", {f"{kind} {part}": score(None, kind, part) for kind in kinds for part in parts})
    for kind in kinds:
        table(f"Table 3: {kind} F1 by kind of attribute", {group: score(group, kind) for group in KINDS})
    table("Table 4: F1 by what was seen", {f"{g}, {kind}": score(g, kind) for g in GROUPS[:-1] for kind in kinds})
    columns = {f"{group}, {when}": change(group, when) for group in GROUPS[:-1] for when in ("before", "after")}
    table("Table 6: macro F1 of the attributes that gain values from the dev set", columns)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("triples", type=Path)
    add("--paper", action="store_true", help="the paper's settings: all the data, BERT-base, 20 epochs, five seeds")
    add("--share", type=float, default=0.35, help="of the training titles, in the small setting (default: %(default)s)")
    add("--epochs", type=int, default=3, help="in the small setting (default: %(default)s)")
    add("--systems", type=int, nargs="+", metavar="N", help=f"only these of 0 to {len(SYSTEMS) - 1}")
    add("--runs", type=Path, default=Path("runs"))
    given = parser.parse_args()
    quieten_transformers()

    train, dev, test = split_triples(given.triples)
    dataset = build_dataset(train if given.paper else train[: round(given.share * len(train))], dev)
    setting = ["paper"] if given.paper else [given.share, given.epochs]
    home = run_folder(given.runs, "query-expansion", given.triples.stem, *setting)
    results: defaultdict[str, list[Result]] = defaultdict(list)
    for number, name in enumerate(SYSTEMS):
        for seed in range(_PAPER_SEEDS if given.paper else 1) if number in (given.systems or [number]) else ():
            stored, state = home / f"{number}-{seed}.json", home / f"{number}-{seed}.pt"
            if not stored.exists():
                stored.write_bytes(
                    msgspec.json.encode(run_system(name, recipe_of(name, seed, given), dataset, test, state))
                )
                state.unlink(missing_ok=True)
            found = msgspec.json.decode(stored.read_bytes(), type=dict[str, Result])
            results[DICTIONARY] = [found[DICTIONARY]]
            results[name].append(found[name])
    print(f"{sum(len(item.labels) for item in dataset.train):,} training triples.")
    print_tables(results)


if __name__ == "__main__":
    main()
