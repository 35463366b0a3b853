"""What a request costs, in about the characters that the encoder could read in that time."""

from collections.abc import Sequence

from runtime.pipeline.engine import Engine
from runtime.pipeline.jobs import Job

NEW_NAME = 100
"""A name that the model does not know takes an encoder run of its own. Its characters are added to this."""


def job_weights(engine: Engine, jobs: Sequence[Job]) -> list[int]:
    """The first job that asks for a new name or question pays for it."""
    paid = set(engine.assets.schema.attributes)
    weights = []
    for job in jobs:
        new = set(job.names.values()) - paid
        paid |= new
        known = sum(len(value) for label in job.known.values() for value in label.values)
        weights.append(engine.weight(job) + sum(NEW_NAME + len(name) for name in new) + known)
    return weights
