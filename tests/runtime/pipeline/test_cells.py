"""A cell's mentions and options, on a column made by hand."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from runtime._cells import EVIDENCE_COUNT, Cell, IndexedColumn, find_mentions, merge_options, write_evidence
from runtime.model.fill_model import Column
from runtime.model.profile import CatalogueProfile
from runtime.text.document import read_document
from runtime.values.conventions import Convention
from runtime.values.knowledge import Knowledge
from runtime.values.loose_matching import LooseMatcher, loose_key

TEXT, VALUES = "Navy Blue Mug, not red, blue rim, teal", ["Blue", "Navy Blue", "Red", "Green"]
# The three mentions, and a guess.
STARTS, IDS = np.int32([0, 4]), np.int32([1, 0, 2, 3])


@pytest.fixture
def cell():
    column = Column(VALUES, Convention(), 0.09, 0.5, has_reader=True, takes_several=False, is_closed=False)
    cell = Cell(IndexedColumn("Color", column, 0, np.float32([0.5, 0.75, 0.25, 1])), read_document(TEXT))
    matcher = LooseMatcher({loose_key(value): [("Color", at)] for at, value in enumerate(VALUES)})
    find_mentions([cell], read_document(TEXT), matcher)
    return cell


def test_a_mention_is_described_at_its_first_whole_place(cell):
    evidence = np.zeros((4, EVIDENCE_COUNT), dtype=np.float32)
    write_evidence(evidence, STARTS, [[cell]], [True])
    assert cell.candidate_values(IDS) == ["Navy Blue", "Blue", "Red", "Green"]
    expected = [
        [1, 0.75, 0, 0, 1, 1, 0, math.log(9) / 3, 0, 1, 0, 0, 1],
        [1, 0.5, 0, 0, 1, 0, math.log1p(TEXT.index("blue")) / 5, math.log(4) / 3, math.log(2), 0, 0, 0, 1],
        [0] * 12 + [1],
    ]
    np.testing.assert_allclose(evidence[[0, 1, 3]], expected, atol=1e-6)


def test_spans_join_their_mentions_or_become_options_and_a_negated_value_is_dropped(cell):
    spans = [(0, 9, 0.8), (TEXT.index("teal"), len(TEXT), 0.5), (10, 13, 0.01)]
    cell.take_spans([SimpleNamespace(start=a, end=b, confidence=it, is_fallback=False) for a, b, it in spans])
    assets = SimpleNamespace(knowledge=Knowledge(), profile=CatalogueProfile())
    merge_options([cell], STARTS, IDS, np.float32([0, -9, 2, -1]), assets)
    values, features = zip(*cell.option_features(), strict=True)
    assert values == ("Navy Blue", "Green", "teal")
    expected = [
        [1, 0, 0.5, 0.4, 0, 0.25, 0, 0] + [0] * 8,
        [1, -1, 0, 0, 0, 0.4, 0.4, 0] + [0] * 8,
        [0] * 8 + [1, 0, 0.5, 0, 0.8, math.log(1.02), math.log(0.1), 0.5],
    ]
    np.testing.assert_allclose(features, expected, atol=1e-9)


def test_candidates_beyond_the_arrays_are_refused(cell):
    with pytest.raises(IndexError):
        write_evidence(np.zeros((3, EVIDENCE_COUNT), dtype=np.float32), STARTS, [[cell]], [True])


def test_the_surer_of_two_spans_with_one_spelling_stays():
    column = Column(VALUES, Convention(), 0.09, 0.5, has_reader=True, takes_several=False, is_closed=False)
    cell = Cell(IndexedColumn("Color", column, 0, np.ones(4, np.float32)), read_document("green mug, green rim"))
    spans = [(0, 5, 0.9), (11, 16, 0.1)]
    cell.take_spans([SimpleNamespace(start=a, end=b, confidence=it, is_fallback=False) for a, b, it in spans])
    assets = SimpleNamespace(knowledge=Knowledge(), profile=CatalogueProfile())
    merge_options([cell], np.int32([0, 0]), np.int32([]), np.float32([]), assets)
    [(_, features)] = cell.option_features()
    assert features[9] == pytest.approx(math.log(9), abs=0.02)
