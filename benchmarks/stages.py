"""What each stage after the model is worth, on the dev rows of checkpoints of the `once` reader."""

import argparse
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from msgspec import structs

from runtime.evaluation.scoring import Outcome, judge_span, micro
from runtime.evaluation.significance import mcnemar
from runtime.model.assets import Assets
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import EXTRACT, JobMaker
from runtime.tabulating import format_table
from runtime.values.knowledge import Knowledge
from train.checkpoint import Checkpoint
from train.command import quieten_transformers
from train.data.dev_rows import DevRow
from train.metrics import Answers
from train.models.base import TorchSessions
from train.tuning import DevRun, tune


def ablate(checkpoint: Checkpoint, imported: Engine | None) -> Iterator[tuple[str, Answers, Answers]]:
    """Each stage, with the answers without it and with it."""
    assets, sessions, rows = checkpoint.network.assets, TorchSessions(checkpoint.network), checkpoint.held_out.rows
    run = DevRun(assets, sessions, rows)
    tuned = tune(run, checkpoint.decoding)
    without = tune(run, structs.replace(checkpoint.decoding, share_prior=0.0))
    yield "share prior", run.answers(without), run.answers(tuned)

    # Export tunes on the trained attributes alone, so added ones get that decoding.
    values = training_values(assets)
    similar = {name: f"Product {name}" for name in values}
    opaque = {name: f"Column {number}" for number, name in enumerate(values)}
    for setting, names in (("similar names", similar), ("opaque names", opaque)):
        # The counts go, or each listed value would compete with itself under its trained name.
        listed = replace(assets, knowledge=Knowledge()).with_values({names[name]: values[name] for name in values})
        run = DevRun(listed, sessions, [rename(row, names) for row in rows])
        yield f"list prior, {setting}", run.answers(structs.replace(tuned, list_prior=0.0)), run.answers(tuned)

    if imported:
        yield "longest listed", extract(imported, rows), extract(imported.with_values(values), rows)


def rename(row: DevRow, names: dict[str, str]) -> DevRow:
    return DevRow(row.text, tuple(structs.replace(cell, attribute=names[cell.attribute]) for cell in row.cells))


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
    given = parser.parse_args()
    quieten_transformers()

    imported = Engine.load(given.imported, "cpu") if given.imported else None
    stages = defaultdict(list)
    for path in given.checkpoints:
        for stage, *answers in ablate(Checkpoint.load(path), imported):
            stages[stage].append([judge_known(each) for each in answers])
    rows = []
    for stage, each in stages.items():
        rows += [[stage, str(number), *figures(*pair)] for number, pair in enumerate(each, 1)]
        pooled = ([outcome for part in side for outcome in part] for side in zip(*each, strict=True))
        rows.append([stage, "all", *figures(*pooled)])
    print(format_table(["stage", "checkpoint", "cells", "F1 without", "F1 with", "gained", "lost", "p"], rows))


if __name__ == "__main__":
    main()
