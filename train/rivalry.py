"""Words are seldom the value of two attributes, so of a text's blanks only one can be hiding a value in them."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from train.targets import Lesson, Target

_STRENGTH = 0.9


def yield_to_rivals(
    rows: Sequence[tuple[Lesson, Target]], inside: NDArray[np.float32], overlapping: Set[tuple[str, str]]
) -> list[tuple[Lesson, Target]]:
    """The rows, with each blank's doubt lowered on the tokens that another blank claims more strongly.

    `inside` is the network's own belief, for each row and token, that the token is in the row's value.
    """
    blanks: defaultdict[int, list[int]] = defaultdict(list)
    for row, (lesson, target) in enumerate(rows):
        if target.doubt is not None:
            blanks[id(lesson)].append(row)
    result = list(rows)
    for group in blanks.values():
        lesson, names = rows[group[0]][0], [rows[row][1].attribute for row in group]
        claims = inside[group, : len(lesson.window.ids)]
        rivals = np.array([[one != other and (one, other) not in overlapping for other in names] for one in names])
        strongest = (rivals[:, :, None] * claims).max(1)
        kept = (1 - _STRENGTH * strongest * (strongest > claims)).astype(np.float32)
        for row, share in zip(group, kept, strict=True):
            target = rows[row][1]
            result[row] = (lesson, replace(target, doubt=target.doubt * share))
    return result
