import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.text.document import read_document
from runtime.values.quantities import find_quantities


def read(text):
    return [(each.number, each.unit) for each in find_quantities(read_document(text).text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Flask 750ml", [(750, "ml")]),
        ('Ruler 7 3/8"', [(7.375, '"')]),
        ("Hinge 2-1/4 in", [(2.25, "in")]),
        ("Bolt 1½ inch", [(1.5, "inch")]),
        ("Wire .8 mm", [(0.8, "mm")]),
        ("Heater 1,100 W", [(1100, "w")]),
        ("Glas 0,1 l", [(0.1, "l")]),
        ("Tank 1.234,5 l", [(1234.5, "l")]),
        ("Akku 10 000 mAh", [(10, ""), (10000, "mah")]),
        ("Four 1 100 W", [(1, ""), (1100, "w"), (100, "w")]),
        ("Kit 2x16GB", [(2, "gb"), (16, "gb")]),
        ("Crate 40 x 30 x 22.5 cm", [(40, "cm"), (30, "cm"), (22.5, "cm")]),
        ("Tape 30/60 GB", [(30, "gb"), (60, "gb")]),
        ("Card 4inx6in", [(4, "in"), (6, "in")]),
        ("Soap 8 fl. oz", [(8, "fl. oz")]),
        ("大米500克装", [(500, "克")]),
        ("Agent 007 v1.2.3", []),
    ],
)
def test_numbers_are_read_with_their_units(text, expected):
    assert read(text) == expected


def test_an_ambiguous_mark_has_both_readings():
    assert [(each.number, each.comma_number) for each in find_quantities("1,100 or 1.100")] == [
        (1100, 1.1),
        (1.1, 1100),
    ]


def test_a_quantity_knows_its_neighbours():
    first, second = find_quantities('Desk: 48"W x 30"D')
    assert (first.before, first.after, first.place) == ("desk", "w", "x 1/2")
    assert (second.after, second.place) == ("d", "x 2/2")


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.text('0123 .,/-xXmG"é克٣\n', max_size=20))
def test_quantities_lie_in_order_inside_any_text(text):
    document = read_document(text)
    found = find_quantities(document.text, document.boundaries)
    assert [each.start for each in found] == sorted(each.start for each in found)
    for each in found:
        assert 0 <= each.before_start <= each.start < each.number_end <= each.end <= len(document.text)
