"""Texts that tempt a model to a wrong value. The demo's catalogue has none of these kinds among its labels."""

import pytest


def found(extractor, text, category):
    spans = extractor.extract(text, category=category, min_confidence=0.5)
    return {name: span.value for name, span in spans.items() if span}


@pytest.mark.parametrize("weight", ["3/4 lb", "¼ lb", "2 1/4 lb", "2¼ lb", ".5 oz", "2 500 g", "0,5 kg"])
def test_a_quantity_comes_whole(extractor, weight):
    assert found(extractor, f"Vesna Whole Bean Coffee, {weight}", "Coffee & Tea")["Weight"] == weight


@pytest.mark.parametrize(
    ("text", "attribute"), [("Vesna Green Tea 8-12 oz bag", "Weight"), ("Vesna Mug for 8-12 oz drinks", "Capacity")]
)
def test_one_end_of_a_range_is_not_a_value(extractor, text, attribute):
    answers = extractor.extract(text, [attribute])[attribute], extractor.fill(text, [attribute])[attribute]
    assert {it.value for it in answers if it} == {"8-12 oz"}


@pytest.mark.parametrize(
    ("text", "attribute", "allowed"),
    [
        ("Vesna Walking Sandal, not suede, Olive", "Material", [None]),
        ("Vesna Rubber-Free Walking Sandal", "Material", [None, "Rubber-Free"]),
        ("Vesna Non-Suede Brogue", "Material", [None, "Non-Suede"]),
        ("Vesna Faux Suede Brogue, Olive", "Material", [None, "Faux Suede"]),
        ("Spare laces compatible with Kanoa Court Sneaker", "Brand", [None]),
        ("Vesna Brogue, also available in Teal", "Color", [None]),
        ("Vesna Brogue Olive, also available in Teal", "Color", ["Olive"]),
        ("Silver Heron Women's Brogue", "Color", [None]),
        ("Vesna Suede Brogue, not rubber, Olive", "Material", ["Suede"]),
        ("Vesna Suede Brogue, not rubber, Olive", "Color", ["Olive"]),
    ],
)
def test_words_that_are_negated_or_about_another_product_are_not_values(extractor, text, attribute, allowed):
    assert found(extractor, text, "Shoes").get(attribute) in allowed


@pytest.mark.parametrize("text", ["Gift certificate", "test entry, please ignore", "#VALUE!", "Bottines femme en daim"])
def test_a_row_that_names_no_value_gets_none(extractor, text):
    assert found(extractor, text, "Shoes") == {}


def test_a_cross_sell_sentence_gives_nothing(extractor):
    text = {"title": "Vesna Brogue", "description": "<p>Others also bought: Kanoa Men's Teal Suede Loafer</p>"}
    assert found(extractor, text, "Shoes") == {"Brand": "Vesna"}


def test_a_field_that_training_never_saw_adds_values_and_changes_none(extractor):
    title = "Halvorsen Brogue, Olive"
    alone = extractor.extract({"title": title}, ["Brand", "Color"])
    both = extractor.extract({"title": title, "notes": "Kanoa Suede Loafer, Navy"}, ["Brand", "Color", "Material"])
    assert both.pop("Material").text == "Suede"
    assert both == alone
    assert all(alone.values())


def test_a_stated_value_is_found(extractor):
    assert found(extractor, "Ankle Boot (2 pairs) Brand: Halvorsen Works", "Shoes")["Brand"] == "Halvorsen Works"


@pytest.mark.parametrize(
    "description", ['[et_pb_button text="Shop" color="olive"]Pours well.[/et_pb_button]', ".a{color:navy} Pours well."]
)
def test_shortcodes_and_css_hold_no_value(extractor, description):
    text = {"title": "Vesna Teapot", "description": description}
    assert found(extractor, text, "Kitchen") == {"Brand": "Vesna"}
