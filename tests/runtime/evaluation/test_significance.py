import math

import pytest

from runtime.evaluation.significance import McNemar, mcnemar


def test_only_the_cases_on_which_two_systems_differ_count():
    ours, theirs = [True] * 8 + [False, True, False], [False] * 8 + [True, True, False]
    assert mcnemar(ours, theirs) == McNemar(8, 1, pytest.approx(2 * (1 + 9) / 2**9))
    assert mcnemar(ours, ours) == McNemar(0, 0, 1)


def test_thousands_of_differences_give_the_exact_binomial_tail():
    exact = 2 * sum(math.comb(2100, fewer) for fewer in range(1001)) / 2**2100
    assert mcnemar([True] * 1100 + [False] * 1000, [False] * 1100 + [True] * 1000).p == pytest.approx(exact)
