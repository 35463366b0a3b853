import os
import pickle
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from export.importing.probes import probe_rows
from runtime import Extractor
from runtime.model.sessions import cpu, idle_cores
from runtime.model.sessions.idle_cores import ThreadedCopy, free_cores, using_idle_cores

PAIRS = [(row.cells[0].attribute, row.text) for row in probe_rows()[::13]]


@pytest.fixture(autouse=True)
def idle_machine(monkeypatch):
    monkeypatch.setattr(idle_cores, "free_cores", lambda: 64)


@pytest.fixture
def opened(monkeypatch):
    """The number of threads of each session that has been opened."""
    counts, real = [], cpu.cpu_session
    monkeypatch.setattr(cpu, "cpu_session", lambda graph, threads=1: counts.append(threads) or real(graph, threads))
    return counts


def test_only_a_single_answer_takes_threads_and_it_is_the_same_to_the_bit(hub_model, opened):
    extractor = Extractor.load(hub_model, "cpu", threads=3)
    expected = list(extractor.answer_top_many(PAIRS))
    assert any(expected)
    assert opened == [1]
    assert [extractor.answer_top(*pair) for pair in PAIRS] == expected
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda pair: extractor.answer_top(*pair), PAIRS)) == expected
    assert opened == [1, 3]


def test_it_answers_with_one_thread_from_a_pickle_and_with_its_folder_gone(question_run, tmp_path, opened):
    folder = shutil.copytree(question_run() / "model", tmp_path / "model")
    opened.clear()
    expected = Extractor.load(folder, "cpu", threads=1).answer_top(*PAIRS[0])
    assert opened == [1]
    used, unused = (Extractor.load(folder, "cpu", threads=2) for _ in range(2))
    assert used.answer_top(*PAIRS[0]) == expected
    copy = pickle.loads(pickle.dumps(used))
    shutil.rmtree(folder)
    assert copy.answer_top(*PAIRS[0]) == unused.answer_top(*PAIRS[0]) == expected


def test_a_run_beside_another_keeps_to_its_own_thread():
    copy = ThreadedCopy(lambda threads: f"{threads} threads")
    with using_idle_cores(lambda: 64), copy.if_idle() as first, copy.if_idle() as second:
        assert (first, second) == ("8 threads", None)
    with copy.if_idle() as unasked:
        assert unasked is None


def test_a_run_on_a_busy_machine_keeps_to_its_own_thread(monkeypatch, tmp_path):
    monkeypatch.setattr(os, "cpu_count", lambda: 4)
    monkeypatch.setattr(idle_cores, "free_cores", lambda: free_cores(tmp_path / "loadavg"))
    assert idle_cores.free_cores() == 4
    copy = ThreadedCopy(lambda threads: f"{threads} threads")
    for running, expected in ((4, None), (3, "2 threads"), (9, None)):
        (tmp_path / "loadavg").write_text(f"0.52 0.58 0.59 {running}/467 8123\n")
        with using_idle_cores(lambda: 2), copy.if_idle() as session:
            assert session == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="there is no fork")
def test_a_forked_child_answers_and_frees_or_keeps_what_it_inherited(question_run):
    code = f"""
import gc, os, signal, sys
from runtime import Extractor
from runtime.model.sessions import idle_cores
idle_cores.free_cores = lambda: 2
extractor = Extractor.load({str(question_run() / "model")!r}, "cpu", threads=2)
expected = extractor.answer_top(*{PAIRS[0]!r})
for frees in (True, False):
    if not os.fork():
        signal.alarm(30)
        assert extractor.answer_top(*{PAIRS[0]!r}) == expected
        if frees:
            del extractor
            gc.collect()
        sys.exit()
    assert os.wait()[1] == 0
assert extractor.answer_top(*{PAIRS[0]!r}) == expected
"""
    subprocess.run([sys.executable, "-c", code], check=True)
