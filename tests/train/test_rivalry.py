from types import SimpleNamespace

import numpy as np

from train.losses.blank_competition import yield_to_rivals
from train.data.examples import Target


def chances(overlapping=frozenset()):
    one, other = (SimpleNamespace(window=SimpleNamespace(ids=[7, 8])) for _ in range(2))
    rows = [
        (example, Target(name, unlabelled=np.ones(2))) for example, name in [(one, "Flavor"), (one, "Scent"), (other, "Scent")]
    ]
    inside = np.array([[1.0, 0.0], [0.6, 0.0], [0.6, 0.0], [1.0, 1.0]])
    *blanks, (_, labelled) = yield_to_rivals([*rows, (one, Target("Brand"))], inside, overlapping)
    assert labelled.unlabelled is None
    return [target.unlabelled.round(2).tolist() for _, target in blanks]


def test_the_weaker_of_two_blanks_loses_its_doubt_where_the_stronger_claims_the_text():
    assert chances() == [[1, 1], [0.1, 1], [1, 1]]


def test_attributes_that_share_words_in_the_catalogue_are_not_rivals():
    assert chances({("Flavor", "Scent"), ("Scent", "Flavor")}) == [[1, 1]] * 3
