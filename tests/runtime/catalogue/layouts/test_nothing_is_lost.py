"""Whatever the model answers, and whichever cells are blank, the importer takes the file and the shop loses nothing."""

from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests import importers
from tests.shop_files import COLOR, GOOGLE_FEED, MAGENTO_EXPORT, MATERIAL, SHOPIFY_EXPORT, WOOCOMMERCE_EXPORT, as_feed

NAMES = ["Color", "Material", "Gender", "Size", "Pattern", "Vendor", "Type", "Weight", "Title", "Größe", "色"]
WORDS = ["Navy", "ocean blue", "Men", "male", "Felt", "Wool", "-20°C", "=1+1", "7", "x" * 45, "Red, White"]
values = st.sampled_from(WORDS) | st.text('ab ,;|/="<&\\\t\né色', min_size=1).filter(str.strip).map(str.strip)
answers = st.dictionaries(st.sampled_from(NAMES), st.lists(values, min_size=1, max_size=5, unique=True), min_size=1)


class Anything(dict):
    """The shop has made whatever the notes asked for."""

    def __contains__(self, name):
        return True

    def __missing__(self, name):
        return None


SHOPS = {
    "shopify": (
        SHOPIFY_EXPORT,
        ["Vendor", "Type", COLOR, MATERIAL],
        partial(importers.shopify, definitions=Anything()),
    ),
    "woocommerce": (WOOCOMMERCE_EXPORT, ["Attribute 1 value(s)"], importers.woocommerce),
    "magento": (MAGENTO_EXPORT, ["additional_attributes"], partial(importers.magento, attributes=Anything())),
    "google": (GOOGLE_FEED, ["color", "gender"], importers.google),
}


@st.composite
def exports(draw, shop):
    (header, *rows), blankable, _ = SHOPS[shop]
    rows = [
        ["" if name in blankable and draw(st.booleans()) else it for name, it in zip(header, row, strict=True)]
        for row in rows
    ]
    title = next(at for at, name in enumerate(header) if name.lower() in ("title", "name"))
    for row in rows:
        row[title] += draw(st.sampled_from(["", ', 6" & <b>', " é色"])) if row[title] else ""
    return [header, *rows]


def check_import(importer, export, whole, changed):
    before, after = importer(export, export), importer(export, whole)
    assert all(after[product].items() >= cells.items() for product, cells in before.items())
    assert importer(export, changed) == after


@pytest.mark.parametrize("shop", SHOPS)
@given(st.data(), answers)
@settings(max_examples=40)
def test_no_cell_row_or_column_changes(offer, shop, data, answers):
    export, suffix = data.draw(exports(shop)), ".tsv" if shop == "google" else ".csv"
    whole = offer(export, answers, suffix=suffix).rows
    assert (len(whole), whole[0][: len(export[0])]) == (len(export), export[0])
    for old, new in zip(export[1:], whole[1:], strict=True):
        for name, was, now in zip(export[0], old, new, strict=False):
            assert not was or now == was or (name == "additional_attributes" and now.startswith(f"{was},"))
    check_import(SHOPS[shop][2], export, whole, offer(export, answers, suffix=suffix, changed_only=True).rows)
    assert offer(whole, answers, suffix=suffix, changed_only=True).rows[1:] == []


@given(exports("google"), answers, st.booleans())
@settings(max_examples=40)
def test_a_feed_only_gains_lines(offer, export, answers, atom):
    feed = as_feed(export, atom)
    whole = offer(feed, answers, suffix=".xml").out.read_text(encoding="utf-8")
    lines = iter(whole.splitlines())
    assert all(line in lines for line in feed.splitlines())
    changed = offer(feed, answers, suffix=".xml", changed_only=True).out.read_text(encoding="utf-8")
    check_import(importers.google, export, importers.feed_rows(whole), importers.feed_rows(changed))
