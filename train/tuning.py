"""Choosing α and τ on the dev rows, through the engine."""

import math
from collections.abc import Sequence

from msgspec.structs import replace

from runtime.model.assets import Assets
from runtime.model.configuration import Decoding
from runtime.model.sessions import Sessions
from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Job
from train.data.dev_rows import DevRow
from train.metrics import METRICS, Answers

_ALPHAS = (0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0)
_TAUS = tuple(step / 10 for step in range(-9, 10))
_PLAIN_TAU_SCALE = 10
# Where all is blank, a move of τ must gain this much more: fill rates are estimates, whose error does not shrink.
_BLANK_CAUTION = 0.1


class DevRun:
    """A network's logits on the dev rows, to be decoded in many ways."""

    def __init__(self, assets: Assets, sessions: Sessions, rows: Sequence[DevRow]) -> None:
        self.engine, self.metric = Engine(assets, sessions, Decoding()), METRICS[assets.config.reader]
        self.cells = [(index, cell) for index, row in enumerate(rows) for cell in row.cells]
        jobs = [Job(row.text, {cell.attribute: cell.attribute for cell in row.cells}) for row in rows]
        batch = self.engine.read(jobs, self.metric.task)
        self.batch = batch._replace(outputs=list(batch.outputs))

    def answers(self, decoding: Decoding) -> Answers:
        best = [result.best() for result in self.engine.finish(self.batch, decoding)]
        return [(cell, best[index][cell.attribute]) for index, cell in self.cells]

    def f1(self, decoding: Decoding) -> float:
        return self.metric.f1(self.answers(decoding))

    def objective(self, decoding: Decoding) -> float:
        return self.metric.objective(self.answers(decoding))


def tune(run: DevRun, default: Decoding) -> Decoding:
    """Tune α on the cells that have a value, then τ on all. With few cells, both stay near the default.

    An α of 0 stands for a span score that has none, and stays. So does τ if every cell has a value.
    """
    valued = [cell for _, cell in run.cells if cell.label.has_value]
    count = max(len(valued), 1)
    caution = run.metric.caution / math.sqrt(count)

    def alpha_objective(alpha: float) -> float:
        right = sum(run.metric.judge(*it).right for it in run.answers(replace(default, alpha=alpha, tau=-math.inf)))
        return right / count - caution * abs(alpha - default.alpha) / 3

    tuned = replace(default, alpha=max(_ALPHAS, key=alpha_objective)) if default.alpha else default
    if not default.abstains or len(valued) == len(run.cells):
        return tuned
    scale = _PLAIN_TAU_SCALE if default.plain_rule else 1
    penalty = caution + _BLANK_CAUTION * sum(1 - cell.fill_rate for cell in valued) / count
    best = max(_TAUS, key=lambda tau: run.objective(replace(tuned, tau=scale * tau)) - penalty * abs(tau))
    return replace(tuned, tau=scale * best)
