"""A correction to the logits, from the gazetteer features. `benchmarks.stages` measures what it is worth."""

from runtime._gazetteer import add_shares
from runtime.model.configuration import Decoding
from runtime.model.readers.base import ReaderOutput


def add_share_prior(output: ReaderOutput, decoding: Decoding) -> ReaderOutput:
    """A network that knows its training texts by heart trusts a known value's counts too little."""
    if output.features is None:
        return output
    return output._replace(logits=add_shares(output.logits, output.features, decoding.share_prior))
