"""Collapsing many groups to the few distinct numbers that a hierarchy depends on."""

from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.condense import condense
from posterity.numerics.special import HALF_LOG_2PI, log_beta_joint_part, stirling_remainder


class Members(NamedTuple):
    """The distinct (count, size) pairs, how many groups have each, and each group's pair."""

    counts: Floats
    sizes: Floats
    repeats: Floats
    member_of: Indices


def distinct_pairs(counts: Floats, sizes: Floats) -> Members:
    """Merge groups with equal counts and sizes, where the sizes are whole numbers."""
    groups = len(counts)
    base, index_bits = counts.max() + 1, groups.bit_length()
    keys = (sizes.max() + 1) * base
    if keys * 2**index_bits >= 2**63 or keys >= 2**53 or (np.rint(sizes) != sizes).any():
        return Members(counts, sizes, np.ones(groups), np.arange(groups))
    # Sorting keys that carry their own positions is several times faster than `np.unique`.
    packed = (sizes * base + counts).astype(np.int64)
    packed <<= index_bits
    packed |= np.arange(groups)
    packed.sort()
    order = packed & ((1 << index_bits) - 1)
    packed >>= index_bits
    starts = np.flatnonzero(np.concatenate([[True], packed[1:] != packed[:-1], [True]]))
    repeats, first = np.diff(starts), order[starts[:-1]]
    member_of = np.empty(groups, np.intp)
    member_of[order] = np.repeat(np.arange(len(first)), repeats)
    return Members(counts[first], sizes[first], repeats.astype(np.float64), member_of)


def tally(values: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """A short list of values (m,) and weights (m, q) for sums over the positive `values`."""
    if values.max() < 8 * len(values) and (np.rint(values) == values).all():
        whole = values.astype(np.intp)
        weights = np.stack([np.bincount(whole, column) for column in weights.T], axis=1)
        values = np.arange(len(weights)) * weights.any(axis=1).astype(np.float64)
    if not (positive := values > 0).all():
        values, weights = values[positive], weights[positive]
    return condense(values, weights.__getitem__)


class MultisetSums:
    """Σ_j Σ_c log[Γ(x_j + c) / (Γ(x_j) c!)] over several lists of counts c, given each x_j.

    Each term is -log[B(x_j, c + 1) (x_j + c)], whose size grows with the smaller of x_j and c.
    """

    def __init__(self, repeats: Floats, *lists: Floats) -> None:
        tallies = [tally(counts, repeats[:, None]) for counts in lists]
        self._shifted = np.concatenate([counts for counts, _ in tallies]) + 1
        self._weights = np.concatenate([weights[:, 0] for _, weights in tallies])
        self._list = np.repeat(np.arange(len(lists)), [len(counts) for counts, _ in tallies])
        self._totals = np.bincount(self._list, self._weights, len(lists))
        self._constant = (stirling_remainder(self._shifted) + HALF_LOG_2PI) @ self._weights

    def __call__(self, *x: Floats) -> Floats:
        """The sum, for one array of x for each list, all of one shape."""
        joined = np.array(x).reshape(len(x), -1)
        own, shifted = joined.take(self._list, axis=0), self._shifted[:, None]
        terms = log_beta_joint_part(own, shifted) + np.log(own + (shifted - 1))
        total: Floats = self._weights @ terms + self._totals @ stirling_remainder(joined)
        return -(total + float(self._constant)).reshape(x[0].shape)

    def rounding(self, largest: Floats) -> Floats:
        """About how much rounding error the sum carries, when no x is above `largest`."""
        return 1.2e-15 * np.minimum(largest[..., None], self._shifted) @ abs(self._weights)
