"""One extractor in other processes, and commands that are stopped."""

import json
import multiprocessing
import pickle
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from runtime import Extractor, ModelError
from tests.serving import Server, free_port

TEXTS = ["Hollis Loafer, blk, Size 8 [SEP]", "Pellam Hazelnut Ground Coffee, 250g Bag"]


def test_a_pickle_carries_the_whole_model_and_its_added_values(either_model, tmp_path):
    folder = shutil.copytree(either_model, tmp_path / "model")
    extractor = Extractor.load(folder, "cpu").with_values({"Color": {"Black": ["blk"]}})
    packed = pickle.dumps(extractor)
    shutil.rmtree(folder)
    twice = pickle.loads(pickle.dumps(pickle.loads(packed)))
    assert list(twice.extract_many(TEXTS)) == list(extractor.extract_many(TEXTS))
    with pytest.raises(ModelError, match="Cannot read"):
        pickle.dumps(extractor)


def test_it_goes_to_a_process_pool(extractor):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        assert list(pool.map(extractor.extract, TEXTS)) == list(map(extractor.extract, TEXTS))


def test_gunicorn_forks_workers_from_a_loaded_and_used_extractor(model, extractor, tmp_path):
    (tmp_path / "service.py").write_text(
        f"from runtime import Extractor\nextractor = Extractor.load({str(model)!r})\n"
        f"list(extractor.extract_many({TEXTS!r} * 50))\n"
        "def app(environ, start):\n    start('200 OK', [])\n"
        f"    return [repr(list(extractor.extract_many({TEXTS!r}))).encode()]\n"
    )
    port = free_port()
    line = [
        sys.executable,
        "-m",
        "gunicorn",
        "--preload",
        "-w2",
        f"-b127.0.0.1:{port}",
        "--chdir",
        tmp_path,
        "service:app",
    ]
    with Server(line, port) as server:
        assert {server.client.get("/").text for _ in range(6)} == {repr(list(extractor.extract_many(TEXTS)))}
        assert server.stop(signal.SIGTERM) == 0


@pytest.mark.parametrize(
    ("name", "wait"), [("extract", 0.1), ("extract", 1.5), ("eval", 1.5), ("train", 2), ("export", 2)]
)
def test_ctrl_c_stops_a_command_without_a_traceback_or_a_draft(name, wait, demo, labelled_file, tmp_path):
    # One row that takes minutes: the command must not wait for its thread.
    row = {"text": "Navy loafer " * 80_000, "attributes": {f"a{number}": None for number in range(999)}}
    (tmp_path / "in.jsonl").write_text(json.dumps(row))
    arguments = {
        "extract": [
            demo / "model",
            "in.jsonl",
            "--out",
            "out.csv",
            "--attributes",
            ",".join(f"b{n}" for n in range(999)),
        ],
        "eval": [demo / "model", "in.jsonl"],
        "train": [labelled_file, "--out", "out"],
        "export": [demo / "checkpoint", "--out", "out"],
    }
    command = Path(sys.executable).with_name(f"ave-{name}")
    # A shell starts its background jobs with Ctrl-C ignored, and their children inherit that.
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    process = subprocess.Popen(
        [command, *arguments[name]], cwd=tmp_path, stderr=subprocess.PIPE, text=True, preexec_fn=listen
    )
    # Until Python has started, the signal is not ours to handle.
    while "numpy" not in Path(f"/proc/{process.pid}/maps").read_text():
        time.sleep(0.005)
    time.sleep(wait - 0.1)
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode == 130
    assert [path.name for path in tmp_path.iterdir()] == ["in.jsonl"]


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_during_a_finaliser_still_stops_the_command(tmp_path, sent):
    (tmp_path / "slow.py").write_text(
        "import argparse, signal, time\n"
        "from runtime.commands import shell\n"
        "class Garbage:\n"
        "    def __del__(self):\n"
        f"        signal.raise_signal({sent:d})\n"
        "def work(_):\n"
        "    Garbage()\n"
        "    time.sleep(20)\n"
        "def main():\n"
        "    return shell.run(argparse.ArgumentParser(), work, [])\n"
    )
    code = "from runtime.commands.entry import _command; _command('slow')()"
    listen = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    done = subprocess.run([sys.executable, "-c", code], cwd=tmp_path, capture_output=True, preexec_fn=listen)
    assert (done.returncode, done.stderr) == (128 + sent, b"")
