"""The Jeffreys (1946) prior, √det I(θ), which is the same belief under every parameterisation."""

from itertools import product

import numpy as np

from posterity.analyses.custom.density import Density
from posterity.analyses.custom.information import Sampling
from posterity.analyses.custom.posterior import Posterior
from posterity.analyses.custom.prior import JointPrior
from posterity.analyses.custom.space import Space
from posterity.distributions.tabulated import Tabulated
from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.numerics.summits import Field

_LAST_RESOLVED = 24.0  # closer to an end than exp(-24), doubles are too coarse for differences
_LADDER = np.geomspace(2, 2000, 48)
_TYPICAL = np.array([0.3, 0.5, 0.7])
_NOISE = 1e-3
_BASELINE = 0.1
_CHUNK = 256
_WORDS = "the Jeffreys prior"


def jeffreys(model: Sampling) -> Tabulated | JointPrior:
    """A distribution if there is one parameter and the prior is proper, and else a joint prior."""
    space = model.space
    _require_identified(model)

    def within(z: Floats) -> Floats:
        determinant = np.linalg.slogdet(_fisher_or_zero(model, space.from_real(z)))[1]
        log_density: Floats = 0.5 * determinant + space.log_jacobians(z).sum(axis=1)
        return log_density

    low, high = _reliable_range(within, space)

    def log_density(z: Floats) -> Floats:
        """Past the reliable range, the log density is continued in a straight line."""
        inner = np.clip(z, low, high)
        logs = within(inner)
        distance = abs(z - inner).max(axis=1)
        if (far := distance > 0).any():
            back = _BASELINE * abs(np.where(z == inner, 0, inner)[far]).max(axis=1) / distance[far]
            behind = inner[far] - back[:, None] * (z - inner)[far]
            logs[far] += (logs[far] - within(behind)) / back
        return np.where(logs < np.inf, logs, -np.inf)

    prior = JointPrior(space, log_density, False, _WORDS)
    if not _falls_off(prior):
        return prior
    whole = Posterior(Density(lambda x: np.zeros(len(x)), prior), 1e-6)
    if space.size == 1 and space.names is None:
        return whole.marginal(0)
    return JointPrior(space, lambda z: log_density(z) - whole.log_total, True, _WORDS)


def _require_identified(model: Sampling) -> None:
    information = model.fisher(model.space.from_real(_TYPICAL[None, : model.space.size]))[0]
    sds = np.sqrt(np.diag(information))
    if not np.linalg.det(information / np.outer(sds, sds)) > 1e-10:
        raise InputError(
            "The Fisher information is singular: the model's distribution does not reveal every "
            "parameter. Remove one, or check the ranges in support."
        )


def _reliable_range(log_density: Field, space: Space) -> Floats:
    """How far each z goes, down and up, before rounding in the model makes the density noisy."""
    limits = np.empty((2, space.size))
    for (side, sign), j in product(enumerate((-1, 1)), range(space.size)):
        bounded = np.isfinite(space.ranges[j]).any()
        rungs = _LADDER[_LADDER < _LAST_RESOLVED] if bounded else _LADDER
        z = np.tile(_TYPICAL[: space.size], (len(rungs), 5, 1))
        z[..., j] = sign * rungs[:, None] * np.linspace(0.98, 1.02, 5)
        logs = log_density(z.reshape(-1, space.size)).reshape(-1, 5)
        noisy = np.flatnonzero(~(abs(np.diff(logs, 4)[:, 0]) < _NOISE))
        last = rungs[max(noisy[0] - 1, 0)] if noisy.size else rungs[-1] if bounded else np.inf
        limits[side, j] = sign * last
    return limits


def _falls_off(prior: JointPrior) -> bool:
    """Whether the density falls faster than 1/|z| toward both ends of every axis."""
    axes = np.eye(prior.space.size)
    ways = np.concatenate([axes, -axes])
    unbounded = np.tile(~np.isfinite(prior.space.ranges).any(axis=1), 2)
    near = np.where(unbounded, 1e3, _LAST_RESOLVED / 2)[:, None] * ways
    inner, outer = prior.log_density(near), prior.log_density(2 * near)
    return bool(((outer < inner - 1.1 * np.log(2)) | (outer == -np.inf)).all())


def _fisher_or_zero(model: Sampling, x: Floats) -> Floats:
    """The information at each point, and zero where the model refuses the point."""
    if len(x) <= _CHUNK:
        try:
            return model.fisher(x)
        except (ArithmeticError, TypeError, ValueError):
            if len(x) == 1:
                return np.zeros((1, x.shape[1], x.shape[1]))
    return np.concatenate([_fisher_or_zero(model, half) for half in np.array_split(x, 2)])
