import csv
import io
import json

import openpyxl
import pyarrow
import pytest
from pyarrow import parquet

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.values import read_values
from tests.products import labelled, labels
from tests.shop_files import SHOPIFY, WOOCOMMERCE, as_csv

ROWS = [
    ["Title", "Category", "Brand", "Color"],
    ['Café® mug, 3" red', "Mugs", "Café", "Red"],
    ["Größe hat; navy and white", "Hats", "", "Navy, White"],
    ["Hollis cap", "", "Hollis", "n/a"],
]
PRODUCTS = [
    labelled('Café® mug, 3" red', "Mugs", {"Brand": ("Café",), "Color": ("Red",)}),
    labelled("Größe hat; navy and white", "Hats", {"Color": ("Navy", "White")}),
    labelled("Hollis cap", None, {"Brand": ("Hollis",), "Color": ()}),
]
CLEAN = as_csv(ROWS)


@pytest.fixture
def read(tmp_path):
    def read(content, name="file.csv", only=None, **choice):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_catalogue(tmp_path / name, ColumnChoice(**choice), only)

    return read


def as_xlsx(*sheets):
    book = openpyxl.Workbook(write_only=True)
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append([cell or None for cell in row])
    book.save(content := io.BytesIO())
    return content.getvalue()


def as_parquet(rows):
    parquet.write_table(pyarrow.Table.from_pylist(rows), content := io.BytesIO())
    return content.getvalue()


def as_jsonl(rows):
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows)


RECORDS = [dict(zip(ROWS[0], [cell or None for cell in row], strict=True)) for row in ROWS[1:]]
NATIVE = [
    {"text": p.text, "category": p.category, "attributes": {a: list(v.values) or None for a, v in p.labels.items()}}
    for p in PRODUCTS
]
LONG = [["text", "category", "attribute", "value"]] + [
    [p.text, p.category, name, value]
    for p in PRODUCTS
    for name, label in p.labels.items()
    for value in label.values or ["n/a"]
]
FORMS = {
    "clean": CLEAN,
    "semicolons": as_csv(ROWS, delimiter=";"),
    "tabs": as_csv(ROWS, delimiter="\t"),
    "all quoted": as_csv(ROWS, quoting=csv.QUOTE_ALL),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "BOM": CLEAN.encode("utf-8-sig"),
    "Windows": CLEAN.encode("cp1252"),
    "Windows, far down": CLEAN.replace("\n", "\n" * 300_000, 1).encode("cp1252"),
    "UTF-16": as_csv(ROWS, delimiter="\t").encode("utf-16"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n,,,\n\n"),
    "a title": "Product\nExported on Monday, by the shop\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + as_csv(ROWS, delimiter=";"),
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "other header case": CLEAN.replace("Title,Category", " PRODUCT_TITLE ,category"),
    "xlsx": as_xlsx([["Notes"]], [["Spring range"], [], *ROWS]),
    "Parquet": as_parquet(RECORDS),
    "flat JSON Lines": as_jsonl(RECORDS),
    "native": as_jsonl(NATIVE),
    "native, from Windows": as_jsonl(NATIVE).replace("\n", "\r\n\r\n").encode("utf-16"),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_way_of_saving_gives_the_same_products(read, form):
    encoding = "cp1252" if form.startswith("Windows") else None
    assert read(FORMS[form], "file", encoding=encoding).products == PRODUCTS


def test_a_long_table_has_a_row_for_each_label(read):
    products = read(as_csv(LONG)).products
    assert [product.labels for product in products[2:]] == [
        labels({"Color": ("Navy",)}),
        labels({"Color": ("White",)}),
        labels({"Brand": ("Hollis",)}),
        labels({"Color": ()}),
    ]


def test_triples_get_the_papers_cleaning(read):
    content = " Men&#39;s  shoe \x01Feature1:\x01Men&#39;s\nhat\x01Color\x01NULL\n"
    assert read(content, "triples.txt").products == [
        labelled("Men's shoe", None, {"Feature 1": ("Men's",)}),
        labelled("hat", None, {"Color": ()}),
    ]


def test_the_three_states_of_a_native_label(read):
    row = {"id": 7, "text": {"title": "a 8"}, "attributes": {"A": "a", "B": None, "C": "", "D": [], "E": 8.0}}
    assert read(as_jsonl([row])).products == [labelled({"title": "a 8"}, None, {"A": ("a",), "B": (), "E": ("8",)})]


def test_a_null_in_a_parquet_struct_is_a_blank(read):
    rows = [{"text": "a", "attributes": {"A": "a"}}, {"text": "b", "attributes": {"B": "b"}}]
    assert [product.labels for product in read(as_parquet(rows)).products] == [
        labels({"A": ("a",)}),
        labels({"B": ("b",)}),
    ]


def test_prices_links_and_ids_are_left_out_with_the_reason(read):
    header = ["SKU", "name", "Sale Price", "Picture", "Each", "Supplier", "Notes", "Pack Quantity"]
    content = as_csv([header, ["A1", "A1 mug 6 for 9.50", "9.50", "https://a.example/1", "$9", "Acme", "", "6"]])
    catalogue = read(content)
    assert catalogue.products[0].labels == labels({"Pack Quantity": ("6",)})
    assert catalogue.notes[1:] == [
        "Left out, an id: SKU.",
        "Left out, a price: Sale Price, Each.",
        "Left out, a link: Picture.",
        "Left out, under 10 filled cells, and none of them in the text: Supplier.",
        "Left out, empty: Notes.",
    ]
    assert read(content, only=["sku"]).products[0].labels == labels({"SKU": ("A1",)})


def test_shopify_variants_label_their_product(read):
    catalogue = read(as_csv(SHOPIFY), attributes=["Type"])
    text = {"Title": "Hollis Loafer", "Body (HTML)": "<p>Made of <b>Suede</b>, in Navy or Red</p>"}
    assert catalogue.products[:2] == [
        labelled(text, None, {"Vendor": ("Hollis",), "Type": ("Footwear",), "Color": ("Navy",)}),
        labelled(text, None, {"Vendor": ("Hollis",), "Type": ("Footwear",), "Color": ("Red",)}),
    ]
    assert catalogue.products[3].labels == labels({"Vendor": ("Hollis",), "Type": ("Indoor",)})


def test_woocommerce_attributes_are_labels(read):
    text = {"Name": "Suede Loafer", "Description": "In Navy \nor Red"}
    assert read(as_csv(WOOCOMMERCE)).products[0] == labelled(text, "Footwear", {"Color": ("Navy", "Red")})


def test_a_data_row_is_not_taken_for_the_header(read):
    assert len(read(",title,type\n0,Red Boot,product\n1,Red Pan,product\n").products) == 2


def test_an_entity_does_not_split_a_label(read):
    catalogue = read("title,Brand,SEO Title\nBlack & Decker Drill,Black &amp; Decker,Black & Decker Drill\n")
    assert catalogue.products[0].labels == labels({"Brand": ("Black &amp; Decker",)})
    assert catalogue.notes[1] == "Left out, a text of its own: SEO Title."


@pytest.mark.parametrize(
    ("content", "choice", "message"),
    [
        ("title,name\na,b\n", {}, "could be 'title' or 'name'.*--text-column.*'title', 'name'"),
        ("Artikel;Farbe\na;b\n", {}, "--text-column.*'Artikel', 'Farbe'"),
        (CLEAN, {"text": ["Titel"]}, "no column 'Titel'"),
        (CLEAN, {"only": ["Size"]}, "No row has a label for 'Size'"),
        (CLEAN + "a,b,c,d,e\n", {}, "row 5: it has 5 cells"),
        (CLEAN + '"12" pipe,,,\n', {}, "row 5: its quotes"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "row 2: it has bytes that are not utf-8"),
        ('{"text": "a"}\n\n{"text": \n', {}, "row 3: it is not valid JSON"),
        ('{"text": "a"}\n{"sku": "b"}\n', {}, "row 2: it has no 'text'"),
        ('{"text": [["a"]]}\n', {}, "row 1: 'text' must be a string"),
        ('{"text": "a", "attributes": {"A": {"b": 1}}}\n', {}, "row 1: the label of 'A'"),
        (CLEAN, {"encoding": "hex"}, "Unknown encoding"),
        ("", {}, "empty"),
        (b"PK\x03\x04 not a workbook", {}, "not a readable xlsx"),
        (b"PAR1 not Parquet", {}, "damaged"),
    ],
)
def test_what_cannot_be_read_gets_a_message_with_the_cause(read, content, choice, message):
    with pytest.raises(DataError, match=f"(?s)file.csv: .*{message}"):
        read(content, **choice)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("values.json", '{"Color": {"Black": ["blk", "noir"], "Red": []}, "Brand": ["Hollis"]}'),
        ("values.csv", "Attribute;Value;Aliases\nColor;Black;blk|noir\nColor;Red;\nBrand;Hollis;\n"),
    ],
)
def test_a_values_file_gives_values_and_aliases(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert read_values(tmp_path / name) == {"Color": {"Black": ["blk", "noir"], "Red": []}, "Brand": {"Hollis": []}}


def test_a_values_file_may_have_a_column_for_each_attribute(tmp_path):
    (tmp_path / "values.csv").write_text("Color,Brand\nBlack,Hollis\nRed,\n")
    assert read_values(tmp_path / "values.csv") == {"Color": {"Black": [], "Red": []}, "Brand": {"Hollis": []}}
