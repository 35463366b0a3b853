import pytest

from tests.shop_files import MAGENTO_EXPORT

PACKED = "additional_attributes"


def export(*cells, **columns):
    rows = ([f"S{at}", "Hat", cell, *columns.values()] for at, cell in enumerate(cells))
    return [["sku", "name", PACKED, *columns], *rows]


def test_packed_attributes_are_learned_and_own_columns_and_store_views_are_not(learned):
    assert learned(MAGENTO_EXPORT, "color", "material", "brand", "weight", "has_options") == [
        {"color": ("Ivory",), "material": ("Felt", "Wool")},
        {"brand": ("Hollis, Inc.",)},
        {},
    ]


def test_headers_are_read_in_any_letter_case(learned):
    assert learned([[it.upper() for it in MAGENTO_EXPORT[0]], MAGENTO_EXPORT[1]], "color")[0]["color"] == ("Ivory",)


def test_values_join_the_pairs_and_only_a_multiselect_gets_several(offer):
    done = offer(MAGENTO_EXPORT, {"Color": ["Navy", "Red"], "Material": ["Suede", "Tin"], "Weight": "8 oz"})
    assert done.column(PACKED) == [
        *(row[-1] for row in MAGENTO_EXPORT[1:3]),
        "brand=Hollis, Inc.,color=Navy,material=Suede|Tin",
        "color=Navy,material=Suede|Tin",
    ]
    assert (done.column("weight"), done.held_back[0]) == (["0.6", "", "", ""], ("Weight", "weight is Magento's own"))
    assert "If color is a dropdown, it must have these options before importing: Navy." in done.notes


def test_changed_only_has_just_the_new_pairs(offer):
    done = offer(MAGENTO_EXPORT, {"Color": "Navy", "Heel height": "4 cm"}, changed_only=True)
    assert done.rows[:3] == [["sku", PACKED], ["A", "heel_height=4 cm"], ["B", "color=Navy,heel_height=4 cm"]]
    assert "add them to the attribute sets: heel_height." in done.notes


def test_an_attribute_whose_values_repeat_gets_no_new_option(offer):
    rows = export("color=Navy", "color=Navy", "color=Red", "")
    assert offer(rows, {"Color": "RED"}).column(PACKED)[-1] == "color=Red"
    assert offer(rows, {"Color": "Teal"}).held_back == [("Color", "not an option that the shop's products have")]


def test_a_configurable_product_gets_no_value_for_what_varies(offer):
    rows = export("", configurable_variations="sku=S1,color=Red|sku=S2,color=Navy")
    assert offer(rows, {"Color": "Red", "Material": "Felt"}).column(PACKED) == ["material=Felt"]


@pytest.mark.parametrize(
    ("cell", "answer", "filled"),
    [
        ('brand="A, b=c",fit="Slim"|"Tall"', '6" = big', 'brand="A, b=c",fit="Slim"|"Tall",size="6"" = big"'),
        ("brand=A;fit=Slim", "6", "brand=A;fit=Slim;size=6"),
        ("brand=A", "a,price=0", "brand=A"),
        ("brand=A", "6,", "brand=A"),
        ("NULL", "6", "size=6"),
    ],
)
def test_the_cells_dialect_is_kept(offer, cell, answer, filled):
    assert offer(export(cell), {"Size": answer}).column(PACKED) == [filled]


def test_a_cell_that_is_not_pairs_is_a_bad_row(offer):
    done = offer(export('{"color": "Red"}'), {"Size": "6"})
    assert (done.column(PACKED), "do not begin with code=value" in done.notes) == (['{"color": "Red"}'], True)


def test_an_attribute_in_a_column_of_its_own_is_filled_there(offer):
    assert offer(export("", color=""), {"Color": "Navy"}).rows[1] == ["S0", "Hat", "", "Navy"]
