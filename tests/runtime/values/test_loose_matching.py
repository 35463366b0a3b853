from random import Random

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from runtime.text.document import read_document
from runtime.values.loose_matching import LooseMatcher, locate_words, loose_key


def find(text, *values):
    document = read_document(text)
    matcher = LooseMatcher({loose_key(value): value for value in values})
    return [(document.text[start:end], value) for start, end, _, value in matcher.find(document)]


@pytest.mark.parametrize(
    "spellings",
    [
        ("T-shirt", "Tshirts", "tshirt"),
        ("moss-green", "Moss Green", "moss_green"),
        ("Café", "cafe"),
        ("Men's Boots", "Mens boot", "men boots"),
        ("Brush", "Brushes"),
        ("Battery", "batteries"),
        ("pantalón", "Pantalones"),
        ("QRS-77-B", "QRS77B"),
    ],
)
def test_spellings_of_one_value_meet(spellings):
    assert len(set(map(loose_key, spellings))) == 1


@pytest.mark.parametrize(("one", "other"), [("1.5 l", "15 l"), ("A+", "A"), ("Cape", "Cap"), ("Model S", "Model")])
def test_different_values_stay_apart(one, other):
    assert loose_key(one) != loose_key(other)


def test_values_are_found_in_other_spellings():
    assert find("Moss Green T-Shirt", "Tshirts", "moss-green") == [("Moss Green", "moss-green"), ("T-Shirt", "Tshirts")]


def test_no_match_crosses_fields_or_takes_a_unit_for_a_size():
    assert find({"title": "Jug 2L moss", "description": "green glaze"}, "moss-green", "L") == []


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(["Box", "es", "s", "É", "12", "'s", " ", "-", ",", "+", "茶"]), max_size=8))
def test_a_match_has_the_key_of_its_words(pieces):
    document = read_document("".join(pieces))
    size = len(document.text)
    keys = {loose_key(document.text[start:end]) for start in range(size) for end in range(start, size + 1)}
    for start, end, key, _ in LooseMatcher(dict.fromkeys(keys - {""})).find(document):
        assert loose_key(document.text[start:end]) == key
        assert document.boundaries[start] and document.boundaries[end]


UNSPACED = r"\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\U0010ffff"
NUMBER = r"(?<![\w.])\.\d+|(?<!\w[-/:]?)(?:\d{1,3}[-/ ](?=\d\d?/))?\d{1,3}[-/:]\d{1,2}(?![-/.,]?\d)|\d+(?:[.,]\d+)*"
WORD = regex.compile(rf"[^\P{{L}}{UNSPACED}][^\W\d_{UNSPACED}]*(?:'[sS]\b)?|{NUMBER}|\p{{L}}\p{{M}}*|\+")


def test_the_words_are_those_of_the_pattern_that_stored_keys_were_made_with():
    random, pieces = Random(0), [*"aSsé\u0301ß茶กั้कि٣_+''..,--//::   ", "1", "2", "12", "345", "men"]
    for _ in range(5000):
        text = "".join(random.choices(pieces, k=random.randint(1, 9)))
        assert [word[:2] for word in locate_words(text)] == [match.span() for match in WORD.finditer(text)], text
