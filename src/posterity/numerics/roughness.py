"""The error of the trapezoid rule on the whole real line, read from its own weights.

For a smooth density that error is the Fourier transform at one cycle per step, which falls
exponentially as the step shrinks. The nodes show the transform only below half a cycle per step, so
it is measured there, by the weights' product with a short wave.

Source:
    Trefethen and Weideman (2014), SIAM Review 56, 385-458.
"""

import numpy as np
from numpy.typing import NDArray

from posterity.numerics.arrays import Floats

_CYCLES_PER_STEP = 0.4


def short_wave(size: int, cycles_per_step: float = _CYCLES_PER_STEP) -> NDArray[np.complex128]:
    """A wave of unit height at each of `size` equally spaced nodes."""
    return np.asarray(np.exp(2j * np.pi * cycles_per_step * np.arange(size)))


def roughness_from(strength: Floats) -> Floats:
    """The relative error, from the modulus of the default wave's weighted mean."""
    return strength ** (1 / _CYCLES_PER_STEP)


def tail_beyond(end: Floats, neighbour: Floats) -> Floats:
    """The weight past the last node, from its own and its neighbour's.

    Weights are taken to keep falling by the same factor. That is doubled, as they may fall slower.
    """
    return 2 * end * (end / np.fmax(neighbour - end, 1e-3 * end + 1e-300))
