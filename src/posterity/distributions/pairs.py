"""Questions about two uncertain quantities: which is greater, their difference, their ratio.

The two are independent, unless they are groups of one hierarchy. Those are independent only given
the hyperparameters, so they are combined at each quadrature node and then mixed.
"""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution
from posterity.distributions.combination import MixedCombination
from posterity.distributions.continuous import rows_of
from posterity.distributions.coordinates import untangled
from posterity.distributions.difference import Difference
from posterity.distributions.expectation import (
    is_smooth,
    log_expect,
    log_tail_at,
    marks_on,
)
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.ratio import PositiveRatio, Ratio
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Mask, as_finite, common_shape, quiet
from posterity.numerics.special import log1m_exp, log_sum_exp


@runtime_checkable
class SharesNodes(Protocol):
    """A distribution that may depend on another through quadrature nodes that both mix over."""

    def _given_shared(
        self, other: Distribution, only_difference: bool = False
    ) -> tuple[Distribution, Distribution, Floats] | None:
        """Both given each node (*batch, nodes) and the nodes' log weights; None if independent.

        With `only_difference`, nothing but the distribution of their difference need be right.
        """


class _Pair(NamedTuple):
    """Two independent batches of one shape. With `log_weights`, their last axis lists nodes."""

    a: Distribution
    b: Distribution
    log_weights: Floats | None = None
    identical: Mask | None = None


@quiet
def prob_greater(
    a: Distribution | ArrayLike, b: Distribution | ArrayLike, log: bool = False
) -> Floats:
    """P(A > B) = E[P(A > B | B)]. Batches broadcast, and a number stands for a known value.

    With `log`, its logarithm, which stays accurate where the probability is too small for a double.

    Example:
        >>> from posterity import Beta
        >>> print(f"{prob_greater(Beta(91, 11), Beta(3, 1)):.8f} {4991 / 7004:.8f}")
        0.71259280 0.71259280
    """
    pair = _pair(*untangled(a, b, "order"), only_difference=True)
    if not log and pair.log_weights is not None and pair.identical is not None:
        from posterity.distributions.exceedance import exceedance

        # A hierarchy is accurate only absolutely, so its many nodes need no more than that.
        if (at_nodes := exceedance(pair.a, pair.b)) is not None:
            mixed = np.minimum(at_nodes @ np.exp(pair.log_weights), 1.0)
            return np.where(pair.identical, 0.0, mixed)[()]
    logs = _log_prob(pair, greater=True)
    near_one = logs > -1e-3
    if log and near_one.any():
        logs = np.where(near_one, log1m_exp(_log_prob(pair, greater=False)), logs)
    return np.asarray(logs if log else np.exp(logs))[()]


@quiet
def difference(a: Distribution | ArrayLike, b: Distribution | ArrayLike) -> Distribution:
    """The distribution of A - B.

    Example:
        >>> from posterity import Beta
        >>> print("{:.4f} {:.4f}".format(*difference(Beta(91, 11), Beta(3, 1)).interval()))
        -0.1162 0.6029
    """
    pair = _pair(*untangled(a, b, "difference"), only_difference=True)
    if isinstance(pair.a, Point) and isinstance(pair.b, Point):
        return _mixed(Point._of(pair.a.value - pair.b.value), pair, itself=0.0)
    return _mixed(Difference(pair.a, pair.b), pair, itself=0.0)


@quiet
def ratio(a: Distribution | ArrayLike, b: Distribution | ArrayLike) -> Distribution:
    """The distribution of A / B. Its mean is infinite, or undefined, if B is too often near zero.

    Example:
        >>> from posterity import Beta
        >>> times = ratio(Beta(8, 194), Beta(1, 181))
        >>> print(f"{times.median():.3f} {times.mean()}")
        9.939 inf
    """
    pair = _pair(*untangled(a, b, "ratio"), only_difference=False)
    if not is_smooth(pair.b) and _has_mass_at_zero(pair.b):
        raise InputError("b can be exactly zero, so a / b is undefined. Use difference() instead.")
    if isinstance(pair.a, Point) and isinstance(pair.b, Point):
        return _mixed(Point._of(pair.a.value / pair.b.value), pair, itself=1.0)
    positive = all(np.all(part._support()[0] >= 0) for part in (pair.a, pair.b))
    positive = positive and (is_smooth(pair.a) or not _has_mass_at_zero(pair.a))
    return _mixed((PositiveRatio if positive else Ratio)(pair.a, pair.b), pair, itself=1.0)


def _has_mass_at_zero(distribution: Distribution) -> bool:
    zero = np.zeros(distribution.batch_shape)
    return bool(np.any(distribution._tail(zero, False) > distribution._tail(zero - 1e-300, False)))


def _mixed(combined: Distribution, pair: _Pair, itself: float) -> Distribution:
    """Mix over the shared nodes, if any. A quantity combined with itself is exactly `itself`."""
    if pair.log_weights is None or pair.identical is None:
        return combined
    if not pair.identical.any():
        return MixedCombination._of([combined], pair.log_weights)
    same = pair.identical[..., None]
    log_weights = [np.where(same, -np.inf, pair.log_weights), np.where(same, 0.0, -np.inf)]
    return Mixture._of([combined, Point([itself])], np.concatenate(log_weights, axis=-1))


def _log_prob(pair: _Pair, greater: bool) -> Floats:
    """log P(A > B), or else log P(A ≤ B)."""
    swap = is_smooth(pair.b) and not is_smooth(pair.a)  # steps are summed, and not integrated
    a, b = (pair.b._flat, pair.a._flat) if swap else (pair.a._flat, pair.b._flat)
    logs = log_expect(
        b,
        lambda rows, z, link: log_tail_at(rows_of(a, rows), z, link, greater != swap),
        lambda link: marks_on(a, link),
    ).reshape(pair.a.batch_shape)
    if pair.log_weights is not None and pair.identical is not None:
        mixed = log_sum_exp(logs + pair.log_weights)
        logs = np.where(pair.identical, -np.inf if greater else 0.0, mixed)
    return np.minimum(logs, 0.0)


def _pair(
    first: Distribution | ArrayLike, second: Distribution | ArrayLike, only_difference: bool
) -> _Pair:
    a, b = _as_distribution(first, "a"), _as_distribution(second, "b")
    shape = common_shape(a=a.batch_shape, b=b.batch_shape)
    a, b = a._broadcast(shape), b._broadcast(shape)
    shared = a._given_shared(b, only_difference) if isinstance(a, SharesNodes) else None
    if shared is None:
        return _Pair(a, b)
    identical = np.array([a[i] == b[i] for i in np.ndindex(shape)], dtype=bool).reshape(shape)
    return _Pair(*shared, identical)


def _as_distribution(value: object, name: str) -> Distribution:
    if isinstance(value, Distribution):
        value._require_proper()
        return value
    try:
        return Point._of(as_finite(value, name))  # type: ignore[arg-type]
    except InputError:
        raise InputError(
            f"{name} must be a univariate distribution or a finite number, "
            f"not {type(value).__name__}. For a fit, pass its .posterior."
        ) from None
