import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from runtime import InputError
from runtime._gazetteer import FEATURES, add_shares, gazetteer_features
from runtime.model.readers.query_expansion import QueryExpansion
from runtime.text.document import read_document, value_key
from runtime.text.windows import split_windows
from runtime.values.knowledge import Knowledge, Tables, ValueStats
from train.models.encoder import load_pretrained

COLOURS = Knowledge(
    Tables(
        values={
            "red": {"Color": ValueStats(2, 4, "Red"), "Brand": ValueStats(1, 1, "RED")},
            "sky blue": {"Color": ValueStats(7, 7, "Sky Blue")},
        }
    )
)


@pytest.fixture(scope="module")
def tokenizer(tiny_encoder):
    return load_pretrained(tiny_encoder()).tokenizer


def found(value, text):
    document = read_document(text)
    matches = Knowledge().with_values([("A", [value])]).find_values(document)
    return [document.text[start:end] for start, end, *_ in matches]


@pytest.mark.parametrize(
    ("value", "text", "expected"),
    [
        ("pu", "putter pu grip", ["pu"]),
        ("S", "there's size S", ["S"]),
        ("8", "24.8 or 8.5 or 1,8", []),
        ("2 lb", "1/2 lb or 1 1/2 lb", []),
        ("1/2 lb", "½ lb or 1 1/2 lb", ["1/2 lb"]),
        ("L", "2L bottle", []),
        ("Oreal", "L'Oreal", ["Oreal"]),
        ("Men", "Women and MEN's", ["MEN"]),
        ("100 ml", "100ML", ["100ML"]),
        ("White", "COLOR: WhiteUPC", ["White"]),
        ("playstation", "PlayStation", ["PlayStation"]),
        ("コットン", "赤いコットンシャツ", ["コットン"]),
        ("red mug", {"title": "red", "body": "mug"}, []),
    ],
)
def test_values_match_on_word_boundaries(value, text, expected):
    assert found(value, text) == expected


phrases = st.lists(st.sampled_from(["a", "Ab", "B", "abc", "12", ".", "-", " ", " ", "赤"]), max_size=4).map("".join)


@given(st.lists(phrases, max_size=8), st.lists(phrases, max_size=5).map("".join))
def test_the_matcher_agrees_with_trying_every_span(values, text):
    document, keys = read_document(text), {value_key(value) for value in values}
    text, cuts = document.text, [at for at in range(len(document.boundaries)) if document.is_edge(at)]

    def is_unit(start, end):
        touches_digit = text[start - 1 : start].isdigit() or text[end : end + 1].isdigit()
        return end - start <= 2 and text[start:end].isalpha() and text[start].isascii() and touches_digit

    spans = [(a, b) for a in cuts for b in cuts if a < b and " " not in (text[a], text[b - 1])]
    expected = [span for span in spans if document.key(*span) in keys and not is_unit(*span)]
    assert [match[:2] for match in Knowledge().with_values([("A", values)]).find_values(document)] == expected


def test_added_values_leave_the_old_knowledge_and_spellings_alone():
    wider = COLOURS.with_values([("Color", {"RED": ["rd"], "Teal": []})])
    assert [wider.spelling("Color", key) for key in ("red", "rd", "teal")] == ["Red", "Red", "Teal"]
    assert wider.tables.values["red"]["Color"] == ValueStats(2, 4, "Red", listed=True)
    assert COLOURS.spelling("Color", "teal") is None
    assert not COLOURS.tables.values["red"]["Color"].listed


@pytest.mark.parametrize("values", ["Teal", [7], None, {"Teal": "tl"}, ["x" * 999]], ids=repr)
def test_values_that_are_not_lists_of_strings_are_refused(values):
    with pytest.raises(InputError, match="Color"):
        COLOURS.with_values([("Color", values)])


def test_the_query_is_the_papers(tokenizer):
    special, name = tokenizer.special, tokenizer.ids("Color")
    blue, red = tokenizer.ids("sky blue"), tokenizer.ids("red")
    expansion = QueryExpansion(tokenizer, COLOURS, 192)
    whole = [special.seen, *name, special.sep, *blue, special.sep, *red, special.sep]
    assert expansion.query("Color").ids == whole
    assert expansion.query("Color", seen=False).ids == [special.unseen, *name, special.sep]
    assert expansion.query("in").ids == [special.unseen, *tokenizer.ids("in"), special.sep]
    assert expansion.query("Color", drop=lambda count: count == 2).ids == [*whole[:-2], special.pad, special.sep]
    assert QueryExpansion(tokenizer, COLOURS, len(name) + 3).query("Color").ids == whole[: len(name) + 3]


def test_gazetteer_features_mark_the_tokens_of_known_values(tokenizer):
    document = read_document("red mug sky blue")
    [window] = split_windows(document, tokenizer.tokenize(document), 64, 8)
    matches = COLOURS.find(document, *window.extent)
    colour, other, again, alone = gazetteer_features(
        [(matches, window.table, ["Color", "Size", "Color"]), (matches, window.table, ["Color"])], 6
    )
    assert np.array_equal(colour, again)
    assert np.array_equal(colour, alone)
    caches = {}, {}, {}
    cached = [gazetteer_features([(matches, window.table, [name])], 6, caches)[0] for name in ("Color", "Size")]
    assert np.array_equal(cached, [colour, other])
    count, share, _, competitor = colour[:, :4].T
    assert count == pytest.approx([0, math.log(3) / 2, 0, math.log(8) / 2, math.log(8) / 2, 0])
    assert share[1] == pytest.approx(2 / 4.5)
    assert competitor == pytest.approx([0, 1 / 1.5, 0, 0, 0, 0])
    assert (colour[:, 4] > 0).tolist() == [False, True, False, True, False, False]
    assert (colour[:, 8] > 0).tolist() == [False, True, False, False, True, False]
    assert not other[:, :3].any()
    assert other[3, 3] == pytest.approx(7 / 7.5)


def test_the_share_prior_adds_the_shares_of_a_value_s_start_end_and_inside():
    random = np.random.default_rng(0)
    logits, features = (random.random((5, 7, size), dtype=np.float32) for size in (3, FEATURES))
    assert add_shares(logits, features, 1.5) == pytest.approx(logits + 1.5 * features[..., [5, 9, 1]])
    with pytest.raises(ValueError, match="differ in shape"):
        add_shares(logits[:4], features, 1.5)
