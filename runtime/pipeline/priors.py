"""Two corrections to the logits, from the gazetteer features. `benchmarks.stages` measures what each is worth."""

from collections.abc import Set

import numpy as np

from runtime._gazetteer import LISTED_COLUMNS, SHARE_COLUMNS
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput


def add_priors(output: ReaderOutput, decoding: Decoding, untrained: Set[str]) -> ReaderOutput:
    if output.features is None:
        return output
    # The share prior: a network that knows its training texts by heart trusts a known value's counts too little.
    logits = output.logits + np.float32(decoding.share_prior) * output.features.take(SHARE_COLUMNS, 2)
    # The list prior: of an attribute that was never trained on, its list is all that is known.
    if untrained and (rows := [row for row, (_, name) in enumerate(output.cells) if name in untrained]):
        listed = output.features[rows][..., LISTED_COLUMNS]
        # The start and end logits of "no answer" rise too, so that the confidence does not.
        listed[:, 0] = listed.max(1) * [1, 1, -1]
        logits[rows] += np.float32(decoding.list_prior) * listed
    return output._replace(logits=logits)
