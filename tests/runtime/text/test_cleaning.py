import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime import InputError
from runtime.text.cleaning import clean
from runtime.text.document import MAX_CHARACTERS, read_document, value_key

FRAGMENTS = [
    "<p>",
    ".a{b:c}",
    "{",
    "</b>",
    "<",
    ">",
    "&amp;",
    "&",
    ";",
    "é",
    "e\u0301",
    "👩‍🚀",
    "Ｒ",
    "\ud800",
    "\u200b",
    " ",
    "\n",
    "a",
    "7",
]
messy_text = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=20).map("".join)


@pytest.mark.parametrize(
    ("original", "cleaned"),
    [
        ("<p>Black <b>floor</b> lamp</p>", "Black floor lamp"),
        ('<li class="a">Red</li><li>Large</li>', "Red\nLarge"),
        ("<style>p {color: red}</style>Mug<!-- blue --><SCRIPT>x</script>", "Mug"),
        ('<b>Bl</b>ack <i>1</i>0<span title="a>b">Red</span><span>Large</span>', "Black 10 Red Large"),
        ("size <S> in <Red>, a < b > c", "size <S> in <Red>, a < b > c"),
        ("Men&#39;s B&amp;Q &amp;amp; Co&nbsp;&#x41; &bogus; R&D", "Men's B&Q & Co A &bogus; R&D"),
        ("ＲＥＤ　１２ｃｍ ｼｬﾂ", "RED 12cm シャツ"),
        ("Cafe\u0301", "Café"),
        ('[fusion_text][button color="red"]Mug[/button] [b]Tall[/b] [row]x', "Mug\nTall\nx"),
        ('Mug [button big round color="red"] [su_note color="red" link="a[1]"] tall', "Mug\ntall"),
        ('Mug <x-swatch color="red"> <option value="teal"> <Red>', "Mug <Red>"),
        ("Tall mug ![photo](/red.jpg) see www.shop.example/red-mug", "Tall mug\nsee"),
        ("2<sup>3</sup>/<sub>4</sub> lb", "2 3 / 4 lb"),
        ("Mug [Red] [2 pack] [new]", "Mug [Red] [2 pack] [new]"),
        ("\x1b[1;31mRed\x1b[0m mug \x1b[32m8", "Red mug 8"),
        ("Mug {{ product.color }} {% if red %} {sic}", "Mug\n{sic}"),
        ("&lt;p style=&quot;color:red&quot;&gt;Mug&lt;/p&gt;", "Mug"),
        ("Mug https://shop.example/red-mug.jpg #DIV/0! #2", "Mug\n#2"),
        ("Tall mug.a{color:navy}Pours well", "Tall mug\nPours well"),
        ("Oak table p { color: navy; } h1, .red > a:hover, #teal td{COLOR: #fff} Dry", "Oak table\nDry"),
        ("Mug /* red */ @media (max-width: 9em) { .a{color:navy} *{top:0} } tall", "Mug\ntall"),
        ("<div>.a{color:navy}</div><p>p{color:red}Mug", "Mug"),
        ("&lt;style&gt;td{color:navy}&lt;/style&gt;Mug", "Mug"),
        ("Mug {color: navy; font-size: 9px} tall .a{color:red; backgr", "Mug\ntall"),
        ('Mug <span style="color: navy; font-we', "Mug <span"),
        ("Mug p style='color:navy' tall", "Mug p\ntall"),
        ('Mug {color: navy} {"size": "L"} style="Boho"', 'Mug {color: navy} {"size": "L"} style="Boho"'),
        ("red🔥hot Nike™ 20°C", "red 🔥 hot Nike ™ 20°C"),
        ("Men’s 1½” – new", "Men's 1 1/2\" - new"),
        (" so\u00adft\u200b \t\r\n cap\ud800", "soft cap"),
    ],
)
def test_cleaning(original, cleaned):
    assert clean(original).text == cleaned


@pytest.mark.parametrize(
    ("original", "word", "source"),
    [
        ("<p>Tom &amp; Jerry</p>", "Tom & Jerry", "Tom &amp; Jerry"),
        ("x Cafe\u0301 y", "Café", "Cafe\u0301"),
        ("by 👩‍🚀 crew", "👩", "👩‍🚀"),
        (".a{color:navy} Navy mug", "Navy", "Navy"),
        ("ｘ ＲＥＤ", "RED", "ＲＥＤ"),
    ],
)
def test_offsets_lead_back_to_whole_characters(original, word, source):
    document = read_document(original)
    at = document.text.index(word)
    _, start, end = document.trace(at, at + len(word))
    assert original[start:end] == source


@given(messy_text)
def test_offsets_are_ordered_and_inside_the_original(original):
    cleaned = clean(original)
    assert len(cleaned.starts) == len(cleaned.ends) == len(cleaned.text)
    assert list(cleaned.starts) == sorted(cleaned.starts)
    for character, start, end in zip(cleaned.text, cleaned.starts, cleaned.ends, strict=True):
        assert character.isspace() or 0 <= start < end <= len(original)
    assert cleaned.text == cleaned.text.strip()
    cleaned.text.encode()


@given(st.text(st.characters(max_codepoint=127), max_size=30))
def test_the_ascii_shortcut_agrees_with_the_full_cleaning(text):
    assert clean(text).text == clean(" " + text).text


def test_fields_are_joined_in_the_order_of_training():
    document = read_document(
        {"extra": "c", "Description": "b", "empty": "", "none": None, "title": "a"}, ["title", "description"]
    )
    assert document.text == "a\nb\nc"
    assert read_document({"z": "c", "body": "b", "Title": "a"}).text == document.text
    assert document.trace(2, 3)[0].name == "Description"


def test_spellings_of_one_value_share_a_key():
    assert value_key("100ML") == value_key(" 100 ml ") == value_key("１００ml")
    assert value_key("ΟΔΟΣ") == value_key("οδος")
    assert value_key("24.8") != value_key("24 8")


@pytest.mark.parametrize("text", [None, 7, b"red", {"title": 7}, "x" * (MAX_CHARACTERS + 1)], ids=type)
def test_what_is_not_a_text_is_refused(text):
    with pytest.raises(InputError):
        read_document(text)
