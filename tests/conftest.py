import contextlib
import io
from functools import cache
from pathlib import Path

import pytest
import torch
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


@contextlib.contextmanager
def one_thread():
    """The number of threads sets the order of sums, and so how far a tiny encoder gets."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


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
def tiny_encoder(tmp_path_factory):
    return cache(lambda family="bert": save_encoder(family, tmp_path_factory.mktemp(family)))


@pytest.fixture(scope="session")
def tiny_run(tmp_path_factory, tiny_encoder, labelled_file):
    """A folder with the `checkpoint` and the `model` of a tiny encoder, made by the real commands."""

    @cache
    def run(family, reader):
        folder = tmp_path_factory.mktemp(f"{family}-{reader}")
        options = [
            "--encoder",
            tiny_encoder(family),
            "--reader",
            reader,
            "--learning-rate",
            0.003,
            "--query-tokens",
            16,
        ]
        epochs = ["--epochs", {"once": 12, "pair": 16}[reader] if family == "bert" else 3, "--no-starter"]
        arguments = [labelled_file, "--out", folder / "checkpoint", *options, *epochs]
        with one_thread():
            assert train_command.main(list(map(str, arguments))) == 0
        assert export_command.main([str(folder / "checkpoint"), "--out", str(folder / "model")]) == 0
        return folder

    return run


@pytest.fixture(scope="session")
def demo(tmp_path_factory):
    """The folder that ave-demo leaves, with what it printed in `output.txt`. It trains the real MiniLM."""
    folder = tmp_path_factory.mktemp("demo")
    with one_thread(), contextlib.redirect_stdout(io.StringIO()) as output:
        assert demo_command.main(["--out", str(folder)]) == 0
    (folder / "output.txt").write_text(output.getvalue(), encoding="utf-8")
    return folder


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
def question_run(tmp_path_factory, tiny_encoder, question_file):
    """Like `tiny_run`, for questions, with more options for ave-train."""

    @cache
    def run(family="bert", *more):
        folder = tmp_path_factory.mktemp("questions")
        options = ["--encoder", tiny_encoder(family), "--learning-rate", 0.005, "--epochs", 40, *more]
        with one_thread():
            assert train_command.main(list(map(str, [question_file, "--out", folder / "checkpoint", *options]))) == 0
        assert export_command.main([str(folder / "checkpoint"), "--out", str(folder / "model")]) == 0
        return folder

    return run


@pytest.fixture(scope="session")
def hub_model(tmp_path_factory):
    """A real model for SQuAD 2.0, imported."""
    folder = tmp_path_factory.mktemp("imported") / "model"
    assert export_command.main([STARTER, "--out", str(folder)]) == 0
    return folder
