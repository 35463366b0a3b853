import tracemalloc

import pytest

from runtime import DataError
from runtime.catalogue.columns import ColumnChoice
from runtime.catalogue.formats import open_table
from tests.shop_files import GOOGLE_FEED, as_feed

RSS = '<rss xmlns:g="http://base.google.com/ns/1.0"><channel><item><g:id>1</g:id><title>Hat</title>{}</item></channel></rss>'


@pytest.mark.parametrize("feed", [GOOGLE_FEED, as_feed(GOOGLE_FEED), as_feed(GOOGLE_FEED, atom=True)])
def test_only_what_describes_the_product_is_learned(learned, feed):
    assert learned(feed, "color", "gender", "availability")[0] == {"color": ("Ivory", "Tan"), "gender": ("male",)}


@pytest.mark.parametrize(
    ("attribute", "answer", "written"),
    [
        ("Gender", "Men's", "male"),
        ("Gender", "Dogs", None),
        ("Age Group", "Adults", "adult"),
        ("Age Group", "3-5 years", None),
        ("Colour", ["Navy, White", "Red", "Tan"], "Navy/White/Red"),
        ("Color", ["a" * 40, "b" * 40, "c" * 40], f"{'a' * 40}/{'b' * 40}"),
        ("Color", "a" * 41, None),
        ("Color", "#ff0000", None),
        ("Color", "Multicolor", None),
        ("Color", "紺", "紺"),
        ("Material", ["Cotton", "Wool", "Silk", "Tin"], "Cotton/Wool/Silk"),
        ("Material", "a" * 201, None),
        ("Pattern", ["Striped", "Dotted"], "Striped"),
        ("Size", "S, M", "S/M"),
        ("Size", "4,5", "4,5"),
        ("Flavor", "Mint", None),
        ("Price", "9 USD", None),
    ],
)
def test_values_keep_to_googles_rules(offer, attribute, answer, written):
    done = offer([row[:6] for row in GOOGLE_FEED[:2]], {attribute: answer}, suffix=".tsv")
    assert (done.rows[1][6:], bool(done.held_back)) == ([written] if written else [], not written)


@pytest.mark.parametrize(
    ("given", "filled"),
    [
        ("<g:color/>", "<g:color>R&amp;ot</g:color>"),
        ('<g:color a="/>" />', '<g:color a="/>" >R&amp;ot</g:color>'),
        ("<g:color><![CDATA[ ]]></g:color><!-- é -->", "<g:color>R&amp;ot</g:color><!-- é -->"),
        ("<g:color>Navy</g:color>", "<g:color>Navy</g:color>"),
        ("<g:shipping><g:color/></g:shipping>", "<g:shipping><g:color/></g:shipping><g:color>R&amp;ot</g:color>"),
        ('<c:color xmlns:c="urn:c"/>', '<c:color xmlns:c="urn:c"/><g:color>R&amp;ot</g:color>'),
    ],
)
def test_an_element_is_set_in_place_and_no_other_byte_changes(offer, given, filled):
    assert offer(RSS.format(given), {"Color": "R&ot"}, suffix=".xml").out.read_text("utf-8") == RSS.format(filled)


def test_googles_namespace_is_used_by_its_prefix_or_declared(offer):
    feed = RSS.replace("g:", "x:").replace(":g", ":x")
    assert offer(feed.format(""), {"Color": "Red"}, suffix=".xml").out.read_text() == feed.format(
        "<x:color>Red</x:color>"
    )
    done = offer("<rss><item><title>Hat</title></item></rss>", {"Color": "Red"}, suffix=".xml")
    assert '<g:color xmlns:g="http://base.google.com/ns/1.0">Red</g:color></item>' in done.out.read_text()


@pytest.mark.parametrize(
    ("encoding", "written"), [("iso-8859-1", "é&#32058;"), ("utf-16", "é紺"), ("utf-8-sig", "é紺")]
)
def test_a_feed_keeps_its_encoding(offer, encoding, written):
    feed = f'<?xml version="1.0" encoding="{encoding.removesuffix("-sig")}"?>\r\n<!-- ü -->' + RSS
    done = offer(feed.format(""), {"Color": "é紺"}, suffix=".xml", encoding=encoding)
    assert done.out.read_bytes() == feed.format(f"<g:color>{written}</g:color>").encode(encoding)


@pytest.mark.parametrize(
    ("xml", "message"),
    [
        ('<!DOCTYPE rss [<!ENTITY a "aa">]>' + RSS.format("<g:color>&a;</g:color>"), "entity of its own, 'a'"),
        ('<!DOCTYPE rss [<!ENTITY a SYSTEM "in.xml">]>' + RSS.format(""), "entity of its own, 'a'"),
        ('<!DOCTYPE rss SYSTEM "rss.dtd">' + RSS.format("<g:color>&nbsp;</g:color>"), "entity of its own, 'nbsp'"),
        (RSS.format("<g:color>R & B</g:color>"), "not well-formed.*line 1"),
        (RSS.format("")[:-6], "not well-formed"),
        ('<?xml version="1.0"?><products/>', "only RSS and Atom"),
        ("<rss><channel/></rss>", "no <item>"),
    ],
)
def test_bad_xml_is_refused_with_the_cause(offer, xml, message):
    with pytest.raises(DataError, match=message):
        offer(xml, {"Color": "Red"}, suffix=".xml")


def test_a_long_feed_is_copied_in_little_memory(tmp_path):
    rows = [["id", "title"], *([str(number), "é" * 1000] for number in range(3000))]
    (source := tmp_path / "in.xml").write_text(as_feed(rows), encoding="utf-8")
    tracemalloc.start()
    with open_table(source, ColumnChoice().hints) as feed:
        feed.copy(tmp_path / "out.xml", [], lambda number: {"color": f"No {number}"})
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < source.stat().st_size / 3
    expected = [[*rows[0], "color"], *([*row, f"No {at}"] for at, row in enumerate(rows[1:], 1))]
    assert (tmp_path / "out.xml").read_text("utf-8") == as_feed(expected)
