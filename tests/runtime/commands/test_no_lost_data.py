import codecs
import json
from pathlib import Path

import pyarrow
import pytest
from pyarrow import parquet

from export import command as export_command
from runtime.commands.extract import BAD_ROWS
from tests.shop_files import as_csv, from_csv

TITLE = "Vesna Loafer in Olive"
WOO = ["ID", "Type", "Name", "Visibility in catalog"]


def write(name, content):
    Path(name).write_text(content, encoding="utf-8")
    return name


def test_null_markers_are_filled_and_the_rest_are_kept(fill, capsys):
    content = f"title,Color\n{TITLE},{{}}\n{TITLE},{{}}\n{TITLE},n/a\nLoafer,NULL\n"
    assert fill(write("in.csv", content.format("\\N", "None")), "out.csv", "Color") == 0
    assert Path("out.csv").read_text() == content.format("Olive", "Olive")
    assert "1 of those held 'None'" in capsys.readouterr().err


@pytest.mark.parametrize(("column", "options"), [("Colours", []), ("Kleur", ["--attribute-column", "Color=kleur"])])
def test_the_files_own_column_is_used_under_its_own_name(fill, capsys, column, options):
    content = f"title,{column}\n{TITLE},{{}}\n{TITLE},Moss\n"
    assert fill(write("in.csv", content.format("")), "out.csv", "Color", *options) == 0
    assert Path("out.csv").read_text() == content.format("Olive")
    assert f"{column!r} is taken as the attribute 'Color'" in capsys.readouterr().err


def test_a_mapped_column_must_be_there(fill, capsys):
    assert fill(write("in.csv", f"title\n{TITLE}\n"), "out.csv", "Color", "--attribute-column", "Color=Kleur") == 1
    assert "no column 'Kleur'" in capsys.readouterr().err


def test_a_second_column_of_the_attribute_is_not_contradicted(fill):
    content = f"title,Colour,Color\n{TITLE},Moss,\n{TITLE},,{{}}\n"
    assert fill(write("in.csv", content.format("")), "out.csv", "Color") == 0
    assert Path("out.csv").read_text() == content.format("Olive")


def test_woocommerce_keeps_its_own_name_for_an_attribute(fill):
    header = [*WOO, "Attribute 1 name", "Attribute 1 value(s)"]
    rows = [header, ["1", "simple", TITLE, "", "colours", "Moss"], ["2", "simple", TITLE, "", "", ""]]
    assert fill(write("in.csv", as_csv(rows)), "out.csv", "Color") == 0
    assert [row[6:8] for row in from_csv(Path("out.csv"))[1:]] == [["", ""], ["colours", "Olive"]]


@pytest.mark.parametrize("slots", [[], ["Attribute 1 name"], ["Attribute 2 name", "Attribute 2 value(s)"]])
def test_a_woocommerce_export_that_lacks_attribute_columns_is_not_filled(fill, capsys, slots):
    write("in.csv", as_csv([WOO + slots, ["1", "simple", TITLE, "visible"]]))
    assert fill("in.csv", "out.csv", "Color") == 1
    assert 'Export again with "Attributes"' in capsys.readouterr().err
    assert not Path("out.csv").exists()
    assert fill("in.csv", "out.jsonl", "Color") == 0


def test_a_variable_product_that_lists_no_attributes_gets_none(fill):
    rows = [[*WOO, "Attribute 1 name", "Attribute 1 value(s)"], ["1", "variable", TITLE, "visible", "", ""]]
    assert fill(write("in.csv", as_csv(rows)), "out.csv", "Color") == BAD_ROWS
    assert from_csv(Path("out.csv")) == rows


@pytest.mark.parametrize(("encoding", "mark"), [("utf-16-be", codecs.BOM_UTF16_BE), ("utf-32-be", codecs.BOM_UTF32_BE)])
def test_the_byte_order_stays(fill, encoding, mark):
    content = f"title,Color\n{TITLE},{{}}\n"
    Path("in.csv").write_bytes(mark + content.format("").encode(encoding))
    assert fill("in.csv", "out.csv", "Color") == 0
    assert Path("out.csv").read_bytes() == mark + content.format("Olive").encode(encoding)


def test_a_bad_rows_surplus_cell_is_not_under_a_new_column(fill):
    assert fill(write("in.csv", f"sku,title\n1,Belt,wide\n2,{TITLE}\n"), "out.csv", "Color") == BAD_ROWS
    assert Path("out.csv").read_text() == f"sku,title,,Color\n1,Belt,wide\n2,{TITLE},,Olive\n"


@pytest.mark.parametrize("wrap", [lambda rows: rows, lambda rows: {"version": 3, "data": rows}])
def test_a_json_array_comes_back_filled(fill, wrap):
    rows = [{"title": TITLE, "Color": None}, {"title": TITLE, "Color": "Moss"}, {"title": TITLE, "Color": []}]
    assert fill(write("in.json", json.dumps(wrap(rows), indent=2)), "out.json", "Color") == 0
    rows[0]["Color"], rows[2]["Color"] = "Olive", ["Olive"]
    assert Path("out.json").read_text() == json.dumps(wrap(rows), indent=2) + "\n"


def test_a_json_file_is_an_array_unless_the_input_of_that_suffix_has_lines(fill):
    line = json.dumps({"title": TITLE})
    assert fill(write("in.jsonl", line), "out.json", "Color", "--review", "review.json") == 0
    assert json.loads(Path("out.json").read_text()) == [{"title": TITLE, "Color": "Olive"}]
    assert json.loads(Path("review.json").read_text())[0]["value"] == "Olive"
    assert fill(write("in.json", line), "out.json", "Color") == 0
    assert "predictions" in json.loads(Path("out.json").read_text())


def test_a_rows_own_predictions_are_kept_and_ours_are_renewed(fill):
    assert fill(write("in.jsonl", json.dumps({"title": TITLE, "predictions": {"sales": 4}})), "a.jsonl", "Color") == 0
    row = json.loads(Path("a.jsonl").read_text())
    assert (row["predictions"], row["predictions (extracted)"]["Color"]["value"]) == ({"sales": 4}, "Olive")
    assert fill(write("in.jsonl", json.dumps({"title": TITLE})), "a.jsonl", "Color") == 0
    assert fill("a.jsonl", "b.jsonl", "Color") == 0
    assert Path("b.jsonl").read_text() == Path("a.jsonl").read_text()


@pytest.mark.parametrize("depth", [101, 900, 960, 5000])
def test_json_that_is_nested_too_deep_is_a_bad_row(fill, depth):
    deep = f'{{"title": "Belt", "extra": {"[" * depth}{"]" * depth}}}'
    assert fill(write("in.jsonl", f'{{"title": "{TITLE}"}}\n{deep}\n'), "out.csv", "Color") == BAD_ROWS
    assert deep in from_csv(Path("out.csv"))[2]
    assert fill(write("in.json", f"[{deep}]"), "out.csv", "Color") == 1


@pytest.mark.parametrize(("indices", "size"), [(pyarrow.int8(), 128), (pyarrow.uint8(), 256)])
def test_a_full_parquet_dictionary_grows_and_keeps_its_order(fill, indices, size):
    shades = [f"Shade {number}" for number in range(size)]
    codes = pyarrow.array([None, *reversed(range(size))], indices)
    colors = pyarrow.DictionaryArray.from_arrays(codes, shades, ordered=True)
    parquet.write_table(pyarrow.table({"title": [TITLE] * (size + 1), "Color": colors}), "in.parquet")
    assert fill("in.parquet", "out.parquet", "Color") == 0
    filled = parquet.read_table("out.parquet")["Color"]
    assert filled.to_pylist() == ["Olive", *reversed(shades)]
    assert filled.chunk(0).dictionary.to_pylist() == [*shades, "Olive"]


def test_a_mistyped_checkpoint_is_not_looked_for_on_the_hub(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("trained").mkdir()
    write("trained/manifest.json", "{}")
    assert export_command.main(["traind", "--out", "model"]) == 1
    assert "there is no such folder. Did you mean trained?" in capsys.readouterr().err
