"""A Beta's tails and quantiles, which stay exact at parameters where SciPy's do not."""

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats
from posterity.numerics.special import (
    MAX_EXPONENT,
    expit,
    log1p_minus,
    log_beta,
    saddle_point_score,
)

_NEARLY_NORMAL = 2e4
# From here SciPy's incomplete beta slows down, and at a = b = 1e12 it is wrong by 0.003.
_SADDLE_POINT_FROM = 1e7


def logit_cdf(a: Floats, b: Floats, z: Floats) -> Floats:
    """P(logit X ≤ z), computed from whichever of x and 1 - x is small and so exact."""
    if not np.shape(a) == np.shape(b) == np.shape(z) != ():
        a, b, z = np.broadcast_arrays(a, b, z)
    huge = np.minimum(a, b) >= _SADDLE_POINT_FROM
    if np.count_nonzero(huge):
        cdf = np.asarray(_saddle_point_cdf(a, b, z))
        cdf[~huge] = logit_cdf(a[~huge], b[~huge], z[~huge])
        return cdf
    mirrored = z > 0
    near, far = np.where(mirrored, b, a), np.where(mirrored, a, b)
    distance = abs(z)
    x = 1 / (1 + np.exp(distance))
    # Where x is negligible, the tail is an exponential in z, which tiny parameters keep large.
    beyond = (x * (1 + far) < 1e-18) & (near < 0.5) | (distance > MAX_EXPONENT)
    beyond &= np.isfinite(z)
    below = np.asarray(special.betainc(near, far, np.where(beyond, 0.0, x)))
    cdf = np.where(mirrored, 1 - below, below)
    # SciPy's own complement is several times slower, so it serves only where it matters.
    delicate = mirrored & (below > 0.999) & ~beyond
    if np.count_nonzero(delicate):
        cdf[delicate] = special.betaincc(near[delicate], far[delicate], x[delicate])
    if np.count_nonzero(beyond):
        near, far = near[beyond], far[beyond]
        log_below = -near * distance[beyond] - _log_a_beta(near, far)
        cdf[beyond] = np.where(mirrored[beyond], -np.expm1(log_below), np.exp(log_below))
    return cdf


def _log_a_beta(a: Floats, b: Floats) -> Floats:
    """log[a B(a, b)], which keeps its digits as it vanishes with `a`."""
    by_midpoints = np.log1p(a / b) + a * (
        special.digamma(1 + a / 2) - special.digamma(1 + b + a / 2)
    )
    return np.where(a < 1e-5, by_midpoints, np.log(a) + log_beta(a, b))


def _saddle_point_cdf(a: Floats, b: Floats, z: Floats) -> Floats:
    p, q, root = a / (a + b), b / (a + b), np.sqrt(a * b / (a + b))
    growth = np.expm1(np.clip(z - np.log(a / b), -1, 1))
    shift = growth / (1 + p * growth)
    drop = -a * log1p_minus(q * shift) - b * log1p_minus(-p * shift)
    return special.ndtr(saddle_point_score(drop, root * shift, 2 * (q - p) / root))


def ordinary_quantile(a: Floats, b: Floats, p: Floats) -> Floats:
    """The quantile where a direct method is accurate, and NaN elsewhere.

    SciPy's inverse slows down and loses digits as the parameters grow (7e-5 in probability at
    1e12), which is where an expansion about the normal becomes exact.
    """
    smaller = np.minimum(a, b)
    central = abs(p - 0.5) < 0.5 - 1e-5
    direct = (smaller >= 0.2) & (smaller < _NEARLY_NORMAL) & (a + b < 1e8) & central
    if np.count_nonzero(direct) == direct.size:
        return np.asarray(special.betaincinv(a, b, p), np.float64)
    expanded = np.where(central & (smaller >= _NEARLY_NORMAL), _cornish_fisher(a, b, p), np.nan)
    return np.where(direct, special.betaincinv(a, b, np.where(direct, p, np.nan)), expanded)


def _cornish_fisher(a: Floats, b: Floats, p: Floats) -> Floats:
    """The quantile from five cumulants of the logit, with an error of order 1 / min(a, b)²."""
    u, v = 1 / a, 1 / b
    u2, v2 = u * u, v * v
    mean = np.log(a * v) + (v - u) / 2 + (v2 - u2) / 12
    var = u + v + (u2 + v2) / 2
    sd = np.sqrt(var)
    g1 = (v2 * (1 + v) - u2 * (1 + u)) / (var * sd)
    g2 = 2 * (u2 * u + v2 * v) / (var * var)
    g3 = 6 * (v2 * v2 - u2 * u2) / (var * var * sd)
    z = special.ndtri(p)
    w = z * z
    score = (
        z * (1 + g2 * (w - 3) / 24 - g1 * g1 * (2 * w - 5) / 36)
        + g3 * ((w - 6) * w + 3) / 120
        + g1
        * ((w - 1) / 6 - g2 * ((w - 5) * w + 2) / 24 + g1 * g1 * ((12 * w - 53) * w + 17) / 324)
    )
    return expit(mean + sd * score)
