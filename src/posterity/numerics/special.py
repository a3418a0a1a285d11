"""Special functions that keep their digits at huge arguments.

Differences of ``gammaln`` lose every digit near 1e12. These follow Loader (2000), "Fast and
accurate computation of binomial probabilities": Stirling's formula is cancelled on paper, and
only its small remainder is computed.
"""

import numpy as np
from scipy import special

from posterity.numerics.arrays import Floats, Indices

HALF_LOG_2PI = 0.9189385332046727
LOG_HALF = -0.6931471805599453
MAX_EXPONENT = 700.0

_STIRLING_SERIES_FROM = 16.0
_WORTH_A_TABLE = 1000
_LARGEST_LOG_RATIO = 1500.0  # of any two doubles; as a cap, it makes a count of zero give zero


def stirling_remainder(x: Floats) -> Floats:
    """log Γ(x) - (x - ½) log x + x - ½ log 2π, for x > 0."""
    x = np.asarray(x, np.float64)[()]  # arithmetic is ten times faster on a scalar
    small = x < _STIRLING_SERIES_FROM
    if (count := np.count_nonzero(small)) == x.size:
        return _stirling_difference(x)
    inverse = 1 / x
    w = inverse * inverse
    value = w * (1 / 1188)
    for coefficient in (-1 / 1680, 1 / 1260, -1 / 360):  # Horner's rule, in place
        value += coefficient
        value *= w
    value += 1 / 12
    value *= inverse
    if count:
        positions = small.reshape(-1).nonzero()
        value.put(positions, _stirling_difference(x.take(positions)))
    return value


def _stirling_difference(x: Floats) -> Floats:
    difference: Floats = special.gammaln(x) - (x - 0.5) * np.log(x) + x - HALF_LOG_2PI
    return difference


def log1p_minus(x: Floats) -> Floats:
    """log(1 + x) - x, without cancellation near zero."""
    v = x / (2 + x)
    w = v * v
    series = v * (2 * w * (1 / 3 + w * (1 / 5 + w * (1 / 7 + w * (1 / 9 + w / 11)))) - x)
    return np.where(abs(x) < 0.05, series, np.log1p(x) - x)


def deviance(count: Floats, mean: Floats, excess: Floats | None = None) -> Floats:
    """count·log(count / mean) + mean - count, which is small when the two are close.

    Pass ``excess = mean - count`` when it is known more precisely than that subtraction gives.
    """
    excess = mean - count if excess is None else excess
    ratio = np.divide(excess, count)
    far = special.xlogy(count, count) - special.xlogy(count, mean) + excess
    return np.where(abs(ratio) < 0.9, -count * log1p_minus(ratio), far)


def weighted_log_ratio(count: Floats, mean: Floats, excess: Floats) -> Floats:
    """count·log(mean / count), to full relative precision, for mean = count + excess > 0.

    This is ``excess - deviance``, and much cheaper where the excesses of several terms cancel.
    """
    return np.copysign(_log_ratio_size(count, mean, abs(excess)), excess)


def opposed_log_ratios(
    count: Floats, mean: Floats, other: Floats, other_mean: Floats, excess: Floats
) -> Floats:
    """The sum of two `weighted_log_ratio`s, of which the second has the opposite excess."""
    gap = abs(excess)
    value = _log_ratio_size(count, mean, gap) - _log_ratio_size(other, other_mean, gap)
    value *= np.sign(excess)
    return value


def _log_ratio_size(count: Floats, mean: Floats, gap: Floats) -> Floats:
    size: Floats = np.fmin(np.log1p(gap / np.minimum(count, mean)), _LARGEST_LOG_RATIO)
    size *= count
    return size


def log_rising_factorial(x: Floats, n: Floats) -> Floats:
    """log Γ(x + n) - log Γ(x), for x > 0 and x + n > 0."""
    total = x + n
    rising: Floats = (
        (x - 0.5) * np.log1p(n / x)
        + n * (np.log(total) - 1)
        + (stirling_remainder(total) - stirling_remainder(x))
    )
    return rising


def log_beta(a: Floats, b: Floats) -> Floats:
    """log B(a, b), with a rounding error that grows with the smaller argument only."""
    own: Floats = (stirling_remainder(a) + HALF_LOG_2PI) + stirling_remainder(b)
    total = a + b
    value: Floats = (
        (0.5 - a) * np.log1p(b / a)
        + (0.5 - b) * np.log1p(a / b)
        - 0.5 * np.log(total)
        - stirling_remainder(total)
        + own
    )
    return value


def log_multiset(x: Floats, n: Floats) -> Floats:
    """log Γ(x + n) / (Γ(x) n!): the rising factorial over the ordinary one."""
    value: Floats = -log_beta(x, n + 1) - np.log(x + n)
    return value


def log_factorial_remainder(n: Floats) -> Floats:
    """log n! - (n log n - n), which is 0 at n = 0."""
    if (table := _table_for(n)) is not None:
        return log_factorial_remainder(table[0]).take(table[1])
    positive = np.where(n > 0, n, _STIRLING_SERIES_FROM)[()]
    value: Floats = (0.5 * np.log(positive) + HALF_LOG_2PI + stirling_remainder(positive)) * (n > 0)
    return value


def log_gamma_peak(x: Floats) -> Floats:
    """x log x - x - log Γ(x): the log density of a log-gamma variable at its mode."""
    peak: Floats = 0.5 * np.log(x) - HALF_LOG_2PI - stirling_remainder(x)
    return peak


def log_multiset_remainder(x: Floats, n: Floats) -> Floats:
    """`log_multiset` less (x + n) log(x + n) - x log x - n log n."""
    if not np.ndim(x) and (table := _table_for(n)) is not None:
        return log_multiset_remainder(x, table[0]).take(table[1])
    return (log_gamma_peak(x) - log_gamma_peak(x + n)) - log_factorial_remainder(n)


def _table_for(n: Floats) -> tuple[Floats, Indices] | None:
    """The whole numbers up to the largest n, and each n's position, if many must be repeats."""
    if np.size(n) < _WORTH_A_TABLE or not 0 <= n.min() <= (most := n.max()) < n.size / 2:
        return None
    positions = n.astype(np.intp)
    return (np.arange(most + 1), positions) if (positions == n).all() else None


def digamma_minus_log(x: Floats) -> Floats:
    """ψ(x) - log x."""
    w = 1 / (x * x)
    series = -0.5 / x - w * (1 / 12 - w * (1 / 120 - w * (1 / 252 - w / 240)))
    return np.where(x > 30, series, special.digamma(x) - np.log(x))


def rough_trigamma(x: Floats) -> Floats:
    """ψ′(x) to 2%, where SciPy's exact one would take most of the time."""
    return 1 / (x * x) + 1 / (x + 0.5)


def floored_exp(logs: Floats, floor: float = -200.0) -> Floats:
    """exp(logs) in place, stopping short of the denormal numbers, which are many times slower."""
    return np.exp(np.maximum(logs, floor, out=logs), out=logs)


def expit(z: Floats) -> Floats:
    """1 / (1 + exp(-z)). NumPy's vectorised `exp` makes this faster than SciPy's."""
    value: Floats = 1 / (1 + np.exp(-z))
    return value


def softplus(z: Floats) -> Floats:
    """log(1 + exp(z)), several times faster than by `np.logaddexp`."""
    value: Floats = np.maximum(z, 0) + np.log1p(np.exp(-abs(z)))
    return value


def log1m_exp(log_p: Floats) -> Floats:
    """log(1 - exp(log_p))."""
    return np.where(log_p > LOG_HALF, np.log(-np.expm1(log_p)), np.log1p(-np.exp(log_p)))


def log_sum_exp(logs: Floats, axis: int = -1) -> Floats:
    """log Σ exp(logs) along an axis. SciPy's is several times slower on small arrays."""
    top = logs.max(axis=axis, keepdims=True)
    top = np.where(np.isfinite(top), top, 0)
    total: Floats = np.log(np.exp(logs - top).sum(axis=axis)) + top.squeeze(axis)
    return total


def saddle_point_score(drop: Floats, slope: Floats, skew: Floats) -> Floats:
    """The normal score of a nearly normal variable, by Barndorff-Nielsen's (1986) r* formula.

    `drop` is how far the log density lies below its peak, and `slope` how fast it falls there, per
    standard deviation. For a shape parameter n, a tail's relative error is of order n^(-3/2).
    """
    root = np.sign(slope) * np.sqrt(2 * drop)
    score: Floats = root + np.where(abs(root) < 1e-4, skew / 6, np.log(slope / root) / root)
    return score
