"""Collapsing many groups to the few distinct numbers that a hierarchy depends on."""

from typing import NamedTuple

import numpy as np

from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.condense import condense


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
