"""The kernel against a brute-force search."""

import math

import numpy as np
import pytest

from runtime._span_search import search_spans
from runtime._words import Edge

FREE = Edge.OPENS | Edge.CLOSES


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


def brute_force(logits, edges, penalty, alpha, likelihood, tau, plain_rule, longest, top_k):
    s, e, b = logits.astype(float).T.tolist()
    sound = np.isfinite(logits).all(1)
    free = {k for k in range(1, len(s)) if sound[k] and not edges[k] & Edge.WALL}
    counted = {0, *free}

    def fit(i, j):
        """The term that the score adds to s_i + e_j: the paper's T, or its P."""
        if not likelihood:
            return alpha * (sum(b[i : j + 1]) / (j - i + 1))
        return sum(math.log(sigmoid(b[k] if i <= k <= j else -b[k])) for k in counted) / len(counted)

    for _ in range(top_k if sound[0] else 0):
        spans = [
            (i, j)
            for i in sorted(free)
            for j in range(i, i + longest)
            if free.issuperset(range(i, j + 1)) and edges[i] & Edge.OPENS and edges[j] & Edge.CLOSES
        ]
        if not spans:
            return
        if plain_rule:
            margin = max(s[i] + e[j] for i, j in spans) - penalty - s[0] - e[0]
        else:
            margin = max(sigmoid(b[k] - penalty) for k in free) - sigmoid(b[0])
        if not margin > tau:
            return
        insides = [sum(b[i : j + 1]) / (j - i + 1) for i, j in spans]
        scores = [s[i] + e[j] + fit(i, j) for i, j in spans]
        best = scores.index(max(scores))
        i, j = spans[best]
        totals = sum(math.log(sum(math.exp(part[k]) for k in {0, *free})) for part in (s, e))
        yield i, j, scores[best] - s[0] - e[0] - fit(0, 0), margin, s[i] + e[j] - totals, insides[best]
        free -= set(range(i, j + 1))


@pytest.mark.parametrize("seed", range(300))
def test_it_agrees_with_brute_force(seed):
    random = np.random.default_rng(seed)
    rows, windows, size = 6, 3, random.choice([1, 2, 3, 9, 20])
    # Small whole numbers tie often.
    logits = random.integers(-2, 3, (rows, size, 3)) if seed % 2 else random.normal(0, 3, (rows, size, 3))
    logits = logits.astype(np.float32)
    if seed % 3 == 0:
        logits[random.random(logits.shape) < 0.05] = random.choice([np.nan, np.inf, -np.inf])
    edges = random.choice([FREE, FREE, FREE, FREE, Edge.OPENS, Edge.CLOSES, 0, Edge.WALL], (windows, size)).astype(
        np.uint8
    )
    sources, penalties = random.integers(0, windows, rows), random.choice([0.0, 1.5], windows)
    options = {
        "alpha": random.choice([0, 0.5, 2]),
        "tau": random.choice([-math.inf, -0.3, 0, 0.3]),
        "plain_rule": seed % 5 == 0,
        "likelihood": seed % 4 == 0,
        "longest": random.choice([1, 3, 50]),
        "top_k": random.choice([1, 3]),
    }
    expected = [
        (row, *span)
        for row, source in enumerate(sources)
        for span in brute_force(logits[row], edges[source], penalties[source], **options)
    ]
    found = search_spans(logits, sources, edges, penalties, **options)
    np.testing.assert_allclose(found, np.array(expected).reshape(-1, 7), atol=1e-5)


def search(logits, sources=(0,), width=None, **options):
    logits = np.array([logits], dtype=np.float32)
    edges = np.full((1, width or logits.shape[1]), FREE, dtype=np.uint8)
    options = {"alpha": 1, "likelihood": False, "tau": 0, "plain_rule": False, "longest": 8, "top_k": 1} | options
    return search_spans(logits, np.array(sources), edges, np.zeros(1), **options)[:, 1:3].tolist()


def test_the_inside_logit_keeps_a_span_from_bridging_two_values():
    logits = [[0, 0, -9], [5, 4, 3], [-9, -9, -9], [3, 5, 2]]
    assert search(logits, alpha=0) == [[1, 3]]
    assert search(logits, alpha=1) == [[1, 1]]


def test_a_span_that_would_begin_inside_a_number_takes_all_of_it():
    logits = np.array([[[0, 0, -9], [-9, -9, 0], [-9, -9, 0], [9, -9, 3], [1, 9, 3]]], dtype=np.float32)
    edges = np.array([[0, Edge.OPENS, Edge.JOINED, Edge.JOINED | Edge.CLOSES, FREE]], dtype=np.uint8)
    options = {"alpha": 0, "likelihood": False, "tau": 0, "plain_rule": False, "longest": 8, "top_k": 1}
    assert search_spans(logits, np.array([0]), edges, np.zeros(1), **options)[:, 1:3].tolist() == [[1, 4]]


def test_a_text_of_one_token():
    assert search([[0, 0, -1], [0, 0, 1]]) == [[1, 1]]
    assert search([[0, 0, 1], [0, 0, 1]]) == []


@pytest.mark.parametrize(
    "fault", [{"sources": [1]}, {"sources": [-1]}, {"sources": [0, 0]}, {"width": 5}, {"longest": 0}]
)
def test_arguments_that_would_read_out_of_bounds_are_refused(fault):
    with pytest.raises(ValueError, match=r"."):
        search([[0, 0, 0], [1, 1, 1]], **fault)
