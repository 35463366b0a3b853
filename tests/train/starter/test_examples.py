"""The starter knowledge, the examples that are made from it, and when they are."""

from dataclasses import replace
from random import Random

import pytest

from export.demo.sample import sample_products
from runtime.catalogue.names import name_key
from runtime.catalogue.product import Product, align_product
from runtime.errors import DataError
from runtime.values.knowledge import Knowledge
from tests.products import labelled
from train.data.dataset import build_dataset
from train.recipe import Recipe
from train.starter.examples import with_starter
from train.starter.grammar import Grammar
from train.starter.knowledge import load_starter
from train.starter.titles import starter_title
from train.starter.weak_labels import label_titles

RECIPE = Recipe(starter_titles=100)
BARE = [replace(product, labels={}) for product in sample_products(30)]


def helped(products, *named):
    return with_starter(build_dataset(products), named, RECIPE)


def test_a_grammar_finds_what_it_writes_whatever_the_numbers_and_spacing():
    grammar = Grammar({"weight": "{1-9}.{1-9} {unit}, {1-9}00{unit}", "unit": "kg, fl oz"})
    random = Random(0)
    assert all(grammar.has("weight", grammar.draw("weight", random)) for _ in range(50))
    assert grammar.finder("Oil 12 FL OZ, 3 lb")("weight") == [(4, 12)]
    assert list(grammar.plain("unit")) == ["kg", "fl oz"]


def test_no_name_stands_for_two_attributes():
    starter = load_starter()
    keys = [key for own, it in starter.attributes.items() for key in set(map(name_key, [own, *it.names]))]
    assert len(keys) == len(set(keys))
    assert [starter.meant_by(it) for it in ("colour", "item_form", "Fabric", "Socket")] == [
        "Color",
        "Item form",
        "Material",
        None,
    ]


def test_synthetic_titles_hold_their_labels_and_cover_every_attribute():
    starter, random, seen, lost = load_starter(), Random(0), [], 0
    for trade in [*starter.trades] * 40:
        text, labels, _ = starter_title(starter, trade, random)
        assert not {"{", "}"} & set(text)
        seen += labels
        lost += len(labels) - align_product(Product(text, None, labels), Knowledge()).value_count
    assert set(seen) == set(starter.attributes)
    assert lost < len(seen) / 100


@pytest.mark.parametrize(
    ("title", "expected"),
    [
        ("Quorra Women's Loafer, Regatta Navy, 8.5", {"Brand": "Quorra", "Color": "Regatta Navy", "Size": "8.5"}),
        ("Quorra Juice, Orange, 12 fl oz", {"Flavor": "Orange", "Color": None, "Net content": "12 fl oz"}),
        ("Quorra Body Wash, Orange (Pack of 2)", {"Scent": "Orange", "Flavor": None, "Pack size": "Pack of 2"}),
        ("Quorra Vroom 90 Sneaker in Black Zebrano", {"Size": "unknown", "Color": "unknown"}),
        ("Leather Boot, Black", {"Brand": "unknown", "Material": "Leather"}),
        ("Quorra Multivitamin 5,000 IU", {"Dosage": "unknown"}),
    ],
)
def test_weak_labels_follow_the_trade_and_leave_out_what_is_unsafe(title, expected):
    ((_, labels),) = label_titles(load_starter(), [title], [None])
    found = {name: next(iter(labels[name].values), None) if name in labels else "unknown" for name in expected}
    assert found == expected


def test_a_brand_ends_where_its_titles_part():
    titles = ["Quorra Zim Loafer", "Quorra Fen Boot", "Old Wharf Zim Boot", "Old Wharf Fen Boot", "Old Tamsk Boot"]
    brands = [it.labels["Brand"].values[0] for it in label_titles(load_starter(), titles, [None] * 5)]
    assert brands == ["Quorra", "Quorra", "Old Wharf", "Old Wharf", "Old Tamsk"]


def test_it_changes_nothing_where_labels_are_plenty_or_a_run_takes_seconds():
    for products in (sample_products(500), sample_products(5)):
        dataset = build_dataset(products)
        assert with_starter(dataset, [], RECIPE) is dataset


def test_a_new_attribute_leaves_the_knowledge_of_the_full_ones_alone():
    before = build_dataset(sample_products(500))
    after = with_starter(before, ["Brand", "Color", "Scent"], RECIPE)
    assert after.starter.schema.attributes == after.unchecked == ("Scent",)
    assert all("Scent" in names for names in after.schema.categories.values())
    values = (
        (key, {n: it for n, it in own.items() if n != "Scent"}) for key, own in after.knowledge.tables.values.items()
    )
    assert {key: own for key, own in values if own} == before.knowledge.tables.values


def test_a_column_that_means_something_else_gets_no_help():
    rows = [
        labelled(f"Kiln Mug {n}, Red, Grade Q{n}", None, {"Color": ("Red",), "Material": (f"Grade Q{n}",)})
        for n in range(20)
    ]
    assert helped(rows).starter.schema.attributes == ("Color",)


def test_another_language_gets_no_english_values():
    rows = [
        labelled(f"Taza de cerámica esmaltada {n}, Beige", None, {"Color": ("Beige",), "Nº": (str(n),)})
        for n in range(100, 120)
    ]
    assert helped(rows).starter is None
    with pytest.raises(DataError, match="it is English"):
        helped(rows, "Brand")


def test_the_starter_spells_values_only_until_the_shop_does():
    bare = helped(BARE, "Color").knowledge
    assert (bare.spelling("Color", "grey"), bare.spelling("Color", "teal")) == ("Gray", "Teal")
    assert bare.with_values([("Color", ["GREY"])], respelled=["Color"]).spelling("Color", "grey") == "GREY"
    few = helped(
        [*BARE, *(labelled(f"Mug {n}, Grey", None, {"Color": ("GREY",)}) for n in range(5))], "Color"
    ).knowledge
    assert (few.spelling("Color", "grey"), few.spelling("Color", "teal")) == ("GREY", None)
    assert "Color" in few.tables.values["teal"]
    assert [it.spelling for it in few.most_frequent("Color", 5)] == ["GREY"]


def test_size_takes_quantities_unless_they_have_a_column():
    rows = [Product("Quorra Body Wash, 12 fl oz")]
    for named, expected in ((["Size"], ("12 fl oz",)), (["Size", "Net content"], ())):
        own = next(it for it in helped(rows, *named).starter.train if it.document.text == rows[0].text)
        assert own.labels["Size"].values == expected
