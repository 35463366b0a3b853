from types import SimpleNamespace

import numpy as np

from train.data.examples import Target
from train.losses.blank_competition import apply_competition


def chances(overlapping=frozenset()):
    one, other = (SimpleNamespace(window=SimpleNamespace(ids=[7, 8])) for _ in range(2))
    rows = [
        (example, Target(name, unlabelled=np.ones(2)))
        for example, name in [(one, "Flavor"), (one, "Scent"), (other, "Scent")]
    ]
    inside = np.array([[1.0, 0.0], [0.6, 0.0], [0.6, 0.0], [1.0, 1.0]])
    *blanks, (_, labelled) = apply_competition([*rows, (one, Target("Brand"))], inside, overlapping, 0.9)
    assert labelled.unlabelled is None
    return [target.unlabelled.round(2).tolist() for _, target in blanks]


def test_the_weaker_of_two_blanks_hides_no_value_in_the_tokens_that_the_stronger_scores_higher():
    assert chances() == [[1, 1], [0.1, 1], [1, 1]]


def test_attributes_that_share_words_in_the_catalogue_do_not_compete():
    assert chances({("Flavor", "Scent"), ("Scent", "Flavor")}) == [[1, 1]] * 3
