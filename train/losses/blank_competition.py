"""The same words are seldom the value of two attributes, so a text's blanks compete for them in the PU loss."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from train.data.examples import Example, Target


def apply_competition(
    rows: Sequence[tuple[Example, Target]],
    inside: NDArray[np.float32],
    overlapping: Set[tuple[str, str]],
    strength: float,
) -> list[tuple[Example, Target]]:
    """The rows, with each blank less likely to hide a value in the tokens that another blank scores higher.

    `inside` is the network's own belief, for each row and token, that the token is in the row's value.
    """
    blanks: defaultdict[int, list[int]] = defaultdict(list)
    for row, (example, target) in enumerate(rows):
        if target.unlabelled is not None:
            blanks[id(example)].append(row)
    result = list(rows)
    for group in blanks.values():
        example, names = rows[group[0]][0], [rows[row][1].attribute for row in group]
        beliefs = inside[group, : len(example.window.ids)]
        competing = np.array([[one != other and (one, other) not in overlapping for other in names] for one in names])
        strongest = (competing[:, :, None] * beliefs).max(1)
        kept = (1 - strength * strongest * (strongest > beliefs)).astype(np.float32)
        for row, share in zip(group, kept, strict=True):
            target = rows[row][1]
            result[row] = (example, replace(target, unlabelled=target.unlabelled * share))
    return result
