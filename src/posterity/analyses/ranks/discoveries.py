"""Lists of groups that hold a false discovery rate."""

import numpy as np

from posterity.numerics.arrays import Floats


def q_values(prob_false: Floats) -> Floats:
    """The expected share of false claims in the shortest list of the surest that holds each group.

    An expectation needs no independence. Equally sure groups enter together, so that the order of
    rows decides nothing.

    Example:
        >>> q_values(np.array([0.3, 0.0, 0.1, 0.3]))
        array([0.175, 0.   , 0.05 , 0.175])

    Source:
        Newton, Noueiry, Sarkar and Ahlquist (2004), Biostatistics 5, 155-176.
    """
    values, places, counts = np.unique(prob_false, return_inverse=True, return_counts=True)
    return np.asarray(((values * counts).cumsum() / counts.cumsum())[places])
