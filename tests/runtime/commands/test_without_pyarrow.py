"""The commands as the extra `cpu` installs them: in a process that can import neither pyarrow nor Ray."""

import subprocess
import sys
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

PROGRAM = "import sys; sys.modules.update(pyarrow=None, ray=None); from runtime.commands import entry; entry.{}()"
CSV = "title,Color\nHollis Loafer Navy,\nHollis Loafer Red,Red\n"


@pytest.fixture
def run(model, tmp_path):
    (tmp_path / "parts").mkdir()
    for name in ("in.csv", "parts/a.csv", "earlier.csv"):
        (tmp_path / name).write_text(CSV)
    for name in ("in.parquet", "parts/b.parquet", "earlier.parquet"):
        parquet.write_table(pyarrow.table({"title": ["Hollis Loafer Navy"], "Color": ["Navy"]}), tmp_path / name)

    def command(name, arguments):
        line = [sys.executable, "-c", PROGRAM.format(name), model, *arguments.split()]
        with (tmp_path / "in.parquet").open("rb") as stdin:
            return subprocess.run(line, cwd=tmp_path, stdin=stdin, capture_output=True, text=True, check=False)

    return command


def contents(folder: Path):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def test_other_formats_are_filled_and_scored(run, tmp_path):
    assert run("extract", "in.csv --out out.csv --review review.xlsx --attributes Color").returncode == 0
    assert (tmp_path / "out.csv").read_text().splitlines()[1] == "Hollis Loafer Navy,Navy"
    assert run("evaluate", "out.csv").returncode == 0


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("extract", "in.parquet --out earlier.csv"),
        ("extract", "- --out earlier.csv"),
        ("extract", "in.csv --out earlier.parquet"),
        ("extract", "in.csv --out earlier.csv --review review.parquet"),
        ("extract", "in.csv --out earlier.csv --values in.parquet"),
        ("extract", "parts --out filled"),
        ("extract", "parts"),
        ("evaluate", "in.parquet"),
    ],
)
def test_parquet_is_refused_in_one_line_and_nothing_is_written(run, tmp_path, name, arguments):
    before = contents(tmp_path)
    done = run(name, arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (1, "", 1), done.stderr
    assert "pyarrow is missing. Install ave-extractor with the extra [parquet]." in done.stderr
    assert contents(tmp_path) == before


def test_ray_names_its_own_extra(run):
    assert "the extra [ray]" in run("extract", "in.csv --ray").stderr
