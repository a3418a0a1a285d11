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
from posterity.distributions.links import IDENTITY
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.condense import gauss_rule
from posterity.numerics.quadrature import Panels
from posterity.numerics.special import log_sum_exp, softplus
from posterity.numerics.surface import MAX_STEP, Rows, Surface

_NEGLIGIBLE_WEIGHT = 1e-11
_ROW_ERROR = 2e-8
_MOST_PROBE_ERROR = 3e-7
_MOST_NODES = 100_000
_CAUTIONS = (3.0, 0.1, 1e-3)
_WORTH_THINNING = 3000
_MOST_PROBED = 1 << 15
_PROBE_SCORES = np.array([-1.7, 0.0, 0.8, 2.0])[:, None, None]
_PROBE_SPAN = np.ptp(_PROBE_SCORES)
_ORDERS = np.arange(2, 17)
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


def centre_of(nodes: Nodes) -> Nodes:
    """One node, at the mean of these."""
    weights = np.exp(nodes.log_weights)[None]
    return Nodes(weights @ nodes.t, weights @ nodes.s, np.zeros(1))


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


def marginal_nodes(model: Model, surface: Surface, rows: Rows, spare: float) -> tuple[Nodes, float]:
    """Few nodes over which every member is a smooth mixture, and how much of `spare` they cost."""
    shapes = _shapes(model, rows)
    # Needles come past some s. A skewed row before that can look narrow, but its step is fine.
    wide = (shapes.width >= 0.8 * shapes.sd) & (shapes.mass > _NEGLIGIBLE_WEIGHT)
    narrow = (shapes.width < 0.8 * shapes.sd) & (rows.s > rows.s[wide].max(initial=-np.inf))
    parts = [_some(rows, ~narrow) if narrow.any() else rows]
    if shapes.mass[narrow].sum() > _ROW_ERROR:
        parts.append(_without_comb(model, surface, _some(rows, narrow)))
    full = flatten(model, *parts)
    if model.members * len(full.s) < _WORTH_THINNING:
        return full, 0.0
    probe, expected = _probe(model, full), None
    for candidate in _thinner_rules(model, parts, None if narrow.any() else shapes):
        if expected is None:
            expected, found = probe(full, candidate)
        else:
            (found,) = probe(candidate)
        error = float(abs(found - expected).max())
        if error <= min(spare, _MOST_PROBE_ERROR) + model.leeway:
            return candidate, error
    return full, 0.0


def _without_comb(model: Model, surface: Surface, rows: Rows) -> Rows:
    """Replace rows of needles by a few rows whose steps are as fine as their components."""
    shapes = _shapes(model, rows)
    s, mass = _gauss_rows(model, rows, shapes)
    # The old rows on either side show how wide a new one is, and where it lies.
    above = np.searchsorted(rows.s, s)
    beside: Indices = np.stack([above - 1, above], axis=1).clip(0, len(rows.s) - 1)
    sd, covered = shapes.sd[beside].min(axis=1, keepdims=True), shapes.weights > _NEGLIGIBLE_WEIGHT
    low = np.where(covered, rows.t, np.inf)[beside].min(axis=(1, 2))
    high = np.where(covered, rows.t, -np.inf)[beside].max(axis=(1, 2))
    edges = np.linspace(low - sd[:, 0] / 2, high + sd[:, 0] / 2, 9, axis=1)
    # A sum of normal bumps this many sds apart ripples by less than the row's share of the error.
    sds_apart = np.pi * np.sqrt(2 / np.log(np.maximum(2 * mass / _ROW_ERROR, 3)))[:, None]
    confined_s = model.outer.confine(s)[0][:, None]

    def nodes_per_unit(t: Floats) -> Floats:
        width = model.width(model.inner.confine(t)[0], confined_s)
        squared: Floats = (2 * sd**-2 + width**-2) / sds_apart**2 + MAX_STEP**-2
        return np.sqrt(squared)

    panels = Panels(edges)
    density = nodes_per_unit(panels.nodes.reshape(len(s), -1)).reshape(panels.nodes.shape)
    counts = np.ceil(panels.areas(density).sum(axis=1, keepdims=True))
    if counts.sum() > _MOST_NODES:
        raise InputError(
            f"The prior makes the groups too alike to integrate. Use {option('method', 'pooled')}."
        )
    shares = (np.arange(counts.max()) + 0.5) / counts
    t = panels.invert(density, np.minimum(shares, 1.0))
    log_weights = surface.log_density(t, s[:, None]) - np.log(nodes_per_unit(t))
    log_weights = np.where(shares < 1, log_weights, -np.inf)
    return Rows(s, t, log_weights + (np.log(mass) - log_sum_exp(log_weights))[:, None])


def _gauss_rows(model: Model, rows: Rows, shapes: _Shapes) -> tuple[Floats, Floats]:
    """A few values of s, with their masses, that stand for all the narrow rows.

    Once t is integrated out, a group depends smoothly on the variance exp(-s), down to zero and
    some way beyond. So a Gauss rule in the log of that variance plus a floor is accurate, and has
    no node near zero, where the steps in t would have to vanish.
    """
    mass, heaviest = shapes.mass, shapes.mass.argmax()
    sd, weights = shapes.sd[heaviest], shapes.weights[heaviest]
    # The floor is where even the widest component in a row's bulk becomes narrower than the row.
    bulk = model.inner.confine(rows.t[heaviest, weights > 0.05 * weights.max()])[0]
    widest = model.width(bulk, rows.s[heaviest]).max()
    floor = min(2 - model.s_range[1], 2 * np.log(sd / widest) - rows.s[heaviest])
    total, logs = mass.sum(), softplus(-rows.s - floor)
    gain_per_node = 2 * np.arcsinh(4 / (1 + 0.3 * sd) / logs.max())
    order = min(int(np.log(total / _ROW_ERROR) / gain_per_node) + 1, (mass > 1e-3 * total).sum())
    nodes, shares = gauss_rule(logs[None], mass[None] / total, np.array([order]))
    return -floor - np.log(np.expm1(np.maximum(nodes[0], logs.min()))), total * shares[0]


def _gauss_orders(sd: Floats, width: Floats, tolerance: Floats | float) -> Indices:
    """The Gauss order that each row should need, or 0 if none would do.

    It allows for components that move by their own sd in `width`, and for a singularity at a
    distance of 1.5, as functions of a log or a logit have.
    """
    ratio = (sd * sd / (sd * sd + 2 * width * width))[:, None]
    errors = 0.3 * ratio**_ORDERS + _NORMAL_MOMENTS * (sd[:, None] / 1.5) ** (2 * _ORDERS)
    enough = errors < np.reshape(tolerance, (-1, 1))
    return np.where(enough.any(axis=1), _ORDERS[enough.argmax(axis=1)], 0)


def pair_nodes(model: Model, rows: Rows) -> Nodes:
    """Few nodes for comparing two members. Needles move together, so here they make no comb."""
    return flatten(model, *_thin_rows(model, rows, 0.1, together=True))


def _thin_rows(model: Model, rows: Rows, caution: float, together: bool = False) -> list[Rows]:
    mass, weights, sd, width = _shapes(model, rows)
    if together:
        width = np.maximum(width, sd * sd / width)
    orders = _gauss_orders(sd, width, caution * _ROW_ERROR / mass)
    thin = (orders > 0) & (orders < (weights > 1e-9).sum(axis=1))
    if not thin.any():
        return [rows]
    t, shares = gauss_rule(rows.t[thin], weights[thin], orders[thin])
    return [_some(rows, ~thin), Rows(rows.s[thin], t, np.log(shares * mass[thin, None]))]


def _thinner_rules(model: Model, parts: list[Rows], shapes: _Shapes | None) -> Iterator[Nodes]:
    """Rules that may be as good as `parts`, cheapest first. `shapes` may be the first part's."""
    if model.leeway:
        yield centre_of(flatten(model, *parts))
    if len(parts) == 1:
        shapes = shapes or _shapes(model, parts[0])
        for caution in _CAUTIONS:
            if rows := _gauss_product(parts[0], shapes, caution * _ROW_ERROR):
                yield flatten(model, rows)
    if parts[0].t.shape[1] > 1:
        for caution in _CAUTIONS:
            yield flatten(model, *(r for rows in parts for r in _thin_rows(model, rows, caution)))


def _gauss_product(rows: Rows, shapes: _Shapes, tolerance: float) -> Rows | None:
    """Gauss rules in both variables, if they should reach the tolerance.

    The rule in t changes smoothly with s, so at each new s it is a weighted mean of the old rows'.
    """
    s, (mass, weights, sd, width) = rows.s, shapes
    outer_sd = np.sqrt([mass @ (s - mass @ s) ** 2])
    sds, widths = np.concatenate([outer_sd, sd]), np.concatenate([[np.inf], width])
    orders = _gauss_orders(sds, widths, tolerance / np.concatenate([[0.1], mass / 3]))
    if not orders.all() or orders[0] >= len(s) // 2:
        return None
    (nodes,), (shares,) = gauss_rule(s[None], mass[None], orders[:1])
    inner_order = min(orders[1:].max(), rows.t.shape[1])
    t, inner_shares = gauss_rule(rows.t, weights, np.full(len(s), inner_order))
    others = ~np.eye(len(nodes), dtype=bool)[..., None]
    factors = (s - nodes[:, None]) / (nodes[:, None] - nodes)[..., None]
    lagrange = factors.prod(axis=1, where=others) * mass
    return Rows(nodes, lagrange @ t / shares[:, None], np.log(lagrange @ inner_shares))


def _probe(model: Model, nodes: Nodes) -> Callable[..., list[Floats]]:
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
    traits = np.array([means[:, 0], sds, (means[:, 1] - means[:, 0]) / sds])
    chosen = np.array([*{*traits.argmin(axis=1), *traits.argmax(axis=1), len(members) - 1}])
    central = nearby._take(2 * chosen[:, None])
    assert isinstance(central, Continuous)
    points = central._landmarks(_PROBE_SCORES)
    widest = np.inf if central._link == IDENTITY else 1e3  # only logs and logits are free of units
    scale = np.minimum((points[-1] - points[0])[:, 0] / _PROBE_SPAN, widest)

    def densities(*rules: Nodes) -> list[Floats]:
        t, s, log_weights = np.concatenate(rules, axis=1)
        components = model.components(members[chosen], t, s)
        assert isinstance(components, Continuous)
        terms = np.exp(components._link_logpdf(points) + log_weights)
        starts = np.cumsum([0, *(len(rule.s) for rule in rules[:-1])])
        return list(np.add.reduceat(terms, starts, axis=-1).transpose(2, 0, 1) * scale)

    return densities
