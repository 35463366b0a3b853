import pytest

from runtime import DataError
from tests import importers
from tests.shop_files import COLOR, MATERIAL, SHOPIFY_EXPORT


def export(column, *cells):
    """Products whose one field has these cells, and a last one in which it is blank."""
    rows = ([f"hat-{at}", "Hat", "Hats", "Title", cell] for at, cell in enumerate([*cells, ""]))
    return [["Handle", "Title", "Product Category", "Option1 Name", column], *rows]


def test_fields_are_learned_under_their_names(learned):
    known = ("Vendor", "Type", "Color", "Material", "Google Shopping / Gender")
    assert learned(SHOPIFY_EXPORT, *known)[0] == dict(
        zip(known, [("Vesna",), ("Mules",), ("navy", "ocean-blue"), ("Felt",), ("male",)], strict=True)
    )


def test_vendor_type_and_google_cells_are_filled_in_place(offer):
    done = offer(SHOPIFY_EXPORT, {"Vendor": "Hollis", "Type": ["Loafers", "Shoes"], "Gender": "Women's"})
    assert done.rows[0] == SHOPIFY_EXPORT[0]
    assert done.column("Vendor") == ["Vesna", "Hollis", "", "Hollis", "Pellam"]
    assert done.column("Type") == ["Mules", "Loafers", "", "Boots", "Pots"]
    assert done.column("Google Shopping / Gender") == ["male", "female", "", "female", "female"]


def test_a_category_metafield_gets_only_the_shops_handles(offer):
    done = offer(SHOPIFY_EXPORT, {"Color": ["Ocean Blue", "Teal", "NAVY"]})
    assert done.column(COLOR) == ["navy; ocean-blue", "ocean-blue; navy", "", "ocean-blue; navy", ""]
    assert offer(export(COLOR, "blue-2"), {"Color": "Blue"}).column(COLOR)[-1] == "blue-2"
    assert offer(export(COLOR, "blue-2", "blue-2", "blue"), {"Color": "Blue"}).column(COLOR)[-1] == "blue"


@pytest.mark.parametrize("category", ["", "Uncategorized"])
def test_a_product_with_no_category_gets_no_category_metafield(offer, category):
    rows = export(COLOR, "navy")
    rows[1][2] = rows[2][2] = category
    assert offer(rows, {"Color": "navy"}).held_back == [("Color", "the product has no Product Category")]


def test_what_the_category_holds_back_is_told_though_the_model_would_not_have_asked(offer):
    done = offer(SHOPIFY_EXPORT, {"Color": "navy", "Type": "Pots"}, categories={"Shoes": ["Color"], "Pots": ["Type"]})
    assert done.held_back == [("Color", "no product of its Product Category has this metafield")]


@pytest.mark.parametrize(
    ("path", "cell", "why"),
    [
        ("reviews.rating_count", "'12", "ratings"),
        ("custom.style", '{"value":"4.5","scale_max":"5.0"}', "JSON"),
        ("custom.style", '["Wool","Silk"]', "JSON"),
        ("custom.style", "gid://shopify/Page/1", "references"),
        ("custom.style", "styles.casual; styles.formal", "references"),
        ("custom.style", "hat-1", "references"),
        ("custom.related_items", "", "references"),
        ("custom.package_size", "Small", "packaging"),
        ("custom.style", "One\nTwo", "long text"),
        ("shopify--discovery--product_search_boost.queries", "hat", "an app's data"),
        ("someapp.style", "", "an app's data"),
    ],
)
def test_what_is_not_plain_text_is_neither_learned_nor_written(offer, learned, path, cell, why):
    rows = export(f"Style (product.metafields.{path})", cell)
    assert learned(rows, "Style") == [{}, {}]
    done = offer(rows, {"Style": "Casual"})
    assert (done.rows, done.held_back[-1]) == (rows, ("Style", f"the metafield holds {why}"))


@pytest.mark.parametrize(
    ("cells", "answer", "written"),
    [
        (["'12", "8"], "40", "40"),
        (["12", "8"], "4.5", ""),
        (["1.5"], "4 cm", ""),
        (["TRUE", "FALSE"], "true", "TRUE"),
        (["TRUE"], "Yes", ""),
        (["slim-fit", "loose"], "Boxy", ""),
        (["Wool; Silk"], ["Felt", "Tin"], "Felt; Tin"),
        (["Wool"], "=cmd()", ""),
    ],
)
def test_a_value_must_be_of_the_type_that_the_cells_show(offer, cells, answer, written):
    assert offer(export(MATERIAL, *cells), {"Material": answer}).column(MATERIAL)[-1] == written


def test_packaging_and_other_own_columns_are_left_alone(offer, learned):
    rows = export("Packed product weight", "2")
    assert learned(rows, "Packed product weight") == [{}, {}]
    assert offer(rows, {"Packed product weight": "3"}).column("Packed product weight") == ["2", ""]


def test_a_linked_metafield_is_not_written_and_changed_only_never_has_variants(offer, learned):
    rows = [list(row) for row in SHOPIFY_EXPORT]
    rows[2][5:8] = "Shade", "navy", "product.metafields.shopify.color-pattern"
    assert "Shade" not in learned(rows, "Shade")[1]
    done = offer(rows, {"Color": "navy", "Material": "Wool"}, changed_only=True)
    assert (done.column("Handle"), done.column(COLOR)) == (["boot"], ["navy"])
    assert not any(column.startswith(("Option", "Variant")) for column in done.rows[0])
    assert importers.shopify(rows, done.rows)["boot"][MATERIAL] == "Wool"
    assert "1 filled product, such as loafer, with an option linked to Color" in done.notes
    done = offer(rows, {"Material": "Wool"}, changed_only=True)
    assert importers.shopify(rows, done.rows)["loafer"][MATERIAL] == "Wool"


def test_two_fields_of_one_name_stay_apart(offer, learned):
    standard = "Material (product.metafields.shopify.material)"
    rows = [["Handle", "Title", "Product Category", MATERIAL, standard], ["a", "Felt wool", "Hats", "Felt", "wool"]]
    assert learned(rows) == [{MATERIAL: ("Felt",), standard: ("wool",)}]
    done = offer([*rows, ["b", "Cap", "Hats", "", ""]], {MATERIAL: "Tin", standard: "wool"})
    assert done.rows[-1][-2:] == ["Tin", "wool"]


def test_a_metafields_header_is_read_in_any_letter_case(offer):
    assert offer(export(COLOR.upper(), "navy"), {"Color": "Navy"}).column(COLOR.upper()) == ["navy", "navy"]


def test_a_translated_metafield_is_found_by_its_key(offer):
    column = "Tejido (product.metafields.shopify.fabric)"
    assert offer(export(column, "lana"), {"Fabric": "Lana"}).column(column) == ["lana", "lana"]


def test_new_metafields_get_distinct_keys_and_only_with_a_value(offer):
    rows = export("Other (product.metafields.custom.unrelated)", "Wool")
    done = offer(rows, {"Größe (EU)": "40", "Grosse EU!": "41", "色": "紺", "Finish": "=no"})
    assert done.rows[0][5:7] == [
        "Größe EU (product.metafields.custom.grosse_eu)",
        "Grosse EU! (product.metafields.custom.grosse_eu_2)",
    ]
    assert len(done.rows[0]) == 8
    assert done.notes.count("custom.") == 3


def test_changed_only_has_no_prices_or_variants_and_keeps_a_draft_a_draft(offer):
    assert offer(SHOPIFY_EXPORT, {"Vendor": "Hollis"}, changed_only=True).rows == [
        ["Handle", "Title", "Vendor", "Status"],
        ["loafer", "Hollis Suede Loafer, Navy", "Hollis", "draft"],
    ]


def test_a_changed_product_needs_a_handle(offer):
    rows = export(MATERIAL)
    rows[1][0] = ""
    with pytest.raises(DataError, match="Row 2 has no Handle"):
        offer(rows, {"Material": "Felt"}, changed_only=True)


def test_a_brand_goes_to_a_blank_vendor_unless_it_has_a_metafield(offer):
    done = offer(SHOPIFY_EXPORT, {"Brand": "Crocs"})
    assert (done.rows[0], done.column("Vendor")) == (SHOPIFY_EXPORT[0], ["Vesna", "Crocs", "", "Hollis", "Pellam"])
    rows = [["Handle", "Title", "Vendor", "Brand (product.metafields.custom.brand)"], ["a", "Hat", "", ""]]
    assert offer(rows, {"Brand": "Crocs"}).rows[1] == ["a", "Hat", "", "Crocs"]
