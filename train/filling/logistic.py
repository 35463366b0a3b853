"""A small logistic regression with a Gaussian prior, by Newton's method."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from runtime.pipeline.confidence import sigmoids


def fit_logistic(features: ArrayLike, right: ArrayLike, prior: ArrayLike, strength: ArrayLike) -> NDArray[Any]:
    """Each weight pays `strength` times half its squared distance from the prior."""
    start = np.asarray(prior, dtype=np.float64)
    inputs, targets = np.asarray(features, dtype=np.float64).reshape(-1, len(start)), np.asarray(right, np.float64)
    weights, penalty = start, np.diag(np.broadcast_to(strength, start.shape))
    for _ in range(50):
        chances = sigmoids(inputs @ weights)
        gradient = inputs.T @ (chances - targets) + penalty @ (weights - start)
        step = np.linalg.solve((inputs.T * (chances * (1 - chances))) @ inputs + penalty, gradient)
        weights = weights - step / max(np.abs(step).max(), 1)
        if np.abs(step).max() < 1e-4:
            break
    return weights
