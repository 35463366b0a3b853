"""A correction to the logits, from the gazetteer features. `benchmarks.stages` measures what it is worth."""

import numpy as np

from runtime._gazetteer import SHARE_COLUMNS
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput


def add_share_prior(output: ReaderOutput, decoding: Decoding) -> ReaderOutput:
    """A network that knows its training texts by heart trusts a known value's counts too little."""
    if output.features is None:
        return output
    prior = np.float32(decoding.share_prior) * output.features.take(SHARE_COLUMNS, 2)
    return output._replace(logits=output.logits + prior)
