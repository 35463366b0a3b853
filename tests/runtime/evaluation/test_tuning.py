"""Tuning and calibration, on logits that the test writes in place of a network's."""

import numpy as np
import pytest

from export.calibration import calibrate
from runtime.pipeline.spans import Decoding
from train.tuning import Cell, DevRow, DevRun, tune
from runtime.model.folder import Folder


@pytest.fixture(scope="module")
def trial_of(tiny_run):
    """A run from (probability that "red" is inside, gold, fill rate) for each row."""
    assets = Folder.open(tiny_run("bert", "pair") / "model", "model folder").assets()

    def make(cases):
        odds = iter([np.log(p / (1 - p)) for p, _, _ in cases])

        class Written:
            batch_tokens = 0

            def run(self, name, feeds):
                logit = next(odds)
                return np.array([[[0, 0, -logit], [logit, 30, logit]]], dtype=np.float32)

        return DevRun(assets, Written(), [DevRow("red", (Cell("Color", gold, rate),)) for _, gold, rate in cases])

    return make


def test_tau_rises_to_leave_out_false_answers(trial_of):
    run = trial_of([(0.95, ("red",), 1), (0.72, (), 1)] * 100)
    tuned = tune(run, Decoding())
    assert tuned.tau == 0.5
    assert run.f1(tuned) == 100


def test_tau_falls_to_take_in_shy_answers(trial_of):
    assert tune(trial_of([(0.33, ("red",), 1), (0.02, (), 1)] * 100), Decoding()).tau == -0.4


def test_with_few_rows_it_stays_at_the_defaults(trial_of):
    assert tune(trial_of([(0.99, ("red",), 1)] * 6 + [(0.93, (), 1)]), Decoding()) == Decoding()


def test_blanks_push_tau_up_only_where_they_outnumber_what_the_fill_rate_explains(trial_of):
    sure = [(0.95, ("red",), 0.5), (0.95, None, 0.5)] * 100
    assert tune(trial_of(sure + [(0.72, ("red",), 0.5), (0.72, None, 0.5)] * 50), Decoding()).tau == 0
    assert tune(trial_of(sure + [(0.72, None, 0.5)] * 100), Decoding()).tau == 0.5


@pytest.mark.parametrize("fill_rate", [1, 0.5])
def test_calibration_finds_the_true_precision_even_among_blanks(trial_of, fill_rate):
    def cells(claimed, true):
        seen_right = round(400 * true * fill_rate)
        return [(claimed, ("red",), fill_rate)] * seen_right + [(claimed, None, fill_rate)] * (400 - seen_right)

    run = trial_of(cells(0.999, 0.85) + cells(0.9, 0.4))
    answers = run.answers(calibrate(run, Decoding())[0])
    assert (answers[0].confidence, answers[-1].confidence) == pytest.approx((0.85, 0.4), abs=0.03)
