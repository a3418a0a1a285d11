"""Gauss–Legendre integration on panels that the caller places."""

import numpy as np

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def panel_rule(edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes and weights for the integral from the least to the greatest of `edges`."""
    edges = np.unique(edges)
    half = np.diff(edges)[:, None] / 2
    return (edges[:-1, None] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()
