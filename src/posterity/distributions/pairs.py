"""Questions about two uncertain quantities: which is greater, their difference, their ratio.

The two are independent, unless they are groups of one hierarchy. Those are independent only given
the hyperparameters, so they are combined at each quadrature node and then mixed.
"""

from typing import NamedTuple, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import rows_of
from posterity.distributions.expectation import flatten, log_expect, log_tail_at, marks_on
from posterity.distributions.point import Point
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Mask, as_finite, common_shape, quiet
from posterity.numerics.special import log1m_exp, log_sum_exp


@runtime_checkable
class SharesNodes(Protocol):
    """A distribution that may depend on another through quadrature nodes that both mix over."""

    def _given_shared(
        self, other: Distribution
    ) -> tuple[Distribution, Distribution, Floats] | None:
        """Both given each node (*batch, nodes) and the nodes' log weights; None if independent."""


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
    pair = _pair(a, b)
    logs = _log_prob(pair, greater=True)
    near_one = logs > -1e-3
    if log and near_one.any():
        logs = np.where(near_one, log1m_exp(_log_prob(pair, greater=False)), logs)
    return np.asarray(logs if log else np.exp(logs))[()]


def _log_prob(pair: _Pair, greater: bool) -> Floats:
    """log P(A > B), or else log P(A ≤ B)."""
    a = flatten(pair.a)
    logs = log_expect(
        flatten(pair.b),
        lambda rows, z, link: log_tail_at(rows_of(a, rows), z, link, greater),
        lambda link: marks_on(a, link),
    ).reshape(pair.a.batch_shape)
    if pair.log_weights is not None and pair.identical is not None:
        mixed = log_sum_exp(logs + pair.log_weights)
        logs = np.where(pair.identical, -np.inf if greater else 0.0, mixed)
    return np.minimum(logs, 0.0)


def _pair(first: Distribution | ArrayLike, second: Distribution | ArrayLike) -> _Pair:
    a, b = _as_distribution(first, "a"), _as_distribution(second, "b")
    shape = common_shape(a=a.batch_shape, b=b.batch_shape)
    a, b = a._broadcast(shape), b._broadcast(shape)
    shared = a._given_shared(b) if isinstance(a, SharesNodes) else None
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
