"""Ranks among many groups, in time proportional to their number.

Given a group's true value, the number of others above it is a sum of independent Bernoulli
variables. Intervals take that sum as normal; the chance of a top place inverts it exactly.
"""

import numpy as np
from scipy import special

from posterity.analyses.ranks.cells import Census, Line, interpolate_rows
from posterity.distributions.mixture_quantiles import normal_quantiles
from posterity.distributions.normal import Normal
from posterity.numerics.arrays import Floats, in_chunks

_SCORES = np.linspace(3.9, -3.9, 27)
_LEVELS = special.ndtr(_SCORES)
_SLICE_WEIGHTS = np.diff(_LEVELS) / (_LEVELS[-1] - _LEVELS[0])
_HALF_STEPS = np.arange(12) + 0.5
_TOP_CELLS = 48
_REACH = 6.0
_CHUNK_NUMBERS = 1 << 16

Cuts = list[tuple[Line, Census]]
"""Each scenario's line, and its cells."""


def standing(cuts: Cuts, shares: Floats, levels: Floats) -> tuple[Floats, Floats]:
    """The number of groups above each member: its mean, and its quantiles (members, levels).

    They mix over slices of the member's own distribution, and over the lines by their `shares`.
    """
    repeats, cells = cuts[0][0].repeats, len(cuts[0][1].edges)
    weights = np.outer(shares, _SLICE_WEIGHTS).reshape(-1)
    # A rank's quantile is close to the count in the slices about that level.
    middles = _middles(_SCORES)
    gaps = (middles[:, None] - special.ndtri(levels).clip(*middles[[-1, 0]])) / np.diff(_SCORES)[0]
    nearest = np.kron(shares[:, None], np.maximum(1 - abs(gaps), 0))

    def of_chunk(rows: slice) -> Floats:
        parts = [_slices(line.above(rows, census.edges), census) for line, census in cuts]
        means, centres, variances = zip(*parts, strict=True)
        mixed = Normal._of(np.hstack(centres), np.sqrt(np.hstack(variances)))
        quantiles = normal_quantiles(mixed, weights, levels, mixed.loc @ nearest)
        return np.column_stack([shares @ np.array(means), quantiles])

    found = in_chunks(of_chunk, len(repeats), _CHUNK_NUMBERS // max(cells, len(weights)))
    return found[:, 0], np.clip(np.rint(found[:, 1:]), 0, repeats.sum() - 1)


def _middles(values: Floats) -> Floats:
    return 0.5 * (values[..., 1:] + values[..., :-1])


def _slices(above: Floats, census: Census) -> tuple[Floats, Floats, Floats]:
    """The mean number of others above each member; and its mean and variance in each slice."""
    others = census.mean - above
    mean = np.vecdot(-np.diff(above), _middles(others))
    mean += (1 - above[:, 0]) * others[:, 0] + above[:, -1] * others[:, -1]
    below = np.maximum.accumulate(1 - above, axis=1)
    count, variance = (interpolate_rows(1 - _LEVELS, below, values) for values in census[1:])
    count, variance = count - _LEVELS, variance - _LEVELS * (1 - _LEVELS)
    # Rounding to a whole rank adds a variance of 1/12, so that much is held back.
    spread = _middles(variance) + (np.diff(count) ** 2 - 1) / 12
    return mean, _middles(count), np.maximum(spread, 0.01)


def prob_fewer_above(cuts: Cuts, shares: Floats, limit: int) -> Floats:
    """Each member's probability that fewer than `limit` groups exceed it."""
    each = [_fewer_above(line, census, limit - 0.5) for line, census in cuts]
    p, repeats = np.clip(shares @ np.array(each), 0.0, 1.0), cuts[0][0].repeats
    # Exactly `limit` groups have such a place, which one small shift of all the log odds restores.
    shift = (limit - repeats @ p) / (repeats @ (p * (1 - p)) + 1e-300)
    return np.asarray(p + np.clip(shift, -1, 1) * p * (1 - p))


def _fewer_above(line: Line, census: Census, bar: float) -> Floats:
    """Integrate P(others above x < bar) over the few x at which it is neither 0 nor 1.

    For a whole number N within L of the bar, with ω = 2π(m + ½)/L and m from 0 to L/2 - 1::

        P(N < bar) = ½ - Σ Im E[exp(iω(N - bar))] / (L sin(ω/2))

    L is a dozen sds, so however many groups there are, all but a dozen terms are negligible.
    """
    for _ in range(2):
        sd = np.sqrt(np.interp(-bar, -census.mean, census.variance)) + 0.5

        def nearness(count: Floats, sd: float = sd) -> Floats:
            inside = np.clip(count, 1e-4, line.groups - 1e-4)
            ends = 0.1 * np.log(inside / (line.groups - inside))
            near = np.clip((count - bar) / sd, -_REACH - 2, _REACH + 2)
            return np.arcsinh(near / 2) + ends * (min(bar, line.groups - bar) < _REACH * sd)

        census = line.recut(census, _TOP_CELLS, nearness)
    gap, reach = _middles(census.mean) - bar, _REACH * np.sqrt(_middles(census.variance)) + 3
    period = 2 * np.maximum(np.ceil(reach), len(_HALF_STEPS))
    angles = 2 * np.pi * _HALF_STEPS[:, None] / period
    turns = np.expm1(1j * angles)

    # A member above with chance p has the factor 1 + p·turn. One angle at a time fits in cache.
    def product(above: Floats, repeats: Floats) -> Floats:
        p, shared, products = _middles(above).astype(complex), repeats > 1, []
        for turn in turns:
            factors = p * turn + 1
            factors[shared] **= repeats[shared, None]
            products.append(factors.prod(axis=0))
        return np.array([products])

    whole = line.each(census.edges, product).prod(axis=0)
    # The line's doubt enters as a difference of two Poisson counts, which keeps N whole.
    whole = whole * np.exp(line.doubt(_middles(census.edges)) * turns.real)
    terms = whole * np.exp(-1j * angles * bar) / (period * np.sin(angles / 2))
    # Im(term / factor) = (a + b·p) / (1 + c·p(1 - p)), which needs no complex division.
    fractions = np.stack([terms.imag, (terms * turns.conj()).imag, 2 * turns.real], axis=1)

    def probability(above: Floats, _: Floats) -> Floats:
        p = _middles(above)
        variance = p * (1 - p)
        series = sum((b * p + a) / (c * variance + 1) for a, b, c in fractions)
        fewer = np.where(abs(gap) < reach, 0.5 - series, gap < 0)
        return np.asarray(above[:, -1] + np.vecdot(-np.diff(above), fewer))

    return line.each(census.edges, probability)
