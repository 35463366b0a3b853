import pytest

from benchmarks.significance import mcnemar
from runtime.evaluation.scoring import judge

RIGHT, WRONG = judge("A", ["a"], "a"), judge("A", ["a"])
SILENT, INVENTED = judge("A", []), judge("A", [], "a")


def test_only_the_cells_on_which_two_systems_differ_count():
    ours, theirs = [RIGHT] * 7 + [SILENT, WRONG, RIGHT, WRONG], [WRONG] * 7 + [INVENTED, RIGHT, RIGHT, WRONG]
    assert mcnemar(ours, theirs) == (8, 1, pytest.approx(2 * (1 + 9) / 2**9))
    assert mcnemar(ours, ours) == (0, 0, 1)
