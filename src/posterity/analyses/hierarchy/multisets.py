"""The part of a counted hierarchy's likelihood that is a sum of log Gamma functions."""

from functools import cache

import numpy as np

from posterity.analyses.hierarchy.tallies import tally
from posterity.numerics.arrays import Floats
from posterity.numerics.condense import shared_out
from posterity.numerics.special import stirling_remainder

_FACTORS = 1024


class MultisetSum:
    """Σ_c log[Γ(x + c) / (Γ(x) c!)] over whole counts c, as a function of x.

    Each term is the log of a product of (x + j) / (1 + j) over j < c. The first factors of all the
    counts condense to a few logs. What is left of a larger count is Stirling's formula, taken
    between its ends. Either way a term's size grows only with the smaller of x and c.
    """

    def __init__(self, counts: Floats, repeats: Floats) -> None:
        at_most = np.bincount(np.minimum(counts, _FACTORS).astype(np.intp), repeats).cumsum()
        having = at_most[-1] - at_most[:-1]  # how many counts have factor j
        self._positive, self._factors = float(having[:1].sum()), float(having.sum())
        self._ends = self._end_weights = np.empty(0)
        nodes, weights = _first_factors(having[1:])
        if (large := counts > _FACTORS).any():
            ends, shares = tally(counts[large], repeats[large, None])
            self._ends = ends = np.concatenate([ends, [_FACTORS]])
            self._end_weights = shares = np.concatenate([shares[:, 0], [-(repeats @ large)]])
            self._at_one = float(shares @ stirling_remainder(ends + 1))
            nodes, weights = np.hstack([[nodes, weights], [ends, shares * (ends + 0.5)]])
        self._inverses, self._weights = 1 / (1 + nodes[:, None]), weights

    def __call__(self, x: Floats) -> Floats:
        flat = x.reshape(-1)
        excess = flat - 1
        ratios = self._inverses * excess
        total: Floats = self._weights @ np.log1p(ratios, out=ratios) + self._positive * np.log(flat)
        if len(self._ends):
            ends = self._ends[:, None]
            terms = excess * np.log1p(ends / flat) + stirling_remainder(ends + flat)
            total += self._end_weights @ terms - self._at_one
        return total.reshape(x.shape)

    def rounding(self, largest: Floats) -> Floats:
        """About how much rounding error the sum carries, when no x is above `largest`."""
        sizes = np.minimum(self._positive * largest, self._factors)
        if len(self._ends):
            sizes += np.minimum(largest[..., None], self._ends) @ abs(self._end_weights)
        return 1.2e-15 * sizes


def _first_factors(having: Floats) -> tuple[Floats, Floats]:
    """A short rule for sums over j = 1, 2, ... with these weights."""
    nodes, shares = _rule()
    if len(having) <= len(nodes):
        return np.arange(1.0, len(having) + 1), having
    return nodes, shares[:, : len(having)] @ having


@cache
def _rule() -> tuple[Floats, Floats]:
    return shared_out(np.arange(1.0, _FACTORS))
