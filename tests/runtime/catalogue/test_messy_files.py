"""Files as people and programs save them are read right, or refused with the cause."""

import json
import resource

import pytest

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.names import AttributeNames
from runtime.catalogue.product import Product
from runtime.catalogue.reading import read_catalogue
from runtime.catalogue.results import ResultStore
from tests.products import labelled, labels

TABLE = "sku,title,Color\n7,Teal Scarf,Teal\n8,Plum Scarf,Plum\n"
PRODUCTS = [labelled("Teal Scarf", None, {"Color": ("Teal",)}), labelled("Plum Scarf", None, {"Color": ("Plum",)})]


@pytest.fixture
def read(tmp_path):
    def read(content, **choice):
        (tmp_path / "file").write_bytes(content.encode() if isinstance(content, str) else content)
        return read_catalogue(tmp_path / "file", ColumnChoice(**choice)).products

    return read


@pytest.mark.parametrize("gap", [1, 30_000])
def test_a_stray_byte_in_utf8_is_refused_with_its_line(read, gap):
    content = b"title\nPi\xf1a Soap\n" + b"Plain Soap\n" * gap + "Crème Soap\n".encode()
    with pytest.raises(DataError, match=r"line 2 .*--encoding"):
        read(content)


@pytest.mark.parametrize(
    ("title", "encodings"),
    [
        ("Brûlée Torch, façonné à Genève", ["cp1252", "mac-roman", "cp850"]),
        ("Kid’s Größe Mütze", ["cp1252", "mac-roman"]),
        ("Vesna® Towel", ["cp1252", "mac-roman", "cp850"]),
        ("Tent for 20° nights", ["cp1252", "mac-roman", "cp437"]),
        ("Żółta koszula męska", ["cp1250", "iso8859-2"]),
        ("Синяя рубашка", ["cp1251", "koi8-r", "cp866", "mac-cyrillic"]),
        ("青いシャツとくつした", ["cp932"]),
    ],
)
def test_a_legacy_encoding_is_refused_until_it_is_named(read, title, encodings):
    for encoding in encodings:
        content = f'title,Color\n"{title}",\n'.encode(encoding)
        assert read(content, encoding=encoding)[0].text == title
        with pytest.raises(DataError, match=r"line 2 .*--encoding"):
            read(content)


def test_a_byte_order_mark_is_not_text_when_utf8_is_named(read):
    assert read('"title, long"\nTeal Scarf\n'.encode("utf-8-sig"), encoding="utf8", text=["title, long"])[0].text == (
        "Teal Scarf"
    )


@pytest.mark.parametrize("null", ["NULL", "null", "\\N", "nan", "NaN", "<NA>", "(null)", "None", "NA"])
def test_a_databases_null_is_a_blank_in_every_column(read, null):
    content = f"title,description,category,Color\nTeal Scarf,{null},{null},{null}\nPlum Hat,Warm,Hats,-\n"
    assert read(content, attributes=["Color"]) == [
        Product({"title": "Teal Scarf", "description": ""}),
        labelled({"title": "Plum Hat", "description": "Warm"}, "Hats", {"Color": ()}),
    ]


def test_none_is_a_value_where_the_blanks_are_empty_cells(read):
    products = read("title,Lining\nCoat,None\nVest,\n", attributes=["Lining"])
    assert [product.labels for product in products] == [labels({"Lining": ("None",)}), {}]


@pytest.mark.parametrize(
    ("name", "attribute"),
    [
        ("FLAVOURS", "Flavor"),
        ("Color", "Colour"),
        ("fibreContent", "Fiber content"),
        ("product_brand", "Brand"),
        ("Brand Name", "Brand"),
        ("Matière", "Matiere"),
        ("pa_size", "Size"),
        ("Personalisation", "Personalization"),
    ],
)
def test_another_spelling_of_a_name_is_the_same_attribute(name, attribute):
    assert AttributeNames([attribute], {}).attribute(name) == attribute


def test_names_that_mean_something_else_stay_apart():
    names = AttributeNames(["Weight", "Color", "Model", "Model Name"], {})
    others = ["Weight (kg)", "Color code", "Model Name"]
    assert [names.attribute(name) for name in others] == others
    assert names.key("Model") != names.key("Model Name")


@pytest.mark.parametrize(
    "preamble",
    [
        "Title,Autumn range,\nBy,Ann,\n\n",
        "Description,All scarves\n",
        "Product,Scarves,\nName,Ann,\n",
        "Report,Stock,2031,Page,1\n",
    ],
)
def test_lines_above_the_header_are_passed_over(read, preamble):
    assert read(preamble + TABLE) == PRODUCTS


@pytest.mark.parametrize(
    "content", ["Nom,Genre,Couleur\nÉcharpe,Body,Bleu\nGant,Body,\n", "Name,Autumn,\nNom,Genre,Couleur\nGant,F,Bleu\n"]
)
def test_with_no_known_header_the_real_columns_are_listed(read, content):
    with pytest.raises(DataError, match="The columns are: 'Nom', 'Genre', 'Couleur'"):
        read(content)


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ('9,"Wool Hat,\n10,Silk Tie,Red\n11,Ruler 6",\n', "row 4: its quotes .* 3 lines"),
        ('9,"Wool Hat,\n10,"Silk Tie",\n', "row 4: its quotes"),
        ("9,Wool Hat, lined,\n", "row 4: it has 4 cells"),
        ("9,Flour 1,5 kg,\n", "row 4: it has 4 cells"),
    ],
)
def test_a_row_whose_cells_may_have_shifted_is_bad(read, rows, cause):
    with pytest.raises(DataError, match=cause):
        read(TABLE + rows)


def test_sentences_over_several_lines_are_one_cell(read):
    assert read('title,description\nHat,"Warm\nRed, size 8"\n')[0].text["description"] == "Warm\nRed, size 8"


def test_a_delimiter_after_every_row_but_the_header_is_harmless(read):
    assert read(TABLE.replace("\n", ",\n").replace("Color,", "Color")) == PRODUCTS


def test_a_text_column_is_read_beside_the_title(read):
    assert read("Text,name\nShips today,Teal Scarf\n")[0].text == {"name": "Teal Scarf", "Text": "Ships today"}


def test_a_key_counts_however_late_it_first_appears(read):
    content = '{"name": "Hat"}\n' * 3000 + '{"name": "Hat", "body": "Wool"}\n'
    assert read(content)[-1].text == {"name": "Hat", "body": "Wool"}


def test_a_list_of_strings_is_paragraphs(read):
    (product,) = read(json.dumps({"title": "Hat", "description": ["Warm", "Wool"], "categories": ["Men", "Hats"]}))
    assert product == Product({"title": "Hat", "description": "Warm<br>Wool"}, "Men > Hats")


def test_a_full_disk_under_the_results_is_an_os_error():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    with pytest.raises(OSError, match="TMPDIR"), ResultStore() as store:
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
        try:
            for number in range(2000):
                store.set_cells(number, {"Color": "x" * 5000})
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limits)
