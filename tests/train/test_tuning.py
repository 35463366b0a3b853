"""Tuning and calibration, on logits that the test writes in place of a network's."""

import numpy as np
import pytest

from export.calibration import calibrate
from runtime.model.configuration import Decoding
from runtime.model.folder import Folder
from runtime.values.labels import ABSENT, UNKNOWN, Label
from train.data.dev_rows import DevCell, DevRow
from train.tuning import DevRun, tune

RED = Label.of("red")


@pytest.fixture(scope="module")
def run_of(tiny_run):
    """A run from (probability that "red" is inside, label, fill rate) for each row."""
    assets = Folder.open(tiny_run("bert", "pair") / "model", "model folder").assets()

    def make(cases):
        odds = iter([np.log(p / (1 - p)) for p, _, _ in cases])

        class Written:
            batch_tokens, pad_to_multiple_of = 0, 1

            def run(self, name, feeds):
                logit = next(odds)
                return np.array([[[0, 0, -logit], [logit, 30, logit]]], dtype=np.float32)

        return DevRun(assets, Written(), [DevRow("red", (DevCell("Color", label, rate),)) for _, label, rate in cases])

    return make


def test_tau_rises_to_leave_out_false_answers(run_of):
    run = run_of([(0.95, RED, 1), (0.72, ABSENT, 1)] * 100)
    tuned = tune(run, Decoding())
    assert tuned.tau == 0.5
    assert run.f1(tuned) == 100


def test_tau_falls_to_take_in_shy_answers(run_of):
    assert tune(run_of([(0.33, RED, 1), (0.02, ABSENT, 1)] * 100), Decoding()).tau == -0.4


def test_with_few_rows_it_stays_at_the_defaults(run_of):
    assert tune(run_of([(0.99, RED, 1)] * 6 + [(0.93, ABSENT, 1)]), Decoding()) == Decoding()


def test_blanks_push_tau_up_only_where_they_outnumber_what_the_fill_rate_explains(run_of):
    sure = [(0.95, RED, 0.5), (0.95, UNKNOWN, 0.5)] * 100
    assert tune(run_of(sure + [(0.72, RED, 0.5), (0.72, UNKNOWN, 0.5)] * 50), Decoding()).tau == 0
    assert tune(run_of(sure + [(0.72, UNKNOWN, 0.5)] * 100), Decoding()).tau == 0.5


@pytest.mark.parametrize("fill_rate", [1, 0.5])
def test_calibration_finds_the_true_precision_even_among_blanks(run_of, fill_rate):
    def cells(claimed, true):
        seen_right = round(400 * true * fill_rate)
        return [(claimed, RED, fill_rate)] * seen_right + [(claimed, UNKNOWN, fill_rate)] * (400 - seen_right)

    run = run_of(cells(0.999, 0.85) + cells(0.9, 0.4))
    answers = [span for _, span in run.answers(calibrate(run, Decoding())[0])]
    assert (answers[0].confidence, answers[-1].confidence) == pytest.approx((0.85, 0.4), abs=0.03)
