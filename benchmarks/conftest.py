from pathlib import Path

import pytest

from export.demo import command


def pytest_addoption(parser):
    parser.addoption("--model", type=Path, help="a model folder to time (default: train the demo's)")


@pytest.fixture(scope="session")
def timed_model(request, tmp_path_factory):
    if given := request.config.getoption("--model", None):
        return given
    folder = tmp_path_factory.mktemp("demo")
    assert command.main(["--out", str(folder)]) == 0
    return folder / "model"
