"""The networks behind the runtime's readers, and how each turns examples into logits."""

from runtime.model.configuration import ReaderName
from train.models.base import Network
from train.models.once import OnceNetwork
from train.models.pair import PairNetwork, QuestionNetwork

__all__ = ["NETWORKS", "Network"]

NETWORKS: dict[ReaderName, type[Network]] = {"once": OnceNetwork, "pair": PairNetwork, "questions": QuestionNetwork}
