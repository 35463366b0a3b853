"""What ave-extract writes with a real model goes through each shop's importer, and bare columns do not."""

from pathlib import Path

import pytest

from runtime.commands import extract
from tests import importers
from tests.importers import Rejected
from tests.shop_files import (
    COLOR,
    GOOGLE_FEED,
    MAGENTO_EXPORT,
    MATERIAL,
    SHOPIFY_EXPORT,
    WOOCOMMERCE_EXPORT,
    as_csv,
    as_feed,
    from_csv,
)

either_way = pytest.mark.parametrize("options", [[], ["--changed-only"]], ids=["whole", "changed only"])
MAGENTO_ATTRIBUTES = {"color": None, "material": None, "brand": None}


@pytest.fixture
def fill(model, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def fill(text, suffix, attributes, *more):
        Path(f"in{suffix}").write_text(text, encoding="utf-8")
        assert (
            extract.main([str(model), f"in{suffix}", "--out", f"out{suffix}", "--attributes", attributes, *more]) == 0
        )
        return Path(f"out{suffix}")

    return fill


def with_columns(rows, header, *cells):
    """As we once wrote a shop's file: new columns on the right, here with cells for the product of row 3."""
    blank = [""] * len(header)
    return [row + (header if at == 0 else list(cells) if at == 2 else blank) for at, row in enumerate(rows)]


def gained(before, after):
    assert all(after[product].items() >= cells.items() for product, cells in before.items())
    new = {
        product: {name: it for name, it in after[product].items() if name not in before[product]} for product in after
    }
    return {product: cells for product, cells in new.items() if cells}


@either_way
def test_shopify(fill, options, capsys):
    out = fill(as_csv(SHOPIFY_EXPORT), ".csv", "Color,Material,Capacity", "--review", "review.csv", *options)
    assert "  Capacity: custom.capacity" in capsys.readouterr().err
    shop = importers.shopify(SHOPIFY_EXPORT, from_csv(out), ["custom.capacity"])
    assert gained(importers.shopify(SHOPIFY_EXPORT, SHOPIFY_EXPORT), shop) == {
        "loafer": {COLOR: "navy", MATERIAL: "Suede"},
        "boot": {MATERIAL: "Leather"},
        "kettle": {"Capacity (product.metafields.custom.capacity)": "500ml"},
    }
    review = {
        (it["id"], it["attribute"]): it["status"] for it in importers.records(from_csv(Path("review.csv"), "utf-8-sig"))
    }
    assert review["boot", "Color"] == "not a handle that the shop uses"
    assert review["kettle", "Color"] == "no product of its Product Category has this metafield"


@either_way
def test_woocommerce(fill, options):
    out = fill(as_csv(WOOCOMMERCE_EXPORT), ".csv", "Color,Material", *options)
    before, after = (importers.woocommerce(WOOCOMMERCE_EXPORT, it) for it in (WOOCOMMERCE_EXPORT, from_csv(out)))
    assert gained(before, after) == {
        "2": {"pa_Color": ["Navy"], "Material": ["Suede"]},
        "4": {"pa_Color": ["Olive"]},
        "5": {"pa_Color": ["Black"]},
    }


@either_way
def test_magento(fill, options):
    out = fill(as_csv(MAGENTO_EXPORT), ".csv", "Color,Material,Weight", *options)
    before, after = (
        importers.magento(MAGENTO_EXPORT, it, MAGENTO_ATTRIBUTES) for it in (MAGENTO_EXPORT, from_csv(out))
    )
    assert gained(before, after) == {("B", ""): {"color": "Navy", "material": "Suede"}}


@either_way
@pytest.mark.parametrize("kind", ["tsv", "txt", "rss", "atom"])
def test_google(fill, options, kind):
    attributes = "Color,Material,Gender,Flavor"
    if kind in ("tsv", "txt"):
        upload = from_csv(fill(as_csv(GOOGLE_FEED, delimiter="\t"), f".{kind}", attributes, *options), delimiter="\t")
    else:
        upload = importers.feed_rows(
            fill(as_feed(GOOGLE_FEED, kind == "atom"), ".xml", attributes, *options).read_text()
        )
    before, after = (importers.google(GOOGLE_FEED, it) for it in (GOOGLE_FEED, upload))
    assert gained(before, after) == {"B": {"color": "Navy", "material": "Suede", "gender": "female"}}


def test_the_importers_refuse_bare_columns_and_local_copies():
    with pytest.raises(Rejected, match="no defined metafield"):
        importers.shopify(SHOPIFY_EXPORT, with_columns(SHOPIFY_EXPORT, ["Color"], "Navy"))
    slot = [f"Attribute 2 {part}" for part in ("name", "value(s)", "visible", "global")]
    with pytest.raises(Rejected, match="local beside a global"):
        importers.woocommerce(WOOCOMMERCE_EXPORT, with_columns(WOOCOMMERCE_EXPORT, slot, "Color", "Navy", "1", "0"))
    with pytest.raises(Rejected, match="Column names"):
        importers.magento(MAGENTO_EXPORT, with_columns(MAGENTO_EXPORT, ["Color"], "Navy"), MAGENTO_ATTRIBUTES)
    with pytest.raises(Rejected, match="is not a gender"):
        importers.google(GOOGLE_FEED, [*GOOGLE_FEED[:2], [*GOOGLE_FEED[2][:-1], "Women's"]])


@pytest.mark.parametrize("shop", ["fashion", "furniture", "spanish"])
@either_way
def test_real_shopify_exports(fill, public_data, shop, options, capsys):
    export = from_csv(public_data / "shop-exports" / f"shopify-{shop}.csv", "utf-8-sig")
    out = fill(as_csv(export), ".csv", "Color,Material", "--min-confidence", "0.3", *options)
    shop = importers.shopify(export, from_csv(out), ["custom.material"])
    gained(importers.shopify(export, export), shop)


def test_changed_only_of_a_plain_table_has_its_ids_or_else_its_text(fill):
    rows = [["sku", "title", "price", "Color"], ["007", "Loafer, Navy", "5", ""], ["008", "Boot, Olive", "6", "Moss"]]
    assert from_csv(fill(as_csv(rows), ".csv", "Color", "--changed-only")) == [["sku", "Color"], ["007", "Navy"]]
    out = fill(as_csv([row[1:] for row in rows]), ".csv", "Color", "--changed-only")
    assert from_csv(out) == [["title", "Color"], ["Loafer, Navy", "Navy"]]


def test_changed_only_needs_a_table(model, capsys):
    assert extract.main([str(model), "-", "--changed-only"]) == 1
    assert "--changed-only needs a table" in capsys.readouterr().err
