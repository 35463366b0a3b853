"""SmoothQuant (Xiao et al. 2023): a few channels of the activations are huge, and would waste an int8 scale."""

from itertools import product

import numpy as np
from numpy.typing import NDArray

from export.quantization.activations import Channels
from export.quantization.weights import weight_steps

# The shares of an outlier's size that may move into the weights, and the quantiles from which a channel is one.
_STRENGTHS = (0.4, 0.55, 0.7, 0.85)
_QUANTILES = (0.5, 0.9, 0.98)
# Smoothing costs a multiplication, so it must take the noise down to this share.
_WORTHWHILE = 0.8
# The weights' noise falls mostly on the special tokens, whose outliers the next normalisation scales down.
_WEIGHT_NOISE = 0.4
# The noise is estimated on up to this many outputs.
_OUTPUTS = 256


def smoothing(channels: Channels, weight: NDArray[np.float32]) -> NDArray[np.float32]:
    """What to divide each input channel by, and to multiply its weights with, for the least rounding noise.

    A channel that is small in the sample may be large on other texts, so channels are only scaled down.
    """
    peaks = np.maximum(-channels.low, channels.high)
    sample = weight[:, :: 1 + weight.shape[1] // _OUTPUTS].copy()
    gains, variances = np.square(sample).sum(1), channels.mean_square - np.square(channels.mean)

    def noise(factors: NDArray[np.float32]) -> float:
        """Twelve times the outputs' summed variance: rounding to a step s adds a variance of s² / 12."""
        steps = weight_steps(sample * factors[:, None])
        low, high = channels.extent(factors)
        of_inputs = ((high - low) / 255) ** 2 * (gains @ np.square(factors))
        return float(of_inputs + _WEIGHT_NOISE * (steps @ steps) * (variances @ factors**-2))

    floors = np.quantile(peaks, _QUANTILES).clip(min=1e-6).tolist()
    choices = [np.maximum(peaks / floor, 1) ** strength for floor, strength in product(floors, _STRENGTHS)]
    best, none = min(choices, key=noise), np.ones_like(peaks)
    return best if noise(best) < _WORTHWHILE * noise(none) else none
