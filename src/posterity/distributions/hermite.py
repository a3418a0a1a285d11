"""Quantiles of a combination, by Gauss–Hermite rules over the narrower of its two parts."""

from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.polynomial.hermite_e import hermegauss

from posterity.distributions.continuous import Continuous, rows_of
from posterity.numerics.arrays import Floats, Indices

if TYPE_CHECKING:
    from posterity.distributions.combination import Combination

_ORDERS = (14, 40)
_AGREEMENT = 1e-9
_CHUNK = 1 << 14
# A function that is as steep as the density makes their product narrower than the density alone.
_NARROWING = 0.9


class _Nodes(NamedTuple):
    """Places on the link and their weights, shaped (nodes, members).

    Attributes:
        lost: How far each member's weights fell from a total of one, before they were scaled to it.
    """

    places: Floats
    weights: Floats
    lost: Floats


def solve_on_nodes(flat: "Combination", mass: Floats, upper: bool) -> Floats:
    """Where each member's tail holds `mass`; NaN where a finer rule disagrees."""
    roots, narrower_a = (
        np.full(mass.shape, np.nan),
        flat._width_from(True) < flat._width_from(False),
    )
    cost = flat.a._cost + flat.b._cost
    for of_a in (True, False):
        rows = np.flatnonzero(narrower_a == of_a)
        for chunk in np.array_split(rows, 1 + len(rows) * cost // _CHUNK):
            for order in _ORDERS:
                if (left := chunk[np.isnan(roots[chunk])]).size:
                    roots[left] = _solve(flat._take(left), mass[left], of_a, upper, order)
    return roots


def _solve(flat: "Combination", mass: Floats, of_a: bool, upper: bool, order: int) -> Floats:
    own, roots = flat.a if of_a else flat.b, np.full(mass.shape, np.nan)
    assert isinstance(own, Continuous)
    rule, finer = _nodes(own, order), _nodes(own, order + order // 3)
    normal = np.flatnonzero((finer.lost < 1e-7) & (rule.lost < 1e-5))

    def log_tail(nodes: _Nodes, some: Indices, z: Floats) -> Floats:
        rows = normal[some]
        given = rows_of(flat, rows)._log_tail_given(
            nodes.places[:, rows], own._link, z, of_a, upper
        )
        tails = np.vecdot(np.exp(given), nodes.weights[:, rows], axis=0)  # type: ignore[call-overload]
        return np.asarray(np.log(tails.clip(1e-300, 1 - 1e-16)))

    if normal.size:
        z = flat._take(normal)._search(partial(log_tail, rule), mass[normal], upper)
        missed = np.exp(log_tail(finer, np.arange(len(z)), z)) - mass[normal]
        roots[normal] = np.where(abs(missed) < _AGREEMENT, z, np.nan)
    return roots


@cache
def _rule(order: int) -> tuple[Floats, Floats]:
    scores, weights = hermegauss(order)
    return scores[:, None], (weights * np.exp(0.5 * scores**2))[:, None]


def _nodes(flat: Continuous, order: int) -> _Nodes:
    """A rule about each member's centre, on the scale of its width."""
    scores, weights = _rule(order)
    low, centre, high = flat._landmarks(np.array([[-2.0], [0.0], [2.0]]))
    width = 0.25 * _NARROWING * (high - low)
    places = centre + width * scores
    weights = weights * width * np.exp(flat._link_logpdf(places))
    total = weights.sum(axis=0)
    return _Nodes(places, weights / total, abs(total - 1))
