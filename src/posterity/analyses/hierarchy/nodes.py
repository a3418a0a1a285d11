"""The nodes that each group's own distribution mixes over.

The rule that integrates the hyperparameters does not serve as it is. Where the groups are nearly
alike, each node gives a needle, and their mixture is a comb; and where there are many groups, it
has a hundred times the nodes that they need.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from posterity.analyses.hierarchy.model import Model
from posterity.distributions.continuous import Continuous
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.condense import gauss_rule
from posterity.numerics.special import log_sum_exp
from posterity.numerics.surface import MAX_STEP, Rows, Surface

_NEGLIGIBLE_WEIGHT = 1e-11
_ROW_ERROR = 2e-8
_MOST_PROBE_ERROR = 3e-7
_WORTH_THINNING = 3000
_MOST_PROBED = 1 << 15
_PROBE_SCORES = np.array([-2.0, -1.0, 0.0, 1.0, 2.0])[:, None, None]
_ORDERS = np.arange(1, 17)
_NORMAL_MOMENTS = np.cumprod(2.0 * _ORDERS - 1)


class Nodes(NamedTuple):
    """Flat lists of the model's coordinates, with normalised log weights."""

    t: Floats
    s: Floats
    log_weights: Floats


def flatten(model: Model, *parts: Rows) -> Nodes:
    """The nodes of these rows that have any weight, in the model's own coordinates."""
    kept = []
    for s, t, log_weights in parts:
        row, column = np.nonzero(log_weights + model.tilt(s)[:, None] > np.log(_NEGLIGIBLE_WEIGHT))
        kept.append([t[row, column], s[row], log_weights[row, column]])
    t, s, log_weights = np.concatenate(kept, axis=1)
    return Nodes(
        model.inner.confine(t)[0], model.outer.confine(s)[0], log_weights - log_sum_exp(log_weights)
    )


class _Shapes(NamedTuple):
    """Each row's weight, its normalised weights, its sd in t, and its narrowest component's."""

    mass: Floats
    weights: Floats
    sd: Floats
    width: Floats


def _shapes(model: Model, rows: Rows) -> _Shapes:
    log_mass = log_sum_exp(rows.log_weights)
    weights = np.exp(rows.log_weights - log_mass[:, None])
    offsets = rows.t - np.vecdot(weights, rows.t)[:, None]
    widths = model.width(model.inner.confine(rows.t)[0], model.outer.confine(rows.s)[0][:, None])
    width = np.where(weights > 1e-3 * weights.max(axis=1, keepdims=True), widths, np.inf)
    sd = np.sqrt(np.vecdot(weights, offsets * offsets))
    return _Shapes(np.exp(log_mass), weights, sd, width.min(axis=1))


def _some(rows: Rows, chosen: np.ndarray) -> Rows:
    return Rows(*(part[chosen] for part in rows))


def marginal_nodes(model: Model, surface: Surface, rows: Rows) -> tuple[Nodes, float]:
    """Few nodes over which every member is a smooth mixture, and the error that costs."""
    shapes = _shapes(model, rows)
    narrow = shapes.width < 0.8 * shapes.sd
    parts = [rows]
    if shapes.mass[narrow].sum() > 5 * _ROW_ERROR:
        parts = [_some(rows, ~narrow), *_without_comb(model, surface, _some(rows, narrow))]
    full = flatten(model, *parts)
    if model.members * len(full.s) < _WORTH_THINNING:
        return full, 0.0
    probe = _probe(model, full)
    expected = probe(full)
    for candidate in _thinner_rules(model, surface, parts):
        error = float(abs(probe(candidate) - expected).max())
        if error <= _MOST_PROBE_ERROR:
            return candidate, error
    return full, 0.0


def _rows_at(
    surface: Surface, s: Floats, mass: Floats, max_step: Floats | float = MAX_STEP
) -> Rows:
    grid = surface.grid(s, max_step=max_step)
    scale = np.log(mass) - log_sum_exp(grid.log_weights)
    return Rows(s, grid.points, grid.log_weights + scale[:, None])


def _without_comb(model: Model, surface: Surface, rows: Rows) -> list[Rows]:
    """Replace rows of needles by a few rows whose steps are as fine as their components.

    Once t is integrated out, a group depends smoothly on the variance exp(-s), so a Gauss rule in
    it is accurate, and has no node near zero, where the steps would have to vanish.
    """
    mass = _shapes(model, rows).mass
    total, unit = mass.sum(), rows.s.min()
    order = min(int(np.log(total / _ROW_ERROR) / 3.4) + 1, int((mass > 1e-6 * total).sum()))
    variances, shares = gauss_rule(
        np.exp(unit - rows.s)[None], mass[None] / total, np.array([order])
    )
    s, mass = (
        unit - np.log(np.maximum(variances[0], np.exp(unit - rows.s.max()))),
        total * shares[0],
    )
    like = abs(rows.s - s[:, None]).argmin(axis=1)
    _, _, sd, width = _shapes(model, Rows(s, rows.t[like], rows.log_weights[like]))
    # A sum of normal bumps with this step ripples by less than the row's share of the error.
    step = np.pi * np.sqrt(2 / np.log(np.maximum(2 * mass / _ROW_ERROR, 3)) / (sd**-2 + width**-2))
    step = np.minimum(step, MAX_STEP)
    finest = step < 1.5 * step.min()
    return [_rows_at(surface, s[c], mass[c], step[c]) for c in (finest, ~finest) if c.any()]


def _gauss_orders(sd: Floats, width: Floats, tolerance: Floats | float) -> Indices:
    """The Gauss order that each row should need, or 0 if none would do.

    It allows for components that move by their own sd in `width`, and for a singularity at a
    distance of 1.5, as functions of a log or a logit have.
    """
    ratio = (sd * sd / (sd * sd + 2 * width * width))[:, None]
    errors = 0.3 * ratio**_ORDERS + _NORMAL_MOMENTS * (sd[:, None] / 1.5) ** (2 * _ORDERS)
    enough = errors < np.reshape(tolerance, (-1, 1))
    return np.where(enough.any(axis=1), enough.argmax(axis=1) + 1, 0)


def _thin_rows(model: Model, rows: Rows, caution: float) -> list[Rows]:
    mass, weights, sd, width = _shapes(model, rows)
    orders = _gauss_orders(sd, width, caution * _ROW_ERROR / mass)
    thin = (orders > 0) & (orders < (weights > 1e-9).sum(axis=1))
    if not thin.any():
        return [rows]
    t, shares = gauss_rule(rows.t[thin], weights[thin], orders[thin])
    return [_some(rows, ~thin), Rows(rows.s[thin], t, np.log(shares * mass[thin, None]))]


def _thinner_rules(model: Model, surface: Surface, parts: list[Rows]) -> Iterator[Nodes]:
    """Rules that may be as good as `parts`, cheapest first."""
    s = np.concatenate([rows.s for rows in parts])
    mass = np.concatenate([np.exp(log_sum_exp(rows.log_weights)) for rows in parts])
    sd = np.sqrt([mass @ (s - mass @ s) ** 2])
    for caution in (1.0, 1e-3):
        order = _gauss_orders(sd, np.array([np.inf]), 10 * caution * _ROW_ERROR)
        if len(parts) == 1 and 0 < order[0] < len(s) // 2:
            nodes, shares = gauss_rule(s[None], mass[None], order)
            yield flatten(
                model, *_thin_rows(model, _rows_at(surface, nodes[0], shares[0]), caution)
            )
    if surface.fixed_t is None:
        for caution in (1.0, 1e-3):
            yield flatten(model, *(r for rows in parts for r in _thin_rows(model, rows, caution)))


def _probe(model: Model, nodes: Nodes) -> Callable[[Nodes], Floats]:
    """Gives densities of the members that depend most on the hyperparameters, in units of 1/sd.

    A density is rougher than its distribution function, so agreement here is the stricter test.
    """
    weights = np.exp(nodes.log_weights)
    t, s = weights @ nodes.t, weights @ nodes.s
    t_and_s = np.full(2, t), s + np.sqrt(weights @ (nodes.s - s) ** 2) * np.array([0.0, 1.0])
    members = np.arange(model.members + 1)
    if len(members) > _MOST_PROBED:
        members = np.append(members[:: len(members) // _MOST_PROBED + 1], model.members)
    nearby = model.components(members, *t_and_s)
    means, sds = nearby._mean(), np.sqrt(nearby._var()[:, 0])
    traits = np.stack([means[:, 0], sds, (means[:, 1] - means[:, 0]) / sds])
    chosen = np.unique([*traits.argmin(axis=1), *traits.argmax(axis=1), len(members) - 1])
    central = nearby._take(2 * chosen[:, None])
    assert isinstance(central, Continuous)
    points = central._landmarks(_PROBE_SCORES)
    scale = np.minimum(np.exp(-central._link_logpdf(points[2]))[:, 0] / 2.5, 1e3)

    def densities(rule: Nodes) -> Floats:
        components = model.components(members[chosen], rule.t, rule.s)
        assert isinstance(components, Continuous)
        return np.exp(components._link_logpdf(points)) @ np.exp(rule.log_weights) * scale

    return densities
