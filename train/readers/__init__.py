"""The networks behind the runtime's readers, and how each turns lessons into logits."""

from runtime.lexicon import ReaderName
from train.readers.base import Network
from train.readers.once import OnceNetwork
from train.readers.pair import PairNetwork

__all__ = ["NETWORKS", "Network"]

NETWORKS: dict[ReaderName, type[Network]] = {"once": OnceNetwork, "pair": PairNetwork}
