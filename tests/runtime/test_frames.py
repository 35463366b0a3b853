import json
from datetime import date
from decimal import Decimal
from importlib.metadata import version

import numpy
import pandas
import polars
import pyarrow
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runtime
from runtime import InputError, to_json
from runtime.catalogue.formats.frames import Frame
from runtime.catalogue.results import ResultStore
from tests.shop_files import MATERIAL, SHOPIFY_EXPORT

COLUMNS = {
    "sku": ["007", "008", "009", "010"],
    "title": ["Hollis Loafer, Navy", None, "Hollis Boot, Olive", None],
    "description": [None, "A loafer in Black", None, None],
    "Color": [None, "", "Moss", None],
    "stock": [1, 2, 3, 2**60],
    "added": [date(2024, 1, 2), None, None, None],
}
COLORS = ["Navy", "Black", "Moss", None]
LIBRARIES = [pandas.DataFrame, polars.DataFrame, pyarrow.table]


def cells(frame, column):
    return [row.cells[column] for row in Frame(frame).rows()]


def types(frame):
    return list(frame.schema.types if isinstance(frame, pyarrow.Table) else frame.dtypes)


def with_cells(frame, column, new):
    table = Frame(frame)
    with ResultStore() as store:
        for at, value in new.items():
            store.set_cells(at, {column: value})
        return table.filled([], store)


@pytest.mark.parametrize("make", LIBRARIES)
def test_blanks_are_filled_in_a_copy_of_the_same_kind(extractor, make):
    frame = make(COLUMNS)
    filled = extractor.fill_table(frame, ["Color", "Brand"])
    assert (type(filled), types(filled)[:6]) == (type(frame), types(frame))
    assert {name: cells(filled, name) for name in COLUMNS} == COLUMNS | {"Color": COLORS}
    assert cells(filled, "Brand") == ["Hollis", None, "Hollis", None]
    assert (len(types(frame)), cells(frame, "Color")) == (6, COLUMNS["Color"])


@pytest.mark.parametrize(
    "index", [[5, 5, 1, 0], pandas.MultiIndex.from_product([["b", "a"], [2, 1]], names=["x", "y"])], ids=str
)
@pytest.mark.parametrize("dtype", [object, "str", "string", "category", pandas.ArrowDtype(pyarrow.string())])
def test_pandas_keeps_its_index_and_types(extractor, index, dtype):
    frame = pandas.DataFrame(COLUMNS | {0: numpy.arange(4)}, index=index).astype({"Color": dtype, "title": dtype})
    filled = extractor.fill_table(frame, ["Color", "Brand"])
    pandas.testing.assert_frame_equal(filled.drop(columns=["Color", "Brand"]), frame.drop(columns="Color"))
    assert (cells(filled, "Color"), str(filled["Color"].dtype)) == (COLORS, str(frame["Color"].dtype))


@pytest.mark.parametrize(
    ("frame", "value", "expected"),
    [
        (pandas.DataFrame({"a": [1.5, None]}), "16", 16),
        (pandas.DataFrame({"a": [2**60 + 1, None]}, dtype="Int64"), "16", 16),
        (pandas.DataFrame({"a": [numpy.array(["x"]), None]}), "y", ["y"]),
        (pandas.DataFrame({"a": pandas.Categorical(["x", None], ["z", "x"], ordered=True)}), "y", "y"),
        (polars.DataFrame({"a": [1, None]}, {"a": polars.UInt8}), "255", 255),
        (polars.DataFrame({"a": [Decimal("1.50"), None]}), "2.5", Decimal("2.5")),
        (polars.DataFrame({"a": ["x", None]}, {"a": polars.Categorical}), "y", "y"),
        (polars.DataFrame({"a": ["x", None]}, {"a": polars.Enum(["y", "x"])}), "y", "y"),
        (polars.DataFrame({"a": [["x"], []]}), "y", ["y"]),
        (pyarrow.table({"a": pyarrow.chunked_array([[1], [None]], pyarrow.int8())}), "-128", -128),
        (pyarrow.table({"a": pyarrow.array(["x", None], pyarrow.large_string())}), "y", "y"),
        (pyarrow.table({"a": pyarrow.array(["x", None]).dictionary_encode()}), "y", "y"),
        (pyarrow.table({"a": [["x"], None]}), "y", ["y"]),
    ],
)
def test_a_column_keeps_its_type(frame, value, expected):
    assert Frame(frame).takes_text("a")
    assert Frame(frame).refusal("a", value) is None
    filled = with_cells(frame, "a", {1: value})
    assert (cells(filled, "a"), str(types(filled)[0])) == ([cells(frame, "a")[0], expected], str(types(frame)[0]))


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (polars.UInt8, "256"),
        (polars.UInt8, "-1"),
        (polars.Int64, "1.5"),
        (polars.Float64, "007"),
        (polars.Float64, "8 oz"),
    ],
)
def test_a_column_of_numbers_refuses_what_it_would_change(kind, value):
    assert "the column holds" in Frame(polars.DataFrame({"a": [1, None]}, {"a": kind})).refusal("a", value)


@pytest.mark.parametrize("make", LIBRARIES)
def test_an_empty_column_becomes_text_and_one_of_numbers_stays(extractor, make):
    frame = make({"title": ["Navy Loafer", "Ground Coffee, 250g"], "Color": [numpy.nan] * 2, "Weight": [1.5, None]})
    filled = extractor.fill_table(frame, ["Color", "Weight"])
    assert (cells(filled, "Color"), cells(filled, "Weight")) == (["Navy", None], [1.5, None])


@pytest.mark.parametrize("make", LIBRARIES)
@given(st.lists(st.tuples(st.sampled_from([None, "", "Navy Loafer", "é"]), st.sampled_from([None, " ", "Tan", "=1"]))))
@settings(max_examples=15)
def test_no_filled_cell_row_or_column_changes(extractor, make, rows):
    columns = {"title": [row[0] for row in rows], "Color": [row[1] for row in rows], "at": list(range(len(rows)))}
    filled = extractor.fill_table(make(columns), ["Color"])
    colors = ["Navy" if title == "Navy Loafer" and color in (None, " ") else color for title, color in rows]
    assert {name: cells(filled, name) for name in Frame(filled).columns} == columns | {"Color": colors}


def test_the_options_choose_columns_and_hold_values_back(extractor):
    frame = pandas.DataFrame({"Artikel": ["Halvorsen Loafer, Navy"], "Farbe": [None]})
    options = {"text_columns": ["Artikel"], "attribute_columns": {"Color": "Farbe"}}
    assert cells(extractor.fill_table(frame, ["Color"], **options), "Farbe") == ["Navy"]
    for known_only, brand in [(False, "Halvorsen"), (True, None)]:
        filled = extractor.fill_table(frame, ["Brand"], min_confidence=0, known_only=known_only, **options)
        assert cells(filled, "Brand") == [brand]


def test_a_shops_export_keeps_its_layout_and_warns_of_what_to_create(extractor):
    frame = pandas.DataFrame(SHOPIFY_EXPORT[1:], columns=SHOPIFY_EXPORT[0])
    with pytest.warns(UserWarning, match="custom.capacity"):
        filled = extractor.fill_table(frame, ["Material", "Capacity"])
    assert cells(filled, MATERIAL) == ["Felt", "Suede", "", "Leather", "Tin"]


def test_a_shops_column_of_numbers_keeps_them_when_it_must_take_text():
    filled = with_cells(
        pandas.DataFrame({"Attribute 1 value(s)": [40, None, None]}), "Attribute 1 value(s)", {1: "Navy"}
    )
    assert cells(filled, "Attribute 1 value(s)") == ["40", "Navy", None]


def test_a_bad_row_is_kept_with_a_warning(extractor):
    with pytest.warns(UserWarning, match="Row 0 is kept as it was"):
        filled = extractor.fill_table(pandas.DataFrame({"title": [b"Navy", "Navy Loafer"]}), ["Color"])
    assert cells(filled, "Color") == [None, "Navy"]


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        ([{"title": "Hat"}], {}, "not list"),
        (polars.LazyFrame(COLUMNS), {}, r"collect\(\)"),
        (pandas.DataFrame([["a", "b"]], columns=["title", "title"]), {}, "distinct names"),
        (pandas.DataFrame(COLUMNS), {"attributes": "Color"}, "must be a list"),
        (pandas.DataFrame(COLUMNS), {"text_columns": "title"}, "must be a list"),
        (pandas.DataFrame(COLUMNS), {"min_confidence": 80}, "from 0 to 1"),
    ],
)
def test_bad_arguments_are_named(extractor, frame, options, message):
    with pytest.raises(InputError, match=message):
        extractor.fill_table(frame, **options)


@pytest.mark.parametrize("make", [*LIBRARIES, polars.LazyFrame])
@pytest.mark.parametrize("call", ["extract_many", "extract_all_many", "fill_many", "extract_each", "answer_many"])
def test_a_whole_frame_is_not_a_list_of_texts(extractor, make, call):
    with pytest.raises(InputError, match="fill_table"):
        getattr(extractor, call)(make(COLUMNS))


@pytest.mark.parametrize("make", LIBRARIES)
def test_a_column_is_a_list_of_texts_in_which_a_missing_one_is_empty(extractor, make):
    frame = make({"title": ["Navy Loafer", None], "category": [None, "Shoes"]})
    found = extractor.extract_many(frame["title"], ["Color"], categories=frame["category"])
    assert [it["Color"] and it["Color"].text for it in found] == ["Navy", None]


def test_results_turn_into_json_in_one_step(extractor):
    (filled,) = json.loads(to_json(extractor.fill_many(["Café Loafer, Navy"], ["Color", "Voltage"])))
    assert (filled["Color"]["values"], filled["Color"]["evidence"]["start"], filled["Voltage"]) == (["Navy"], 13, None)
    assert json.loads(to_json(extractor.extract_all("Navy Loafer", ["Color"])))["Color"][0]["text"] == "Navy"
    with pytest.raises(InputError):
        to_json({1, 2})


def test_the_version_and_the_repr(extractor):
    assert runtime.__version__ == version("ave-extractor")
    assert repr(extractor).startswith(f"<Extractor on cpu; attributes: {extractor.attributes[0]!r}, ")
