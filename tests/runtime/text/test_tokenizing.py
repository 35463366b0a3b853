from contextvars import copy_context

import pytest
import regex
from hypothesis import given
from hypothesis import strategies as st

from runtime._words import Edge
from runtime.pausing import on_pause
from runtime.text.document import read_document
from runtime.text.tokenizing import SpecialTokens, Tokenizer
from runtime.text.windows import split_windows
from tests.encoders import make_tokenizer
from tests.runtime.text.test_cleaning import messy_text


@pytest.fixture(scope="module", params=["wordpiece", "bytes", "unigram"])
def tokenizer(request):
    backend = make_tokenizer(request.param).backend_tokenizer
    return Tokenizer(backend.to_str(), SpecialTokens(cls=0, pad=1, sep=2, unk=3, seen=-1, unseen=-2))


def spans(tokenizer, text):
    """Every span that the decoder could return, in the original's spelling."""
    document = read_document(text)
    rows = tokenizer.tokenize(document).table.tolist()
    for index, (start, _, edges, _) in enumerate(rows):
        for _, end, last_edges, _ in rows[index:] if edges & Edge.OPENS else []:
            if last_edges & Edge.WALL:
                break
            if last_edges & Edge.CLOSES:
                field, first, last = document.trace(start, end)
                yield field.original[first:last], first, last


def test_the_tokenizers_own_cut_and_padding_are_ignored(tokenizer):
    assert len(tokenizer.tokenize(read_document("Red " * 300)).ids) >= 300
    assert len(tokenizer.tokenize(read_document("Red")).ids) <= 4


def test_typed_special_tokens_are_text(tokenizer):
    ids = tokenizer.tokenize(read_document("a [SEP] [CLS] [PAD] &lt;pad&gt; &lt;/s&gt; &lt;s&gt;")).ids
    assert {0, 1, 2}.isdisjoint(ids)


def test_spans_are_made_of_whole_words(tokenizer):
    assert {text for text, *_ in spans(tokenizer, "putter 24.8")} == {"putter", "24.8", "putter 24.8"}


@pytest.mark.parametrize(
    "number",
    [
        *("3/4", "¾", "2 3/4", "2-3/4", "2¾", "3⁄4", "3 / 4", ".75", "2 750", "2\u202f750", "2'750", "16:9", "-18°"),
        "3/ 4",
        "3 /4",
        "2 3 / 4",
        "2 and 3/4",
    ],
)
def test_no_span_begins_or_ends_inside_a_number(tokenizer, number):
    parts = {text.rstrip("°") for text, *_ in spans(tokenizer, f"tin, {number} kg") if any(map(str.isnumeric, text))}
    assert all(number.rstrip("°") in part for part in parts)
    assert f"{number} kg" in parts


@pytest.mark.parametrize("text", ["tin,.4 kg", "tin|.4 kg", "tin3/4 kg"])
def test_a_number_stays_whole_where_it_touches_what_is_before_it(tokenizer, text):
    assert "4 kg" not in {span for span, *_ in spans(tokenizer, text)}


@pytest.mark.parametrize(
    ("text", "part"),
    [
        ("size 9 / 4 kg", "4 kg"),
        ("110/220 V", "220 V"),
        ("SPF 30 200 ml", "200 ml"),
        ("set of 4 350 ml", "350 ml"),
        ("B12 500 mg", "500 mg"),
        ("No.8", "8"),
    ],
)
def test_numbers_that_only_stand_side_by_side_stay_apart(tokenizer, text, part):
    assert part in {span for span, *_ in spans(tokenizer, text)}


def test_no_span_crosses_a_field_a_block_or_a_names_colon(tokenizer):
    found = {text for text, *_ in spans(tokenizer, {"title": "Color: Red", "body": "<li>Mug</li><li>Blue</li>"})}
    assert found == {"Color", "Red", "Mug", "Blue"}


def test_a_span_may_be_a_part_of_japanese_text(tokenizer):
    assert "赤" in {text for text, *_ in spans(tokenizer, "赤いコットンシャツ")}


@given(text=messy_text)
def test_no_span_ends_inside_a_character(tokenizer, text):
    inside = {at for match in regex.finditer(r"\X", text) for at in range(match.start() + 1, match.end())}
    for span, start, end in spans(tokenizer, text):
        assert span
        # A mark that follows a space or markup is a character of its own.
        assert start not in inside or text[start - 1] in "\n >;"
        assert end not in inside or text[end - 1] == ";"


@given(words=st.integers(0, 120), size=st.integers(6, 40), longest=st.integers(1, 20))
def test_every_span_lies_whole_in_a_window(tokenizer, words, size, longest):
    longest = min(longest, size // 2)
    document = read_document("in " * words)
    tokens = tokenizer.tokenize(document)
    reachable = set()
    for window in split_windows(document, tokens, size, longest):
        assert len(window.ids) <= size
        opening = [start for start, _, edges, _ in window.table.tolist() if edges & Edge.OPENS]
        closing = [end for _, end, edges, _ in window.table.tolist() if edges & Edge.CLOSES]
        reachable.update((start, end) for start in opening for end in closing)
    rows = tokens.table.tolist()
    for first, (start, _, edges, _) in enumerate(rows):
        for _, end, last_edges, _ in rows[first : first + longest]:
            assert (start, end) in reachable or not (edges & Edge.OPENS and last_edges & Edge.CLOSES)


def test_windows_with_the_same_tokens_count_as_one_chance_of_a_false_answer(tokenizer):
    document = read_document("in " * 100 + "red")
    windows = split_windows(document, tokenizer.tokenize(document), 16, 4)
    different = len({tuple(window.ids) for window in windows})
    assert {window.count for window in windows} == {different}
    assert 1 < different < len(windows) / 2


def test_a_long_text_pauses_often_and_has_the_tokens_of_its_sentences(tokenizer):
    sentence, count, pauses = "Hollis Suede Loafer, Navy, 24.8 cm", 2_000, []
    context = copy_context()
    context.run(on_pause.set, lambda: pauses.append(1))
    # The last space takes it through cleaning.
    document = context.run(read_document, f"{sentence} " * count)
    assert document.text == " ".join([sentence] * count)
    assert list(document.fields[0].cleaned.starts) == list(range(len(document.text)))
    assert (reading := len(pauses)) > len(document.text) // 3_000
    long, short = context.run(tokenizer.tokenize, document), tokenizer.tokenize(read_document(sentence))
    assert len(pauses) - reading > len(document.text) // 8_000
    assert long.ids == short.ids * count
    shifts = [number * (len(sentence) + 1) for number in range(count)]
    expected = [[start + shift, end + shift] for shift in shifts for start, end in short.table[:, :2].tolist()]
    assert long.table[:, :2].tolist() == expected
