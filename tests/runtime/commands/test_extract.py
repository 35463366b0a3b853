import json
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from openpyxl.chart import BarChart
from openpyxl.styles import Font
from pyarrow import parquet

from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats.delimited import Delimited
from runtime.catalogue.results import ResultStore
from runtime.commands import extract
from runtime.text.document import MAX_CHARACTERS
from tests.shop_files import SHOPIFY, WOOCOMMERCE, as_csv, from_csv

COMMAND = Path(sys.executable).with_name("ave-extract")
ROWS = [
    ["sku", "title", "category", "Color", "Weight"],
    ["00123", "Hollis Loafer, BLACK, Size 8", "Shoes", "", ""],
    ["=1+1", "Hollis Café Loafer, Navy, Size 8", "shoes", "as in the photo", ""],
    ["1e5", "Pellam Hazelnut Ground Coffee, 250g Bag", "Coffee & Tea", "", ""],
]
FILLED = [ROWS[0], [*ROWS[1][:3], "Black", ""], ROWS[2], [*ROWS[3][:4], "250g"]]
TWO = ("--attributes", "Color,Weight")


@pytest.fixture
def run(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: extract.main([str(model), *arguments])


def write(name, content):
    Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
    return name


def test_json_lines_come_back_unchanged_with_predictions(model):
    line = '{"id":1.10,"text":"Hollis Café Loafer, Navy \\ud800","attributes":{"Color":"Red"}}'
    done = subprocess.run([COMMAND, model, "-", *TWO], input=f"{line}\n".encode(), capture_output=True, check=True)
    assert done.stdout.startswith(line[:-1].encode())
    predictions = json.loads(done.stdout)["predictions"]
    assert predictions["Color"].pop("confidence") > 0.5
    navy = {"text": "Navy", "start": 20, "end": 24, "field": None, "value": "Navy"}
    assert predictions == {"Color": navy, "Weight": None}


@pytest.mark.parametrize(
    "save",
    [
        lambda rows: as_csv(rows).encode(),
        lambda rows: as_csv(rows).rstrip().encode(),
        lambda rows: as_csv(rows, quoting=1).encode("utf-8-sig"),
        lambda rows: as_csv(rows, delimiter=";").replace("\n", "\r\n").encode(),
        lambda rows: as_csv(rows, delimiter="\t").encode("utf-16"),
        lambda rows: ("Spring range\n\n" + as_csv(rows).replace("\n", "\n,,,,\n")).encode(),
    ],
)
def test_only_the_blanks_change_and_the_dialect_stays(run, save):
    assert run(write("in.csv", save(ROWS)), "--out", "out.csv", *TWO) == 0
    assert Path("out.csv").read_bytes() == save(FILLED)


def test_a_windows_file_needs_its_encoding_named_and_keeps_it(run):
    blank, filled = (as_csv(rows, delimiter=";").replace("\n", "\r\n").encode("cp1252") for rows in (ROWS, FILLED))
    assert run(write("in.csv", blank), "--out", "out.csv", *TWO) == 1
    assert run("in.csv", "--out", "out.csv", "--encoding", "cp1252", *TWO) == 0
    assert Path("out.csv").read_bytes() == filled


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.lists(st.text(' a0,;"\n\r=é', max_size=5), min_size=2, max_size=2), max_size=5))
def test_any_cell_survives_a_copy(tmp_path, cells):
    rows = [["title", "a", "b"], *(["x", *row] for row in cells)]
    (tmp_path / "in.csv").write_bytes(as_csv(rows, quoting=1).replace('"title"', "title").encode("utf-8-sig"))
    Delimited(tmp_path / "in.csv", ColumnChoice().hints).copy(tmp_path / "out.csv", ["new"], ResultStore())
    assert from_csv(tmp_path / "out.csv", "utf-8-sig") == [[*rows[0], "new"], *([*row, ""] for row in rows[1:])]


def test_a_row_gets_only_its_categorys_attributes(run, capsys):
    assert run(write("in.csv", as_csv(ROWS)), "--out", "out.csv") == 0
    header, *rows = from_csv(Path("out.csv"))
    assert set(header[5:]) == {"Brand", "Gender", "Material", "Size", "Occasion", "Flavor"}
    assert {name: cell for name, cell in zip(header[3:], rows[2][3:], strict=True) if cell} == {
        "Weight": "250g",
        "Brand": "Pellam",
        "Flavor": "Hazelnut",
    }
    assert ["Brand", "3", "3", "0", "0"] in [line.split() for line in capsys.readouterr().err.splitlines()]


def test_a_workbook_keeps_its_formulas_styles_and_other_parts(run):
    book = openpyxl.Workbook()
    for row in [*ROWS, ["x", "Navy Loafer", "Shoes", '=""']]:
        book.active.append([cell or None for cell in row])
    book.active["D2"].font = Font(bold=True)
    book.create_sheet("Chart").add_chart(BarChart())
    book.save("in.xlsx")
    assert run("in.xlsx", "--out", "out.xlsx", "--attributes", "Color,Weight,Brand") == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    cells = [[cell or "" for cell in row] for row in sheet.values]
    assert [row[:5] for row in cells] == [*FILLED, ["x", "Navy Loafer", "Shoes", '=""', ""]]
    assert [row[5] for row in cells[:4]] == ["Brand", "Hollis", "Hollis", "Pellam"]
    assert sheet["D2"].font.bold
    with zipfile.ZipFile("in.xlsx") as old, zipfile.ZipFile("out.xlsx") as new:
        assert [name for name in old.namelist() if old.read(name) != new.read(name)] == ["xl/worksheets/sheet1.xml"]


def test_a_workbook_with_two_tables_needs_the_sheet_named(run, capsys):
    book = openpyxl.Workbook()
    book.active.append(["Field", "Description"])
    sheet = book.create_sheet("Products")
    for row in [["title", "Color", "code"], ["Red Loafer", "Wine", 123], ["Navy Loafer"], ["Black Loafer"]]:
        sheet.append(row)
    sheet.merge_cells("B2:B3")
    sheet["C2"].number_format = "00000"
    book.save("in.xlsx")
    assert run("in.xlsx", "--out", "out.csv") == 1
    assert "--sheet NAME. The sheets are: 'Sheet', 'Products'" in capsys.readouterr().err
    assert run("in.xlsx", "--out", "out.csv", "--sheet", "Products", "--attributes", "Color") == 0
    assert [row[1:] for row in from_csv(Path("out.csv"))[1:]] == [["Wine", "00123"], ["Wine", ""], ["Black", ""]]


def test_quotes_in_unquoted_tsv_are_ordinary_characters(run):
    content = 'title\tColor\n"Big Loafer, Navy\t{}\nRed Loafer 12"\t{}\n"Hollis" Black Loafer\t{}\n'
    options = ["--attributes", "Color", "--min-confidence", "0.5"]
    assert run(write("in.tsv", content.format("", "", "")), "--out", "out.tsv", *options) == 0
    assert Path("out.tsv").read_text() == content.format("Navy", "Red", "Black")


def test_text_goes_beside_a_parquet_column_of_numbers(run):
    columns = {"title": [ROWS[1][1]] * 2, "Size": [7.5, None], "at": pyarrow.array([1, 2], pyarrow.timestamp("ns"))}
    table = pyarrow.table(columns | {"Color": pyarrow.array(["Red", None]).dictionary_encode()})
    parquet.write_table(table, "in.parquet")
    assert run("in.parquet", "--out", "out.parquet", "--attributes", "Size,Color") == 0
    filled = parquet.read_table("out.parquet")
    assert filled.select(range(3)) == table.select(range(3))
    assert filled["Color"].type == table["Color"].type
    assert filled.select([3, 4]).to_pydict() == {"Color": ["Red", "Black"], "Size (extracted)": [None, "8"]}


def test_parquet_keeps_its_types(run):
    table = pyarrow.table(
        {"id": [7, 8], "title": [ROWS[1][1], ROWS[3][1]], "Color": [None, None], "Weight": [["1g"], []]}
    )
    parquet.write_table(table, "in.parquet")
    assert run("in.parquet", "--out", "out.parquet", *TWO) == 0
    expected = table.to_pydict() | {"Color": ["Black", None], "Weight": [["1g"], ["250g"]]}
    assert parquet.read_table("out.parquet").to_pydict() == expected


@pytest.mark.parametrize("suffix", [".xlsx", ".parquet", ".tsv"])
def test_a_table_may_come_out_in_another_format(run, suffix):
    assert run(write("in.csv", as_csv(ROWS)), "--out", f"middle{suffix}", *TWO) == 0
    assert run(f"middle{suffix}", "--out", "out.csv", *TWO) == 0
    assert from_csv(Path("out.csv"), "utf-8-sig") == FILLED


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", "text,attribute,value\nNavy Loafer,Color,{}\nRed Loafer,color,x\n"),
        ("in.txt", "Navy  Loafer\x01Color:\x01{}\r\n"),
    ],
)
def test_a_long_table_gets_its_blank_values(run, name, content):
    assert run(write(name, content.format("")), "--out", f"out-{name}") == 0
    assert Path(f"out-{name}").read_bytes().decode() == content.format("Navy")


def test_shopify_options_and_continuation_rows_are_never_written_to(run):
    assert run(write("in.csv", as_csv(SHOPIFY)), "--out", "out.csv", "--attributes", "Color,Type") == 0
    rows = from_csv(Path("out.csv"))
    assert [row[:-1] for row in rows] == SHOPIFY
    assert [row[-1] for row in rows] == ["Color (product.metafields.custom.color)", "", "", "", "Black"]


def test_woocommerce_gets_plain_attributes_and_its_variations_nothing(run):
    assert run(write("in.csv", as_csv(WOOCOMMERCE)), "--out", "out.csv", "--attributes", "Color,Material") == 0
    rows = from_csv(Path("out.csv"))
    assert [row[:7] for row in rows] == WOOCOMMERCE
    assert [row[7:] for row in rows] == [
        ["Attribute 2 name", "Attribute 2 value(s)", "Attribute 2 visible", "Attribute 2 global"],
        ["Material", "Suede", "1", "0"],
        ["", "", "", ""],
        ["Color", "Black", "1", "0"],
    ]
    assert run("out.csv", "--out", "again.csv", "--attributes", "Color,Material") == 0
    assert from_csv(Path("again.csv")) == rows


@pytest.mark.parametrize("shop", ["shopify", "woocommerce"])
def test_real_shop_exports_go_through_with_no_cell_changed(run, public_data, shop):
    source = public_data / "shop-exports" / f"{shop}.csv"
    assert run(str(source), "--out", "out.csv") == 0
    before = from_csv(source)
    for old, new in zip(before, from_csv(Path("out.csv")), strict=True):
        for column, was, now in zip(before[0], old, new[: len(old)], strict=True):
            # WooCommerce's empty attribute slots are filled in place.
            assert now == was or (was == "" and column.startswith("Attribute "))


def test_the_review_has_every_answer_with_the_least_sure_first(run):
    rows = [["title"], ["Halvorsen Loafer, Navy"], ["Hollis Loafer, Black"]]
    options = ["--attributes", "Brand,Color", "--known-only", "--review", "review.csv"]
    assert run(write("in.csv", as_csv(rows)), "--out", "out.csv", *options) == 0
    assert [row[1:] for row in from_csv(Path("out.csv"))[1:]] == [["", "Navy"], ["Hollis", "Black"]]
    header, *review = from_csv(Path("review.csv"), "utf-8-sig")
    assert header[:7] == ["row", "attribute", "value", "confidence", "source", "status", "evidence"]
    assert [float(line[3]) for line in review] == sorted(float(line[3]) for line in review)
    assert sorted(line[:3] + line[4:7] for line in review) == [
        ["2", "Brand", "Halvorsen", "copied", "new value", "«Halvorsen» Loafer, Navy"],
        ["2", "Color", "Navy", "copied", "written", "Halvorsen Loafer, «Navy»"],
        ["3", "Brand", "Hollis", "copied", "written", "«Hollis» Loafer, Black"],
        ["3", "Color", "Black", "copied", "written", "Hollis Loafer, «Black»"],
    ]


def test_answers_below_the_minimum_confidence_go_to_the_review_alone(run):
    options = ["--min-confidence", "1", "--review", "review.csv", "--attributes", "Brand"]
    assert run(write("in.csv", "title\nHalvorsen Loafer\n"), "--out", "out.csv", *options) == 0
    assert from_csv(Path("out.csv"))[1] == ["Halvorsen Loafer", ""]
    assert from_csv(Path("review.csv"))[1][5] == "below the minimum confidence"


def test_words_that_are_another_cells_value_are_held_back(run):
    rows = [["title", "Brand", "Color"], ["Hollis Loafer, Navy", "Navy", ""], ["Navy Loafer, Navy", "Navy", ""]]
    assert run(write("in.csv", as_csv(rows)), "--out", "out.csv", "--review", "r.csv", "--attributes", "Color") == 0
    assert [row[2] for row in from_csv(Path("out.csv"))[1:]] == ["", "Navy"]
    assert {line[0]: line[5] for line in from_csv(Path("r.csv"))}["2"] == "overlaps the value of Brand"


def test_what_we_write_is_never_a_formula(run):
    write("values.json", '{"Color": {"=cmd|calc": ["Navy"]}}')
    options = ["--values", "values.json", "--attributes", "Color"]
    assert run(write("in.csv", "title\n@Hollis Loafer Navy\n"), "--out", "out.csv", "--review", "r.csv", *options) == 0
    assert from_csv(Path("out.csv"))[1] == ["@Hollis Loafer Navy", "'=cmd|calc"]
    assert not any(cell.startswith(("=", "@")) for cell in from_csv(Path("r.csv"))[1])
    assert run("in.csv", "--out", "out.xlsx", *options) == 0
    cell = openpyxl.load_workbook("out.xlsx").active["B2"]
    assert (cell.value, cell.data_type) == ("=cmd|calc", "s")


def test_a_spelling_that_the_files_encoding_lacks_does_not_fail_the_run(run):
    write("values.json", '{"Color": {"Navy 紺": ["Navy"]}}')
    content = "title,Color\nCafé Loafer NAVY,{}\n"
    assert (
        run(
            write("in.csv", content.format("").encode("cp1252")),
            "--encoding=cp1252",
            "--out",
            "out.csv",
            "--values",
            "values.json",
            "--attributes",
            "Color",
        )
        == 0
    )
    assert Path("out.csv").read_bytes() == content.format("NAVY").encode("cp1252")


def test_bad_rows_are_reported_and_kept(run, capsys):
    bad = ["a,b,c,d\n", '"12" pipe,,\n', "x" * (MAX_CHARACTERS + 1) + ",,\n"]
    content = "".join(["title,category,Color\n", *bad, "Navy Tote,Bags,{}\n"])
    assert run(write("in.csv", content.format("")), "--out", "out.csv") == extract.BAD_ROWS
    lines = Path("out.csv").read_text().splitlines()
    assert [line.rstrip(",") for line in lines[1:]] == [line.rstrip(",\n") for line in bad] + ["Navy Tote,Bags,Navy"]
    said = capsys.readouterr().err
    assert all(f"Row {number} is kept" in said for number in range(2, 5))


def test_a_blank_or_new_category_is_no_bad_row(run, capsys):
    rows = [["title", "category"], ["Hollis Loafer, Navy", "Shose"], ["Hollis Loafer, Black", ""]]
    assert run(write("in.csv", as_csv(rows)), "--out", "out.csv", "--attributes", "Color") == 0
    assert [row[2] for row in from_csv(Path("out.csv"))[1:]] == ["Navy", "Black"]
    assert "does not know the category 'Shose'" in capsys.readouterr().err


def test_a_bad_json_line_is_kept(run):
    assert run(write("in.jsonl", '{"text": "a"}\n{oops\n[1]\n'), "--out", "out.jsonl") == extract.BAD_ROWS
    assert Path("out.jsonl").read_text().splitlines()[1:] == ["{oops", "[1]"]


def test_it_says_when_an_attribute_is_untrained(run, capsys):
    assert run(write("in.csv", as_csv(ROWS)), "--out", "out.csv", "--attributes", "Season") == 0
    assert capsys.readouterr().err.count("not trained on 'Season'") == 1


@pytest.mark.parametrize(
    "options",
    [["--out", "./in.csv"], ["--out", "a.csv", "--review", "a.csv"], ["--out", "no/a.csv"], ["--out", "a.doc"]],
)
def test_an_output_that_would_do_harm_or_fail_is_refused_first(run, options):
    assert run(write("in.csv", as_csv(ROWS)), *options) == 1
    assert list(Path().iterdir()) == [Path("in.csv")]
    assert from_csv(Path("in.csv")) == ROWS


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_the_old_output_and_no_traceback(model, tmp_path, sent):
    (tmp_path / "in.csv").write_text(as_csv(ROWS[:1] + ROWS[1:] * 50_000), encoding="utf-8")
    (tmp_path / "out.csv").write_text("old")
    process = subprocess.Popen(
        [COMMAND, model, "in.csv", "--out", "out.csv"],
        cwd=tmp_path,
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not list(tmp_path.glob(".out.*")):
        time.sleep(0.05)
    time.sleep(0.3)
    process.send_signal(sent)
    assert b"Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 128 + sent
    assert {path.name for path in tmp_path.iterdir()} == {"in.csv", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "old"
