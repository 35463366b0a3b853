import contextlib
import io
import os
import shutil
import zlib
from pathlib import Path

import pytest
import torch
from filelock import FileLock
from hypothesis import settings

from benchmarks.convert import write_native
from export import command as export_command
from export.demo import command as demo_command
from export.demo.sample import sample_products
from runtime import Extractor
from runtime.pipeline.engine import Engine
from tests import stub_cuda
from tests.encoders import save_encoder
from tests.questions import squad_json
from train import command as train_command
from train.data.dataset import STARTER

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


def pytest_configure(config):
    """The workers of pytest-xdist have a core each. With more threads, they would spin while they wait for one."""
    if config.getoption("numprocesses", None):
        os.environ["OMP_NUM_THREADS"] = "1"


@contextlib.contextmanager
def one_thread():
    """The number of threads sets the order of sums, and so how far a tiny encoder gets."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def train_and_export(data, folder, options):
    with one_thread():
        assert train_command.main(list(map(str, [data, "--out", folder / "checkpoint", *options]))) == 0
    assert export_command.main([str(folder / "checkpoint"), "--out", str(folder / "model")]) == 0


@pytest.fixture(scope="session")
def built_once(tmp_path_factory):
    """Gives the folder of that name, which `build` fills once in a run, however many workers ask for it."""
    base = tmp_path_factory.getbasetemp()
    root = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def built_once(name, build):
        folder, done = root / name, root / f"{name}.done"
        with FileLock(root / f"{name}.lock"):
            if not done.exists():
                shutil.rmtree(folder, ignore_errors=True)
                folder.mkdir()
                build(folder)
                done.touch()
        return folder

    return built_once


@pytest.fixture(scope="session")
def public_data():
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the public data sets are not in {folder}")
    return folder


@pytest.fixture(scope="session")
def labelled_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "products.jsonl"
    write_native(sample_products(200), path)
    return path


@pytest.fixture(scope="session")
def tiny_encoder(built_once):
    return lambda family="bert": built_once(family, lambda folder: save_encoder(family, folder))


@pytest.fixture(scope="session")
def tiny_run(built_once, tiny_encoder, labelled_file):
    """A folder with the `checkpoint` and the `model` of a tiny encoder, made by the real commands."""

    def run(family, reader):
        epochs = {"once": 12, "pair": 16}[reader] if family == "bert" else 3
        options = ["--encoder", tiny_encoder(family), "--reader", reader, "--learning-rate", 0.003]
        options += ["--query-tokens", 16, "--epochs", epochs, "--no-starter"]
        return built_once(f"{family}-{reader}", lambda folder: train_and_export(labelled_file, folder, options))

    return run


@pytest.fixture(scope="session")
def demo(built_once):
    """The folder that ave-demo leaves, with what it printed in `output.txt`. It trains the real MiniLM."""

    def build(folder):
        with one_thread(), contextlib.redirect_stdout(io.StringIO()) as output:
            assert demo_command.main(["--out", str(folder)]) == 0
        (folder / "output.txt").write_text(output.getvalue(), encoding="utf-8")

    return built_once("demo", build)


@pytest.fixture(scope="session")
def model(demo):
    return demo / "model"


@pytest.fixture(scope="session")
def engine(model):
    return Engine.load(model, device="cpu")


@pytest.fixture(scope="session")
def extractor(engine):
    return Extractor(engine)


@pytest.fixture(scope="session", params=["once", "pair"])
def either_model(request, tiny_run):
    return request.getfixturevalue("model") if request.param == "once" else tiny_run("bert", "pair") / "model"


@pytest.fixture(scope="session")
def either_engine(either_model):
    return Engine.load(either_model, device="cpu")


@pytest.fixture(scope="session")
def either_extractor(either_engine):
    return Extractor(either_engine)


@pytest.fixture(scope="session")
def cuda_stubs(tmp_path_factory):
    stub_cuda.build(folder := tmp_path_factory.mktemp("cuda"))
    return folder


@pytest.fixture(scope="session")
def question_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "questions.json"
    path.write_text(squad_json(300))
    return path


@pytest.fixture(scope="session")
def question_run(built_once, tiny_encoder, question_file):
    """Like `tiny_run`, for questions, with more options for ave-train."""

    def run(family="bert", *more):
        options = ["--encoder", tiny_encoder(family), "--learning-rate", 0.005, "--epochs", 40, *more]
        name = f"questions-{zlib.crc32(repr(options).encode()):08x}"
        return built_once(name, lambda folder: train_and_export(question_file, folder, options))

    return run


@pytest.fixture(scope="session")
def hub_model(built_once):
    """A real model for SQuAD 2.0, imported."""

    def build(folder):
        assert export_command.main([STARTER, "--out", str(folder / "model")]) == 0

    return built_once("imported", build) / "model"
