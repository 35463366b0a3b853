import json
from pathlib import Path

import openpyxl
import pytest

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.decisions import CellDecision
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.review_file import Change, ReviewFile
from runtime.catalogue.review_labels import apply_review, read_reviews
from runtime.catalogue.review_line import ReviewLine
from runtime.catalogue.spreadsheet_damage import is_fragile, undamaged
from runtime.commands import extract
from runtime.commands import review as review_command
from tests.reviews import SHOP, colors, decisions, edit, read_rows, write_csv
from tests.shop_files import GOOGLE_FEED, MAGENTO_EXPORT, SHOPIFY, SHOPIFY_EXPORT, WOOCOMMERCE_EXPORT

DECIDED = {
    "001": {"decision": "Accept"},
    "002": {"decision": "reject"},
    "004": {"correction": "Jet"},
    "005": {"correction": "n/a"},
}
KEPT = {("001", "Navy"): "accept", ("002", "Navy"): "reject", ("004", "Black"): "Jet", ("005", "Olive"): "n/a"}


@pytest.fixture
def run(fill):
    def extract(rows=SHOP, *more, out="out.csv", review="review.csv"):
        return fill(write_csv("in.csv", rows), out, "Color", "--review", review, *more)

    return extract


def statuses():
    return {(line["id"], line["value"]): line["status"] for line in read_rows("review.csv")}


def test_decisions_are_obeyed_in_an_export_of_another_order_with_edited_titles(run):
    assert run() == 0
    edit("review.csv", DECIDED)
    assert run([SHOP[0], *([row[0], f"{row[1]}, New Season", *row[2:]] for row in SHOP[:0:-1])]) == 0
    assert [colors("out.csv")[sku] for sku in ("001", "002", "004", "005", "006")] == ["Navy", "", "Jet", "", "Olive"]
    assert decisions("review.csv") == KEPT
    assert statuses()["002", "Navy"] == "written earlier; rejected"


def test_an_accepted_value_is_written_though_it_would_be_held_back(run):
    rows = [["sku", "title"], ["1", "Hollis Loafer, Midnight Blue"], ["2", "Hollis Brogue, Midnight Blue"]]
    run(rows, "--known-only", "--min-confidence", "1")
    edit("review.csv", {"1": {"decision": "accept"}})
    run(rows, "--known-only", "--min-confidence", "1")
    assert colors("out.csv") == {"1": "Midnight Blue", "2": ""}


def test_the_next_best_value_takes_the_place_of_a_rejected_one(run):
    rows = [["sku", "title"], ["1", "Hollis Loafer, Navy/Black"]]
    run(rows, "--min-confidence", "0")
    (line,) = read_rows("review.csv")
    edit("review.csv", {"1": {"value": line["value"].split("; ")[0], "decision": "reject"}})
    run(rows, "--min-confidence", "0")
    assert {colors("out.csv")["1"], line["value"].split("; ")[0]} == {"Navy", "Black"}


def test_decisions_notes_and_what_was_written_outlive_runs_that_lack_their_products(run):
    run()
    edit("review.csv", DECIDED | {"006": {"ask": "Ann"}})
    run([SHOP[0], ["900", "Hollis Mule, Teal", *SHOP[1][2:]]])
    assert decisions("review.csv") == KEPT
    assert statuses()["003", "Navy"] == "written earlier"
    run()
    assert [line["id"] for line in read_rows("review.csv") if line["ask"] == "Ann"] == ["006"]
    assert colors("out.csv")["004"] == "Jet"
    assert len(read_rows("review.csv")) == len(statuses())


def test_a_filled_cell_stays_against_a_decision_and_the_command_says_so(run, capsys):
    run()
    edit("review.csv", DECIDED)
    run([SHOP[0], [*SHOP[4][:-1], "Black"]])
    assert colors("out.csv") == {"004": "Black"}
    assert "1 cell is filled already, against the review" in capsys.readouterr().err


def test_products_that_share_an_id_have_decisions_of_their_own(run):
    rows = [["id", "title"], ["0", "Hollis Loafer, Navy"], ["0", "Hollis Brogue, Navy"]]
    run(rows)
    header, *lines = read_rows("review.csv")[0], *read_rows("review.csv")
    write_csv("review.csv", [header, *((it | {"correction": "Ink" * (it["row"] == "2")}).values() for it in lines)])
    run([rows[0], rows[2], rows[1]])
    assert [row["Color"] for row in read_rows("out.csv")] == ["Navy", "Ink"]


def test_a_file_that_excel_has_saved_still_finds_its_products(run):
    rows = [SHOP[0], SHOP[1], ["8712345678906", *SHOP[2][1:]], ["8712345678913", *SHOP[4][1:]]]
    run(rows)
    saved = {"001": "1", "8712345678906": "8,71235E+12", "8712345678913": "8,71235E+12"}
    changes = {sku: {"id": shown, "confidence": "0,9", "correction": f"Blé {sku}"} for sku, shown in saved.items()}
    edit("review.csv", changes, delimiter=";")
    Path("review.csv").write_bytes(Path("review.csv").read_text(encoding="utf-8").encode("cp1252"))
    assert run(rows, "--encoding", "cp1252") == 0
    assert all(
        f"Blé {sku}".encode("cp1252") in Path("out.csv").read_bytes().splitlines()[at]
        for at, sku in enumerate(saved, 1)
    )


@pytest.mark.parametrize(
    ("original", "cell", "is_damage"),
    [
        *(("007", "7", True), ("1.10", "1,1", True), ("1/2", "02-Jan", True), ("10-12", "10/12/2027", True)),
        *(("12E3", "1.20E+04", True), ("1234567890123456789", "1234567890123450000", True), ("1,000", "1000", True)),
        *(("007", "8", False), ("1/2", "3/4", False), ("1.10", "", False), ("8712345678906", "8712345678913", False)),
    ],
)
def test_a_spreadsheets_change_is_undone_and_the_users_is_not(original, cell, is_damage):
    assert is_fragile(original)
    assert undamaged(cell, original) == (original if is_damage else cell)


@pytest.mark.parametrize("suffix", ["xlsx", "tsv", "parquet", "json", "jsonl"])
def test_every_format_keeps_decisions_and_keeps_formulas_as_text(run, suffix):
    review = ReviewFile(Path(f"review.{suffix}"))
    assert run(SHOP[:1] + SHOP[-1:], review=str(review.path)) == run(review=str(review.path)) == 0
    line = next(line for line in review.lines() if line.id == "001")
    review.append([Change(line._replace(correction="=1+1"), ("", ""))])
    for _ in range(2):
        assert run(review=str(review.path), out="out.xlsx") == 0
        cell = openpyxl.load_workbook("out.xlsx").active["G2"]
        assert (cell.value, cell.data_type, review.journal.exists()) == ("=1+1", "s", False)
    assert suffix != "tsv" or "\t'=1+1\t" in review.path.read_text(encoding="utf-8")


def test_a_journal_that_a_kill_left_is_obeyed_unless_the_file_was_decided_later(run):
    run()
    review = ReviewFile(Path("review.csv"))
    lines = {line.id: line for line in review.lines()}
    review.append([Change(lines["001"]._replace(correction="Ink"), ("", ""))])
    review.journal.write_bytes(review.journal.read_bytes() + b'\n[[["002", "te')
    review.append([Change(lines["004"]._replace(correction="Coal"), ("", ""))])
    review.append([Change(lines["005"]._replace(correction="Moss"), ("", ""))])
    edit("review.csv", {"004": {"correction": "Jet"}})
    run()
    assert decisions("review.csv") == {("001", "Navy"): "Ink", ("004", "Black"): "Jet", ("005", "Olive"): "Moss"}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("id,attribute,value,decision\n001,Color,Navy,maybe\n", "review.csv: row 2: the decision is 'maybe'"),
        ("id,attribute,value,decision\n,Color,Navy,accept\n", "no id or no attribute"),
        ("id,attribute,value,decision\n001,Color,Navy,accept\n001,color,Red,accept\n", "Color of 001 disagree"),
        ("id,attribute,value,decision\n001,Color,Navy,accept\n001,Color,navy,reject\n", "Color of 001 disagree"),
        ("sku,title\n1,Hat\n", "not a review file"),
        ("row,attribute,value,confidence,status,evidence\n2,Color,Navy,1,written,Navy\n", "no column 'id'"),
    ],
)
def test_a_review_file_that_cannot_be_obeyed_stops_the_run_and_stays_as_it_is(run, capsys, content, message):
    Path("review.csv").write_text(content)
    assert run() == 1
    assert message in capsys.readouterr().err
    assert Path("review.csv").read_text() == content
    assert sorted(path.name for path in Path().iterdir()) == ["in.csv", "review.csv"]


def test_a_review_file_in_use_or_given_as_products_is_refused(run, fill, capsys):
    run()
    with ReviewFile(Path("review.csv")).locked():
        assert run() == 1
    assert fill("review.csv", "other.csv", "Color") == 1
    errors = capsys.readouterr().err
    assert "in use by another" in errors
    assert "This is a review file" in errors


def test_json_lines_obey_and_do_not_take_the_shops_cells_for_ours(run):
    run(out="out.jsonl")
    edit("review.csv", DECIDED)
    run(out="out.jsonl")
    rows = {row["sku"]: row for row in map(json.loads, Path("out.jsonl").read_text().splitlines())}
    assert (rows["004"]["filled"]["Color"]["value"], rows["004"]["filled"]["Color"]["confidence"]) == ("Jet", 1)
    assert rows["005"]["filled"]["Color"] is rows["002"]["predictions"]["Color"] is None
    assert statuses()["007", "Burgundy"] == "filled already"


def test_a_line_typed_by_hand_fills_a_shopify_product_by_its_handle(run):
    Path("review.csv").write_text("id,attribute,correction\nlamp,color,Jet\n")
    assert run(SHOPIFY) == 0
    assert "Jet" in read_rows("out.csv")[-1].values()


def test_a_product_that_a_shopify_file_must_leave_out_is_not_called_written(fill, capsys):
    rows = [list(row) for row in SHOPIFY_EXPORT]
    rows[2][5:8] = "Shade", "navy", "product.metafields.shopify.color-pattern"
    Path("review.csv").write_text("id,attribute,correction\nboot,Color,navy\nloafer,Type,Loafers\n")
    options = ["--review", "review.csv", "--changed-only"]
    assert fill(write_csv("in.csv", rows), "out.csv", "Color,Material,Type", *options) == 0
    assert "loafer" not in [row["Handle"] for row in read_rows("out.csv")]
    lines, reason = read_rows("review.csv"), "the product is left out: its option is linked to Color"
    assert {line["attribute"]: line["status"] for line in lines if line["id"] == "loafer"} == {
        "Material": reason,
        "Type": f"the correction is held back: {reason}",
    }
    written, printed = sum(line["status"] in ("written", "corrected") for line in lines), capsys.readouterr().err
    assert f"5 rows: {written} of " in printed
    assert "1 of those was accepted or corrected" in printed


@pytest.fixture
def typed(model, tmp_path, monkeypatch):
    """Fills every attribute, with these lines as the review file, and gives the output's rows."""
    monkeypatch.chdir(tmp_path)

    def run(rows, *lines):
        review = write_csv("review.csv", [["id", "attribute", "correction"], *lines])
        assert extract.main([str(model), write_csv("in.csv", rows), "--out", "out.csv", "--review", review]) == 0
        return read_rows("out.csv")

    return run


def learned(*attributes):
    catalogue = read_catalogue("in.csv", ColumnChoice(attributes=attributes))
    products = apply_review(catalogue, read_reviews([Path("review.csv")])).products
    return {it.id: {name: label.values for name, label in it.labels.items()} for it in products}


def test_a_correction_may_name_the_files_own_column(typed, capsys):
    rows = [["sku", "title", "category", "Colour"], ["A", "Crocs Loafer, Navy", "Shoes", ""]]
    (row,) = typed(rows, ["A", "Colour", "Pink"])
    assert (row["Colour"], "Colour (extracted)" in row) == ("Pink", False)
    assert learned("Color") == {"A": {"Color": ("Pink",)}}
    row = typed(SHOPIFY_EXPORT, ["boot", "Google Shopping / Gender", "unisex"])[3]
    assert row["Google Shopping / Gender"] == "unisex"
    assert not any("custom.google" in column for column in row)
    assert learned("Gender")["boot"]["Gender"] == ("unisex",)
    assert "no attribute of the model" not in capsys.readouterr().err


def test_an_unknown_attribute_in_the_review_is_told(typed, capsys):
    typed(SHOP, ["001", "Materail", "Felt"])
    assert (
        "'Materail', which is no column and no attribute of the model. Did you mean 'Material'?"
        in capsys.readouterr().err
    )


@pytest.mark.parametrize("name", ["r.csv", "r.xlsx", "r.jsonl", "excel.csv"])
def test_no_command_writes_its_output_over_a_review_file(run, model, capsys, name):
    run(review=name)
    Path("excel.csv").write_bytes("id;attribute;correction\n001;Color;Blé\n".encode("cp1252"))
    before = Path(name).read_bytes()
    assert run(out=name) == review_command.main([str(model), "in.csv", "--out", name, "--review", "new.csv"]) == 1
    assert capsys.readouterr().err.count("is a review file") == 2
    assert Path(name).read_bytes() == before


def test_a_review_csv_has_the_mark_that_excel_needs(run):
    run()
    assert Path("review.csv").read_bytes().startswith(b"\xef\xbb\xbfrow,")


@pytest.mark.parametrize(
    ("products", "expected"),
    [
        ([["Mar-10", "New Loafer, Navy"]], ["Ink"]),
        ([["B", "Hollis Loafer, Navy"]], ["Ink"]),
        ([["B", "Hollis Loafer, Navy"], ["C", "Hollis Loafer, Navy"]], ["Navy", "Navy"]),
        ([["Mar-10", "Hollis Mule, Navy"], ["mar-10", "Hollis Boot, Navy"]], ["Navy", "Navy"]),
    ],
)
def test_a_decision_whose_id_is_gone_goes_to_the_only_product_that_fits(run, products, expected):
    run([["sku", "title"], ["MAR-10", "Hollis Loafer, Navy"]])
    edit("review.csv", {"MAR-10": {"correction": "Ink"}})
    for _ in range(2):
        assert run([["sku", "title"], *products], "--min-confidence", "0") == 0
        assert list(colors("out.csv").values()) == expected
    assert decisions("review.csv") == {("MAR-10", "Navy"): "Ink"}


def test_woocommerce_decisions_follow_the_id_and_may_name_the_sku(run, typed):
    run(WOOCOMMERCE_EXPORT)
    edit("review.csv", {"5": {"correction": "Jet"}})
    run([*WOOCOMMERCE_EXPORT[:-1], ["5", "simple", "E", "New Sandal, Black", *WOOCOMMERCE_EXPORT[-1][4:]]])
    assert "Jet" in read_rows("out.csv")[-1].values()
    assert "Ink" in typed(WOOCOMMERCE_EXPORT, ["D", "Color", "Ink"])[-1].values()
    assert learned("Color")["5"]["Color"] == ("Ink",)


def test_an_edited_value_is_a_correction(run):
    run()
    edit("review.csv", {"004": {"value": "Jet"}, "005": {"value": "Moss", "decision": "accept"}})
    for _ in range(2):
        assert run() == 0
        assert (colors("out.csv")["004"], colors("out.csv")["005"]) == ("Jet", "Moss")
        assert decisions("review.csv") == {("004", "Black"): "Jet", ("005", "Olive"): "Moss"}


def test_a_cleared_value_stops_the_run(run, capsys):
    run()
    edit("review.csv", {"004": {"value": ""}})
    assert run() == 1
    assert "its value was 'Black' and is now ''" in capsys.readouterr().err


def test_what_a_spreadsheet_makes_of_a_value_is_no_correction():
    def read(value, shown):
        return ReviewLine.from_cells(ReviewLine("A", "text-1", "Size", value).to_cells() | {"value": shown})

    assert not any(read(*pair).is_decided for pair in [("true", "TRUE"), ("MAR-10", "Mar-10"), ("1/2", "02-Jan")])
    with pytest.raises(DataError, match="Put the value back"):
        read("16:9", "16:09")


@pytest.mark.parametrize(
    ("correction", "values"),
    [
        ("Black;White", ("Black", "White")),
        ("None", ("None",)),
        *((it, ()) for it in ("NULL", "NaN", "N/A", "(null)", ";")),
    ],
)
def test_a_correction_is_read_as_a_person_means_it(correction, values):
    assert CellDecision.of([ReviewLine("A", "", "Color", correction=correction)]).values == values


@pytest.mark.parametrize(
    ("rows", "line", "kept"),
    [
        (MAGENTO_EXPORT, ["B", "Color", "Black; White"], "Black"),
        (GOOGLE_FEED, ["B", "Color", "Black; White; Red; Tan"], "Black/White/Red"),
        (GOOGLE_FEED, ["B", "Color", "Black; multicolor"], "Black"),
        (GOOGLE_FEED, ["B", "Color", "Black; White"], None),
        (SHOPIFY_EXPORT, ["loafer", "Type", "Loafers; Shoes"], "Loafers"),
    ],
)
def test_a_correction_that_is_cut_is_told(typed, capsys, rows, line, kept):
    typed(rows, line)
    errors = capsys.readouterr().err
    assert f"of {line[0]} gets only {kept!r} of {line[2]!r}" in errors if kept else "gets only" not in errors


def test_the_summary_counts_one_thing_as_one_and_says_when_there_is_nothing_to_import(fill, capsys):
    assert fill(write_csv("in.csv", SHOP[:2]), "out.csv", "Color", "--min-confidence", "1", "--changed-only") == 0
    errors = capsys.readouterr().err
    assert "1 row: 0 of 1 blank cell filled.\n1 answer was held back. Add --review review.csv to see why." in errors
    assert "There is nothing to import." in errors
