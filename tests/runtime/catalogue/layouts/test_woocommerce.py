import pytest

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.reading import read_catalogue
from tests.shop_files import WOOCOMMERCE_EXPORT, as_csv, table

FRENCH = [
    *("ID", "Type", "UGS", "Nom", "Tarif régulier", "Nom de l’attribut 1", "Valeur(s) de l’attribut 1 "),
    *("Attribut 1 visible", "Attribut 1 global", "Attribut 1 par défaut"),
]
# A language of which we know no word.
FINNISH = table("""
    Tunnus|Tyyppi|Koodi|Tuote|Julkaistu|Esillä|Näkyvyys|Lyhyt|Kuvaus|Hinta|Määritteen 1 nimi|Määritteen 1 arvot|Määrite 1 näkyy|Määrite 1 yleinen|Määritteen 1 oletus
    1 | variable        | A  | Hattu | 1  | 0 | visible | Villaa | Lämmin | 5 | Väri | Punainen | 1 | 1 | Punainen
    2 | variation       | A1 | Hattu | 1  | 0 | visible |        |        | 5 | Väri | Punainen |   | 1 |
    3 | simple, virtual | B  | Lakki | -1 | 0 | hidden  |        |        | 6 |      |          |   |   |
""")  # noqa: E501


def test_an_attribute_stays_global_and_empty_slots_are_filled(offer):
    assert [row[5:] for row in offer(WOOCOMMERCE_EXPORT, {"Color": ["Navy", "Red, dark"]}).rows[2:]] == [
        ["Size", "40, 41", "1", "1", "40", "Color", "Navy, Red\\, dark", "1", "1"],
        ["Size", "40", "", "1", "", "", "", "", ""],
        ["Color", "Navy, Red\\, dark", "0", "1", "", "", "", "", ""],
        ["Color", "Navy, Red\\, dark", "1", "1", "", "", "", "", ""],
    ]


def test_the_exporters_apostrophe_is_not_part_of_a_value(offer, learned):
    done = offer(WOOCOMMERCE_EXPORT, {"Cold": "-20°C"})
    assert done.rows[-1][5:7] == ["Cold", "'-20°C"]
    assert learned(done.rows, "Cold")[-1] == {"Cold": ("-20°C",)}


def test_new_slots_are_named_in_the_exports_language(offer):
    done = offer([FRENCH, *WOOCOMMERCE_EXPORT[1:]], {"Color": "Navy"}, changed_only=True)
    assert done.rows[0] == [
        *("ID", "UGS", "Nom de l’attribut 1", "Valeur(s) de l’attribut 1", *FRENCH[7:]),
        *("Nom de l’attribut 2", "Valeur(s) de l’attribut 2", "Attribut 2 visible", "Attribut 2 global"),
    ]
    assert done.column("ID") == ["2", "4", "5"]


def test_an_export_is_known_by_its_structure_alone(offer, tmp_path):
    (path := tmp_path / "export.csv").write_text(as_csv(FINNISH), encoding="utf-8")
    product = read_catalogue(path, ColumnChoice(attributes=["Väri"])).products[0]
    assert (product.id, product.text) == ("A", {"Tuote": "Hattu", "Lyhyt": "Villaa", "Kuvaus": "Lämmin"})
    assert product.labels["Väri"].values == ("Punainen",)
    assert offer(FINNISH, {"Väri": "Musta"}, changed_only=True).rows == [
        ["Koodi", *FINNISH[0][10:]],
        ["B", "Väri", "Musta", "1", "1", ""],
    ]


def test_a_translated_export_with_no_attributes_is_refused(offer):
    with pytest.raises(DataError, match="would delete"):
        offer([FRENCH[:5], *(row[:5] for row in WOOCOMMERCE_EXPORT[1:])], {"Color": "Navy"})


def test_a_translated_export_whose_slots_were_reordered_is_refused(offer):
    order = [5, 3, 8, 1, 6, 0, 7]
    with pytest.raises(DataError, match="would delete"):
        offer([[row[at] for at in order] for row in [FRENCH, *WOOCOMMERCE_EXPORT[1:]]], {"Color": "Navy"})


def test_a_plain_table_with_numbered_columns_is_not_taken_for_one(offer):
    rows = table("""
        id | type | title | Image 1 | Image 1 alt | Image 1 shown | Image 1 main | Color
        1  | Hat  | Cap   | a.jpg   | A cap       | 1             | 0            |
    """)
    assert offer(rows, {"Color": "Navy"}).rows[1][7:] == ["Navy"]
