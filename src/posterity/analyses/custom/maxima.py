"""Point estimates, and the normal approximation around the posterior's mode."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.custom.space import Space
from posterity.distributions.mvnormal import MvNormal
from posterity.distributions.normal import Normal
from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.numerics.summits import Field, Summit, find_summits, hessian_at, polish

_PROBE_SDS = 0.1


def highest_point(
    field: Field, space: Space, summits: list[Summit], name: str
) -> tuple[Floats, float]:
    """The x at which a function of z is greatest, ends of ranges included, and its value there."""
    starts, frames = np.array([s.place for s in summits]), np.array([s.frame for s in summits])
    peaks = (polish(field, summit) for summit in find_summits(field, starts, frames, every=True))
    best = max(peaks, key=lambda summit: summit.height)
    z, x = best.place, space.from_real(best.place[None])[0]
    slack = 1e-9 + 1e-14 * abs(best.height)
    free = np.ones(space.size, bool)
    for j, ends in enumerate(space.ranges):
        for side, end in zip((-1, 1), ends, strict=True):
            moved = np.where(np.arange(space.size) == j, side * np.inf, z)
            if (
                np.isfinite(end)
                and side * z[j] > 0
                and field(moved[None])[0] >= best.height - slack
            ):
                x[j], free[j] = end, False
    # A true peak falls away in every direction, and onward from the posterior most of all.
    sds = np.linalg.norm(summits[0].frame, axis=1)
    moves = free * np.vstack([3 * (z - summits[0].place), 10 * best.frame.T, -10 * best.frame.T])
    moves = moves[(abs(moves) > sds).any(axis=1)]
    if len(moves) and (field(z + moves) >= best.height - slack).any():
        raise InputError(
            f"The {name} has no single highest point: it keeps rising, or stays level, in some "
            "direction. Summarise the posterior by its marginals instead."
        )
    return x, best.height


class Laplace(NamedTuple):
    """The normal distribution with the posterior's mode and curvature, and the evidence it implies.

    Attributes:
        error: The approximate log evidence minus the one from quadrature.
    """

    posterior: Normal | MvNormal
    log_evidence: float | None
    error: float


def laplace(log_kernel: Field, space: Space, mode: Floats, main: Summit) -> tuple[Floats, float]:
    """The covariance and the log integral of the normal approximation in x (Laplace 1774)."""
    z = space.to_real(mode[None])
    if np.isfinite(z).all():
        reach = np.linalg.norm(main.frame, axis=1)[np.isfinite(space.ranges).any(axis=1)]
        frame = np.exp(space.log_jacobians(z)).T * main.frame * _PROBE_SDS / reach.max(initial=1)
        hessian, error = hessian_at(lambda x: log_kernel(space.to_real(x)), mode, frame)
        if error < 1e-3 and (np.linalg.eigvalsh(hessian) < 0).all():
            root = frame @ np.linalg.cholesky(np.linalg.inv(-hessian))
            return root @ root.T, Summit(mode, root, float(log_kernel(z)[0])).log_mass
    raise InputError(
        f"The posterior's mode, at {space.show(mode)}, is on an edge, a kink or a plateau, so "
        "there is no Laplace approximation. Use .posterior and .log_evidence."
    )
