import pickle
import random

import msgspec
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.catalogue.layouts.base import read_label
from runtime.catalogue.product import Product
from runtime.text.document import read_document
from runtime.values.conventions import Convention
from runtime.values.loose_matching import loose_key
from runtime.values.quantities import find_quantities
from train.data.conventions import align, learn_convention
from train.data.separators import learn_separators

NUMBERS = (3, 5, 7, 9, 12, 14, 18, 22, 27, 31)
COLOURS = ("Moss Green", "Brick Red", "Ink Black", "Sand", "Pale Rose")


def learn(pairs):
    return learn_convention([(read_document(text), [cell]) for text, cell in pairs])


def best(convention, phrase):
    return convention.convert(phrase)[0].value


def aligned(convention, text, value):
    document = read_document(text)
    return [document.text[start:end] for start, end in align(document, value, convention)]


def scanned(convention, text):
    document = read_document(text)
    found = convention.scan(document, find_quantities(document.text, document.boundaries))
    return [each.value for each in sorted(found, key=lambda each: -each.reliability)]


@pytest.fixture(scope="module")
def widths():
    return learn((f'Shelf {n} x {n + 41}", 2 hooks', f"{n * 2.54:.1f}") for n in NUMBERS)


@pytest.mark.parametrize(
    ("write", "phrase", "expected"),
    [
        (lambda name: name.lower().replace(" ", "-"), "Crème Brûlée", "creme-brulee"),
        (lambda name: name.lower().replace(" ", "_"), "Storm Grey", "storm_grey"),
        (str.upper, "Storm Grey", "STORM GREY"),
        (str, "storm-Grey", "storm-Grey"),
    ],
)
def test_a_new_value_takes_the_columns_style(write, phrase, expected):
    assert best(learn((f"Mug, {name}", write(name)) for name in COLOURS * 2), phrase) == expected


def test_plurals_are_learned():
    convention = learn([("Oak Bench", "Benches"), ("Red Lamp", "Lamps"), ("Blue T-shirt", "Tshirts")] * 3)
    assert [best(convention, phrase) for phrase in ("t-shirt", "Caddy", "Box")] == ["Tshirts", "Caddies", "Boxes"]
    assert aligned(convention, "Pine bench, long", "Benches") == ["bench"]


def test_punctuation_is_stripped_from_codes():
    assert best(learn((f"Fan QX-{n}0-B", f"QX{n}0B") for n in NUMBERS), "7714-Z/2") == "7714Z2"


def test_abbreviations_become_aliases_and_implied_values_do_not():
    pairs = [("NW kettle", "North-Wind"), ("Blk trail kettle", "Black"), ("Trail pan", "Black"), ("Red pan", "Red")]
    convention = learn(pairs * 3)
    assert convention.aliases == {"nw": "North-Wind", "blk": "Black"}
    assert aligned(convention, "Pot by NW", "North-Wind") == ["NW"]


def test_a_common_word_is_no_alias_of_the_commonest_value():
    assert not learn([("A coat as warm as fur", "adults")] * 10).aliases


@pytest.mark.parametrize(
    ("text", "cell", "phrase", "expected"),
    [
        ("Stick {}GB", lambda n: f"{n} Gigabytes", "2-TB", "2 Terabytes"),
        ("Stick {}GB", lambda n: f"{n} Gigabytes", "30/60GB", "30/60 Gigabytes"),
        ("Disk {}TB", lambda n: f"{n * 1024}", "512 GB", "512"),
        ("Tea {} oz", lambda n: f"{n * 28.3495:.0f}", "1 lb", "454"),
        ("Tea {} oz", lambda n: f"{int(n * 28.3495)} g", "1 lb", "453 g"),
        ("Screen {}0Hz", lambda n: f"{n}0", "165 Hz", "165"),
        ("Motor {}K", lambda n: f"{n},000", "5.4K", "5,400"),
        ("Topf {},5 Liter", lambda n: f"{n},5 l", "0,75 Liter", "0,75 l"),
        ("Topf {},5 l", lambda n: f"{n}500", "1,125 l", "1125"),
        ("Drill Mk{}", lambda n: f"Mark {n}", "Mk2-Mk4", "Mark 2-Mark 4"),
        ("Pegs, set of {}", lambda n: f"{n}", "1,200/Box", "1200"),
        ("Jam {}oz", lambda n: f"{n}oz", "6 Ounces", "6 Ounces"),
        ("Soap 40{:02}6381333931", lambda n: f"{n:02}63", "40556381000017", "5563"),
    ],
)
def test_quantities_follow_the_column(text, cell, phrase, expected):
    assert best(learn((text.format(n), cell(n)) for n in NUMBERS), phrase) == expected


def test_units_that_no_text_had_are_converted(widths):
    assert [best(widths, phrase) for phrase in ('6 1/4"', "2 ft.", "85 mm", "10")] == ["15.9", "61.0", "8.5", "25.4"]


def test_a_scan_prefers_the_columns_place_in_a_run(widths):
    assert scanned(widths, 'Rack 20 x 10", 4 hooks')[0] == "50.8"


def test_a_place_has_its_unit(widths):
    assert aligned(widths, "Rail, 2 ft long, 61 hooks", "61.0") == ["2 ft"]


def test_chance_matches_give_no_rule_and_no_place():
    draw = random.Random(0).randint
    convention = learn((f"Card {draw(1, 4)} fans {draw(1, 9)} cm", str(draw(1, 4))) for _ in range(200))
    assert convention.quantities is None
    assert aligned(convention, "Card 2 fans 5 cm", "2") == []


@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["oak; ash", "ash", "elm; oak"], "; "),
        (["Oak, Ash", "Ash", "Oak", "Ash, Oak"], ", "),
        (["Nuts, Bolts", "Nuts, Bolts", "Paint"], None),
        (["1,5", "2,5", "1", "5", "2"], None),
        (["2 in / 5 cm", "4 in / 10 cm", "5 cm", "2 in", "4 in", "10 cm"], None),
    ],
)
def test_a_separator_parts_values_that_recur(cells, separator):
    products = [Product("Thing", labels={"Part": read_label(cell, "Thing")}) for cell in cells]
    assert learn_separators(products).get("Part") == separator


def test_a_convention_survives_json_and_pickle(widths):
    assert msgspec.json.decode(msgspec.json.encode(widths), type=Convention) == widths
    assert scanned(pickle.loads(pickle.dumps(widths)), "Rail 2 ft") == ["61.0"]


def test_blank_cells_teach_nothing():
    assert learn([]) == learn([("Mug", " ")]) == Convention()


_PIECES = st.sampled_from(["2", "15", "0", ".5", "1/2", " ", "x", "cm", "in", "-", ",", "/", "Box", "es", "É", "K"])
_PHRASES = st.lists(_PIECES, max_size=5).map("".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(_PHRASES, _PHRASES, _PHRASES), max_size=5))
def test_every_aligned_place_converts_to_its_value(triples):
    pairs = [(f"{a} {b}", cell) for a, b, c in triples for cell in (b, b, c)]
    convention = learn(pairs)
    assert msgspec.json.decode(msgspec.json.encode(convention), type=Convention) == convention
    for text, cell in pairs:
        scanned(convention, text)
        for words in aligned(convention, text, cell):
            assert loose_key(best(convention, words)) == loose_key(cell)
