import pytest

from runtime.commands import extract


@pytest.fixture
def fill(model, tmp_path, monkeypatch):
    """Runs ave-extract in a new folder, for the attributes named, and gives its exit status."""
    monkeypatch.chdir(tmp_path)
    return lambda source, out, attributes, *more: extract.main(
        [str(model), source, "--out", out, "--attributes", attributes, *more]
    )
