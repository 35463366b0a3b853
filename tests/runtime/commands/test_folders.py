from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from runtime.commands import extract

SHOE = {"title": "Hollis Loafer, Navy", "category": "Shoes"}
COFFEE = {"title": "Pellam Hazelnut Ground Coffee, 250g Bag", "category": "Coffee & Tea"}


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in").mkdir()
    return lambda *arguments: extract.main([str(model), *arguments])


def test_parts_come_out_with_one_schema(run):
    for number, row in enumerate((SHOE, COFFEE)):
        table = pyarrow.Table.from_pylist([row]).append_column("Weight", pyarrow.nulls(1, pyarrow.float64()))
        parquet.write_table(table, f"in/part-{number}.parquet")
    assert run("in", "--out", "out") == 0
    assert parquet.read_schema("out/part-0.parquet") == parquet.read_schema("out/part-1.parquet")
    assert parquet.read_table("out", columns=["Color", "Weight"]).to_pydict() == {
        "Color": ["Navy", None],
        "Weight": [None, "250g"],
    }


def test_a_bad_file_stops_no_other_and_nothing_is_left_out_in_silence(run, capsys):
    for name, content in {"a.csv": "", "b.json": '{"text": "Navy"}', "c.csv.zip": "", "_SUCCESS": ""}.items():
        Path("in", name).write_text(content)
    assert run("in", "--out", "out") == 1
    said = capsys.readouterr().err
    assert "a.csv: The file is empty" in said
    assert "Left out 1 " in said
    assert [path.name for path in Path("out").iterdir()] == ["b.json"]

    Path("in/a.csv").write_text("title\nNavy\n")
    Path("out/b.json").write_text("kept")
    assert run("in", "--out", "out", "--skip-existing") == 0
    assert (Path("out/a.csv").exists(), Path("out/b.json").read_text()) == (True, "kept")


@pytest.mark.parametrize(
    "options", [["--out", "."], ["--out", "in/out"], ["--out", "o", "--review", "o/r"], ["--out", "o.csv"]]
)
def test_outputs_that_could_meet_the_inputs_or_each_other_are_refused(run, options):
    Path("in/a.csv").write_text("title\nNavy\n")
    assert run("in", *options) == 1
    assert [path.name for path in Path().rglob("*")] == ["in", "a.csv"]


def test_a_shopify_variant_that_repeats_its_title_is_never_written_however_far_the_reading_is_ahead(run):
    rows = [f'shoe-{number // 4},"Hollis Loafer, Navy",Size,{number % 4}' for number in range(800)]
    Path("shop.csv").write_text("\n".join(["Handle,Title,Option1 Name,Option1 Value", *rows]))
    assert run("shop.csv", "--out", "out.csv", "--attributes", "Color") == 0
    assert [line.endswith(",Navy") for line in Path("out.csv").read_text().splitlines()[1:]] == [
        True,
        False,
        False,
        False,
    ] * 200
