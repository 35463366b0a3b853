"""What each stage after the model is worth, on the dev rows of checkpoints of the `once` reader."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from msgspec import structs

from benchmarks.public_sets import read_training
from runtime.catalogue.product import Product
from runtime.evaluation.scoring import Outcome, judge_span, micro
from runtime.evaluation.significance import mcnemar
from runtime.model.assets import Assets
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker
from runtime.tabulating import format_table
from train.checkpoint import Checkpoint
from train.command import quieten_transformers
from train.data.dev_rows import DevCell, DevRow
from train.metrics import Answers
from train.models.base import TorchSessions
from train.tuning import DevRun, tune

_OTHER_PRODUCTS = 300


def ablate(
    checkpoint: Checkpoint, imported: Engine | None, others: list[Product]
) -> Iterator[tuple[str, Answers, Answers]]:
    """Each stage, with the answers without it and with it."""
    assets, sessions, rows = checkpoint.network.assets, TorchSessions(checkpoint.network), checkpoint.held_out.rows
    run = DevRun(assets, sessions, rows)
    tuned = tune(run, checkpoint.decoding)
    without = tune(run, structs.replace(checkpoint.decoding, share_prior=0.0))
    yield "share prior", run.answers(without), run.answers(tuned)

    if others:
        # Attributes that the model never saw: half of the other catalogue gives the lists, and half is asked.
        lists = defaultdict(list)
        for product in others[::2]:
            for name, label in product.labels.items():
                lists[name] += label.values
        lists = {name: own for name, own in lists.items() if name not in assets.schema}
        asked = [
            DevRow(it.text, tuple(DevCell(name, label) for name, label in it.labels.items() if name in lists))
            for it in others[1::2][:_OTHER_PRODUCTS]
        ]
        engines = (Engine(each, sessions, tuned, 1) for each in (assets, assets.with_values(lists)))
        yield "lists of new attributes", *(extract(engine, asked) for engine in engines)

    if imported:
        yield "longest listed", extract(imported, rows), extract(imported.with_values(training_values(assets)), rows)


def training_values(assets: Assets) -> dict[str, list[str]]:
    knowledge, count = assets.knowledge, len(assets.knowledge.tables.values)
    return {name: [it.spelling for it in knowledge.most_frequent(name, count)] for name in assets.config.attributes}


def extract(engine: Engine, rows: list[DevRow]) -> Answers:
    maker = JobMaker(engine.assets.schema)
    jobs = (maker.product(row.text, [cell.attribute for cell in row.cells]) for row in rows)
    results = zip(rows, engine.stream(jobs, EXTRACT), strict=True)
    return [(cell, result.best()[cell.attribute]) for row, result in results for cell in row.cells]


def judge_known(answers: Answers) -> list[Outcome]:
    return [judge_span(cell.attribute, cell.label.values, span) for cell, span in answers if cell.label.is_known]


def figures(before: list[Outcome], after: list[Outcome]) -> list[int | float | str]:
    test = mcnemar([it.correct for it in after], [it.correct for it in before])
    return [
        len(after),
        micro(before).f1,
        micro(after).f1,
        test.only_first_right,
        test.only_second_right,
        f"{test.p:.2g}",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoints", type=Path, nargs="+")
    parser.add_argument("--imported", type=Path, help="a model of questions, for the longest-listed stage")
    parser.add_argument("--data", type=Path, help="the folder of the public sets, for new attributes from ae-110k")
    given = parser.parse_args()
    quieten_transformers()

    imported = Engine.load(given.imported, "cpu") if given.imported else None
    others = read_training(given.data, "ae-110k") if given.data else []
    stages = defaultdict(list)
    for path in given.checkpoints:
        for stage, *answers in ablate(Checkpoint.load(path), imported, others):
            stages[stage].append([judge_known(each) for each in answers])
    rows = []
    for stage, each in stages.items():
        rows += [[stage, str(number), *figures(*pair)] for number, pair in enumerate(each, 1)]
        pooled = ([outcome for part in side for outcome in part] for side in zip(*each, strict=True))
        rows.append([stage, "all", *figures(*pooled)])
    print(format_table(["stage", "checkpoint", "cells", "F1 without", "F1 with", "gained", "lost", "p"], rows))


if __name__ == "__main__":
    main()
