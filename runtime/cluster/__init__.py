"""Extraction on Ray Data. It needs the extra `ray`."""

from runtime.cluster.batches import ExtractBatch
from runtime.cluster.shipping import ShippedModel

__all__ = ["ExtractBatch", "ShippedModel"]
