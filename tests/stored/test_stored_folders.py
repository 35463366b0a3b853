"""Folders that earlier releases wrote. Each archive has tiny untrained networks, and what that release answered.

In format 3, the weights of `fill` are random too.
"""

import json
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from export import command
from runtime import Extractor
from runtime.model.folder import FORMAT_VERSION
from runtime.pipeline.engine import Engine
from runtime.pipeline.priors import add_share_prior
from train.checkpoint import Checkpoint
from train.tuning import DevRun

STORED = [(1, "once"), (1, "pair"), *product((2, 3), ("once", "pair", "questions"))]


@pytest.fixture(scope="module", params=STORED, ids=str)
def stored(request, tmp_path_factory):
    version, reader = request.param
    assert version <= FORMAT_VERSION
    folder = tmp_path_factory.mktemp("stored")
    shutil.unpack_archive(Path(__file__).with_name(f"format-{version}.tar.xz"), folder, filter="data")
    return folder / reader


def assert_mostly_same(pairs):
    """Untrained networks are often near a tie, which another processor may break the other way."""
    answered = [(new, old) for new, old in pairs if new or old]
    same = [old for new, old in answered if new and old == [*new[:-1], pytest.approx(new[-1], abs=0.02)]]
    assert len(same) >= 0.9 * len(answered) > 10


def test_a_stored_model_gives_its_answers(stored):
    then, extractor = json.loads((stored / "answers.json").read_bytes()), Extractor.load(stored / "model", "cpu")
    assert (extractor.attributes, extractor.categories) == (then["attributes"], then["categories"])
    cells = [
        (span, answers[name])
        for text, answers in then.get("answers", {}).items()
        for name, span in extractor.extract(text).items()
        # Half a bracket and a hyphen at the edge are faults that the runtime corrects in old models too.
        if not (answers[name] and re.search(r"\([^)]*$|-$", answers[name][2]))
    ]
    asked = then.get("questions", {})
    cells += [(extractor.answer(question, text), old) for text in asked for question, old in asked[text].items()]
    assert_mostly_same([(span and [span.start, span.end, span.value, span.confidence], old) for span, old in cells])
    if filled := then.get("filled"):
        cells = [(value, filled[text][name]) for text in filled for name, value in extractor.fill(text).items()]
        assert_mostly_same([(it and [it.value, it.source, it.confidence], old) for it, old in cells])


def test_a_stored_checkpoint_exports_to_the_logits_of_its_stored_model(stored, tmp_path):
    assert command.main([str(stored / "checkpoint"), "--out", str(tmp_path / "model")]) == 0
    rows = Checkpoint.load(stored / "checkpoint").held_out.rows
    old, new = (Engine.load(folder / "model", "cpu") for folder in (stored, tmp_path))
    logits = []
    for engine in (old, new):
        # An earlier format's graph adds the share prior itself, and today's leaves it to the pipeline.
        outputs = DevRun(old.assets, engine.sessions, rows).batch.outputs
        outputs = [add_share_prior(it, engine.decoding) for it in outputs]
        # The logits of padding mean nothing, and differ where texts share a run.
        unpadded = [
            it.logits[row, : 1 + len(it.windows[at].ids)] for it in outputs for row, at in enumerate(it.sources)
        ]
        logits.append(np.concatenate(unpadded))
    assert np.abs(logits[0] - logits[1]).mean() < 0.05 * logits[0].std()
