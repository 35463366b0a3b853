import numpy as np
import pytest
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from train.data.examples import Target
from train.losses.dt_loss import dt_loss

SIZE = 5


@pytest.fixture
def logits():
    """Two positions more than the text has."""
    return torch.randn(1, 1 + SIZE + 2, 3, generator=torch.Generator().manual_seed(0)).requires_grad_()


def loss(logits, target, weight=1 / 3):
    return dt_loss(logits, [target], [SIZE], weight)


@pytest.mark.parametrize(("i", "j"), [(2, 4), (5, 5), (0, 0)])
def test_it_is_the_papers_loss(logits, i, j):
    s, e, b = logits[0, : 1 + SIZE].T
    ends = cross_entropy(s, torch.tensor(i)) + cross_entropy(e, torch.tensor(j))
    inside = binary_cross_entropy_with_logits(b, torch.tensor([float(i <= k <= j) for k in range(1 + SIZE)]))
    target = Target("A", [[(i, j)]], [(i, j)]) if i else Target("A")
    torch.testing.assert_close(loss(logits, target), (ends + inside) / 3)
    torch.testing.assert_close(loss(logits, target, weight=0), ends / 2)


def test_values_share_the_probability_and_places_pool_it(logits):
    first, second = (loss(logits, Target("A", [[span]]), 0) for span in [(1, 1), (3, 4)])
    torch.testing.assert_close(loss(logits, Target("A", [[(1, 1)], [(3, 4)]]), 0), (first + second) / 2)
    pooled = -torch.logaddexp(-2 * first, -2 * second) / 2
    torch.testing.assert_close(loss(logits, Target("A", [[(1, 1), (3, 4)]]), 0), pooled)


def test_a_blank_lies_between_absent_and_no_label_at_all(logits):
    never, half, always = (
        loss(logits, Target("A", unlabelled=np.full(SIZE, d, dtype=np.float32)), 0) for d in (0, 0.5, 1)
    )
    torch.testing.assert_close(never, loss(logits, Target("A"), 0))
    assert never > half > 0.01
    assert always.item() == pytest.approx(0, abs=1e-6)


def test_a_blank_does_not_push_against_a_value_that_may_be_there(logits):
    loss(logits, Target("A", unlabelled=np.array([0, 1, 0, 0, 0], dtype=np.float32))).backward()
    assert torch.isfinite(logits.grad).all()
    assert logits.grad[0, 2, 2].item() == pytest.approx(0, abs=1e-7)
    assert logits.grad[0, 2, 0] < 0 < logits.grad[0, 1, 0]
    assert not logits.grad[0, 1 + SIZE :].any()
