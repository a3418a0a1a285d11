"""log E[g(X)] for a bounded g ≥ 0, to relative accuracy however small it is.

When two distributions lie far apart, the probability that they cross comes from a narrow peak in
the gap between them. Scaling the integrand by its largest value lets refinement climb to it.
"""

from collections.abc import Callable

import numpy as np

from posterity.distributions.base import Distribution, Function
from posterity.distributions.continuous import Continuous, rows_of
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.quadrature import Panels, refine
from posterity.numerics.special import log_sum_exp

Marks = Callable[[Link], Floats]
"""Where g changes quickly, as values (rows, m) on the real line of the given link."""

# The estimate bounds a panel's interpolation error; its integral is far more accurate than that.
_TOLERANCE = 1e-7
_LOG_UNDERFLOW = -640.0
_ROUNDING = 2e-15
_STUBBORN = 150  # panels
_JUST_INSIDE = np.array([-1 + 1e-9, 1 - 1e-9])


def is_smooth(distribution: Distribution) -> bool:
    """Whether one density on one link describes it, with no point masses."""
    if isinstance(distribution, Mixture):
        return all(is_smooth(b) and b._link == distribution._link for b in distribution._blocks)
    return isinstance(distribution, Continuous)


def marks_on(distribution: Distribution, link: Link) -> Floats:
    """A distribution's marks on the real line of a link, exactly if that link is its own."""
    if isinstance(distribution, Continuous) and distribution._link == link:
        return distribution._edges()
    return link.to_real(distribution._marks())


def log_tail_at(distribution: Distribution, z: Floats, link: Link, upper: bool) -> Floats:
    """The log of `Distribution._tail_at`, also where that underflows."""
    if not isinstance(distribution, Continuous) or distribution._link != link:
        return distribution._log_tail(link.from_real(z), upper)
    logs = np.log(distribution._link_tail(z, upper))
    far = (logs < _LOG_UNDERFLOW) & np.isfinite(z)
    if far.any():
        members = distribution._take(np.broadcast_to(distribution._positions, far.shape)[far])
        logs[far] = members._link_log_tail(z[far], upper)
    return logs


def log_expect(
    flat: Distribution, log_function: Function, marks: Marks, shift: float = 0.0
) -> Floats:
    """log E[exp(log_function)] for each member of a flat batch.

    `shift` bounds what the function adds to its argument, whose finer digits are then lost.
    """
    if isinstance(flat, Continuous) and is_smooth(flat):
        return _log_integral(flat, log_function, marks(flat._link), shift)
    if isinstance(flat, Mixture):
        return flat._log_average(flat._each(lambda b: _of_block(b, log_function, marks, shift)))
    if isinstance(flat, Point):
        return log_function(flat._positions, flat.value, IDENTITY)
    places = flat._link.from_real(marks(flat._link))
    return np.log(flat._expect(lambda *point: np.exp(log_function(*point)), places))


def _of_block(block: Distribution, log_function: Function, marks: Marks, shift: float) -> Floats:
    count = block.batch_shape[-1]
    logs = log_expect(
        block._flat,
        lambda rows, z, link: log_function(rows // count, z, link),
        lambda link: marks(link).repeat(count, axis=0),
        shift,
    )
    return logs.reshape(block.batch_shape)


def _log_integral(flat: Continuous, log_function: Function, marks: Floats, shift: float) -> Floats:
    own, link = flat._edges(), flat._link
    edges = np.concatenate([own, np.where(np.isfinite(marks), marks, own[:, :1])], axis=1)
    edges.sort(axis=1)
    least_size = 0.0 if link == IDENTITY else 1.0

    def attempt(rows: Indices, panels: Panels) -> tuple[Floats, Floats]:
        ends = panels.centres[..., None] + panels.half_widths[..., None] * _JUST_INSIDE
        z = np.concatenate([panels.nodes, ends], axis=-1).T
        log_g = np.broadcast_to(log_function(rows, z, link), z.shape)
        logs = (rows_of(flat, rows)._link_logpdf(z) + log_g).T
        logs = np.where((panels.half_widths > 0)[..., None], logs, -np.inf)
        top = logs.max(axis=(1, 2))
        top = np.where(top > -np.inf, top, 0.0)
        values = np.exp(logs - top[:, None, None])
        at_nodes, at_ends = values[..., :-2], values[..., -2:]
        # A peak can hide between a panel's edge and its first node.
        hidden = np.maximum(at_ends - 3 * at_nodes[..., [0, -1]], 0).sum(axis=-1)
        errors = panels.errors(at_nodes) + 0.01 * hidden * panels.half_widths
        # No splitting can remove the noise of rounding the nodes themselves.
        noise = _ROUNDING * (abs(panels.centres) + least_size) * at_nodes.max(axis=-1)
        if panels.edges.shape[1] > _STUBBORN:  # nor that of their values, such as a rate next to 1
            grain = (abs(link.from_real(z)) + shift) / np.exp(link.log_jacobian(z))
            blur = np.fmin(_ROUNDING * grain.max(axis=0).T, panels.half_widths)
            noise += blur * values.max(axis=-1) * np.fmin(np.ptp(log_g, axis=0).T, 1.0)
        area = panels.areas(at_nodes).sum(axis=1) + 1e-300
        log_area = np.where(values.any(axis=(1, 2)), top + np.log(area), -np.inf)
        allowance = area * (1 + 1e-3 * abs(top))
        return log_area[:, None], np.maximum(errors - noise, 0) / allowance[:, None]

    inside = refine(attempt, edges, _TOLERANCE, cost=2)[:, 0]
    # Beyond the outermost edges g has levelled off.
    beyond = [
        flat._link_log_tail(z, upper) + log_function(flat._positions, z, link)
        for z, upper in ((edges[:, 0], False), (edges[:, -1], True))
    ]
    return log_sum_exp(np.stack([inside, *beyond]), axis=0)
