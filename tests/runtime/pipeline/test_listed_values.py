import pytest

from runtime.pipeline.jobs import CELL_CONFIDENCE
from runtime.pipeline.listed_values import longest_listed
from runtime.text.document import read_document
from runtime.values.knowledge import Knowledge

LISTS = {"Fabric": ["Cotton", "Organic Cotton", "Wool", "Silk", "Linen"], "Scent": ["Rose", "Linen"]}
KNOWLEDGE = Knowledge().with_values(LISTS.items())


def listed(text, top_k=1):
    spans = longest_listed(read_document(text), "Fabric", KNOWLEDGE, top_k)
    return [(span.value, span.confidence >= CELL_CONFIDENCE) for span in spans]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Boxy shirt in cotton", [("Cotton", True)]),
        ("Organic cotton shirt", [("Organic Cotton", True)]),
        ("Wool and cotton scarf", [("Cotton", False)]),
        ("Linen room spray", [("Linen", False)]),
        ("Detergent for use with wool", [("Wool", False)]),
        ("Faux silk scarf", []),
        ("Wool-free cotton socks", [("Cotton", True)]),
    ],
)
def test_a_listed_value_is_sure_enough_to_write_only_where_nothing_casts_doubt_on_it(text, expected):
    assert listed(text) == expected


def test_several_values_come_in_the_order_of_the_text():
    assert [value for value, _ in listed("Silk, organic cotton and wool, mostly silk", 5)] == [
        "Silk",
        "Organic Cotton",
        "Wool",
    ]


def test_a_new_attribute_is_written_from_its_list_and_never_from_a_guess(extractor):
    titles = ["Hollis Suede Loafer, Navy, 8", "Vesna Ceramic Mug 350 ml", "Moorcroft Backpack, Olive"]
    taught = extractor.with_values({"Style": ["Loafer", "Sneaker"]})
    cells = list(taught.fill_many(titles, ["Style", "Hue", "Maker"], min_confidence=CELL_CONFIDENCE))
    assert [{name: it.value for name, it in row.items() if it} for row in cells] == [{"Style": "Loafer"}, {}, {}]
    guesses = [span for row in extractor.extract_many(titles, ["Hue", "Maker", "Colour"]) for span in row.values()]
    assert 0 < max(span.confidence for span in guesses if span) <= 0.25
