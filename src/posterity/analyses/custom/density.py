"""Likelihood times prior, and the search for its peaks."""

from functools import cache

import numpy as np

from posterity.analyses.custom.prior import JointPrior
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.summits import Field, Summit, find_summits

_SCAN_POINTS = 1024
_MAX_STARTS = 48
_NEIGHBOURS_PER_PARAMETER = 2
_FRAME_SHARE = 0.02  # of the prior's spread, so that a first probe stays near its own peak


def even_shares(count: int, size: int) -> Floats:
    """Points spread evenly over the unit cube, by the additive recurrence of the golden ratio."""
    ratio = {1: 1.618033988749895, 2: 1.324717957244746, 3: 1.2207440846057596}[size]
    strides = ratio ** -np.arange(1.0, size + 1)
    return np.asarray((0.5 + np.outer(np.arange(1, count + 1), strides)) % 1)


class Density:
    """The unnormalised log posterior of points z.

    Attributes:
        undefined_at: A point x where the search met a likelihood that was not a number.
    """

    def __init__(self, likelihood: Field, prior: JointPrior) -> None:
        self.likelihood, self.prior, self.space = likelihood, prior, prior.space
        self.undefined_at: Floats | None = None

    def _raw(self, z: Floats) -> Floats:
        log_prior = self.prior.log_density(z)
        values = self.likelihood(self.space.from_real(z)) + log_prior
        return np.where(log_prior > -np.inf, values, -np.inf)

    def __call__(self, z: Floats) -> Floats:
        """For searching: whatever is not a number counts as impossible."""
        return as_height(self._raw(z))

    def checked(self, z: Floats) -> Floats:
        """For integrating: beside the posterior's mass, every value must be a number."""
        values = self._raw(z)
        if not (values < np.inf).all():
            raise self._undefined(z[np.argmin(values < np.inf)])
        return values

    def _undefined(self, z: Floats) -> InputError:
        x = self.space.from_real(z[None])
        value, failure = self.likelihood(x)[0], getattr(self.likelihood, "failure", None)
        cause = f" ({type(failure).__name__}: {failure})" if failure else ""
        return InputError(
            f"log_likelihood is {value} at {self.space.show(x[0])}{cause}, which the prior allows. "
            "Choose a prior that rules such values out, or return -inf where they are impossible."
        )

    def summits(self) -> list[Summit]:
        """Scan the prior, and climb from each point that is higher than its neighbours."""
        shares, near = _scan(self.space.size)
        z = self.prior.spread(shares)
        values = self._raw(z)
        if not np.isfinite(values).any():
            z, values = self._beyond_the_prior(z, values)
        if not (values < np.inf).all():
            self.undefined_at = self.space.from_real(z[[np.argmin(values < np.inf)]])[0]
        starts = _local_maxima(near, as_height(values))
        ordered = np.sort(z, axis=0)
        spread = ordered[3 * len(z) // 4] - ordered[len(z) // 4]
        return find_summits(self, z[starts], np.diag(_FRAME_SHARE * np.maximum(spread, 1e-300)))

    def _beyond_the_prior(self, z: Floats, values: Floats) -> tuple[Floats, Floats]:
        """Widen the scan, for data that rule out all the values that the prior expected."""
        centre = np.median(z, axis=0)
        for factor in (4, 32, 1024, 2**20):
            wider = centre + factor * (z - centre)
            if np.isfinite(found := self._raw(wider)).any():
                return wider, found
        if not (values < np.inf).all():
            raise self._undefined(z[np.argmin(values < np.inf)])
        raise InputError(
            "log_likelihood is -inf wherever it was tried, so the data are impossible under this "
            "prior. Check the prior's range, and sum logs instead of taking the log of a product."
        )


def as_height(values: Floats) -> Floats:
    """Replace NaN and +inf by -inf."""
    return np.where(values < np.inf, values, -np.inf)


@cache
def _scan(size: int) -> tuple[Floats, Indices]:
    """The points of the unit cube to try, and each one's nearest neighbours, itself included."""
    shares = even_shares(_SCAN_POINTS * min(size, 2), size)
    distances = (shares**2).sum(axis=1) - 2 * shares @ shares.T
    count = _NEIGHBOURS_PER_PARAMETER * size**2 + 2
    return shares, np.argpartition(distances, count, axis=1)[:, : count + 1].copy()


def _local_maxima(near: Indices, values: Floats) -> Indices:
    """The highest of the points that none of their neighbours exceeds."""
    found = np.flatnonzero((values >= values[near].max(axis=1)) & (values > -np.inf))
    return found[np.argsort(-values[found])[:_MAX_STARTS]]
