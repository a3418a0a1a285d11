"""The prior of a user's own model, as a density on the real lines of its parameters."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import special

from posterity.analyses.custom.space import Space, listed
from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.links import IDENTITY
from posterity.distributions.mixture import Mixture
from posterity.errors import InputError
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, as_finite, quiet
from posterity.numerics.summits import Field

_FLAT = {"flat": (-np.inf, np.inf), "log-flat": (0.0, np.inf)}


@dataclass(frozen=True, repr=False)
class JointPrior:
    """A prior over all the parameters of a model, which `custom` takes.

    Attributes:
        log_density: Of points z, up to a constant unless `proper`.
        factors: Each parameter's own distribution, where it has one. They guide the search.
    """

    space: Space
    log_density: Field
    proper: bool
    words: str
    factors: tuple[Continuous | None, ...] = ()

    def __repr__(self) -> str:
        return f"<{self.words}>"

    @quiet
    def logpdf(self, *parameters: float) -> float:
        """The log density at one point, up to a constant unless the prior is proper."""
        x = as_finite(parameters, "parameters")
        if x.shape != (self.space.size,):
            raise InputError(f"Give one number for each of: {', '.join(self.space.labels)}.")
        z = self.space.to_real(x[None])
        if not np.isfinite(z).all():
            return -np.inf
        return float(self.log_density(z)[0] - self.space.log_jacobians(z).sum())

    def to_power(self, power: float) -> "JointPrior":
        """The density in the user's units raised to a power, and not normalised."""

        def log_density(z: Floats) -> Floats:
            stretch = self.space.log_jacobians(z).sum(axis=1)
            return np.asarray(power * self.log_density(z) + (1 - power) * stretch)

        return replace(self, log_density=log_density, proper=False)

    def spread(self, shares: Floats) -> Floats:
        """Points z at these quantiles (n, parameters), or over many scales where there are none."""
        z = np.sinh(3 * special.ndtri(shares))
        for j, link in enumerate(self.space.links):
            if factor := self.factors[j] if self.factors else None:
                own = factor._link_quantile(shares[:, j], False)
                z[:, j] = own if factor._link == link else link.to_real(factor._link.from_real(own))
            elif link != IDENTITY:
                z[:, j] = 4 * special.ndtri(shares[:, j])
        return np.nan_to_num(z, posinf=36.0, neginf=-36.0)


def as_prior(prior: Any) -> JointPrior:
    """Independent priors from a distribution, or a list or dict of them."""
    if isinstance(prior, JointPrior):
        return prior
    alone = isinstance(prior, Distribution | str)
    names, entries = listed(prior, alone, "prior")
    keys = [""] if alone else [f"[{key!r}]" for key in names or range(len(entries))]
    factors = tuple(_checked(e, f"prior{key}") for e, key in zip(entries, keys, strict=True))
    ends = (f._support() if f else _FLAT[e] for f, e in zip(factors, entries, strict=True))
    space = Space(names, tuple((float(low), float(high)) for low, high in ends), alone)

    def log_density(z: Floats) -> Floats:
        total = np.zeros(len(z))
        for j, (factor, link) in enumerate(zip(factors, space.links, strict=True)):
            if factor and factor._link == link:
                total += factor._link_logpdf(z[:, j])
            elif factor:
                total += factor._logpdf(space.from_real(z)[:, j]) + link.log_jacobian(z[:, j])
        return total

    shown = zip(space.labels, factors, entries, strict=True)
    words = ", ".join(f"{name} ~ {factor or entry!r}" for name, factor, entry in shown)
    return JointPrior(space, log_density, all(factors), words, factors)


def _checked(entry: Any, name: str) -> Continuous | None:
    if isinstance(entry, str) and entry in _FLAT:
        return None
    if isinstance(entry, str) and "(" in entry:
        entry = parse_distribution(entry, _FLAT)
    has_masses = isinstance(entry, Mixture) and (entry._discrete or entry._atoms()[0].size > 0)
    if not isinstance(entry, Continuous) or has_masses or not entry.proper:
        raise InputError(
            f"{name} is {entry!r}, but each "
            "parameter needs a proper distribution with a density, such as po.Normal(0, 10), or "
            "'flat' or 'log-flat'. To test a fixed value, fit a model without that parameter "
            "and compare the two with select."
        )
    if entry.batch_shape:
        raise InputError(
            f"{name} is a batch of shape {entry.batch_shape}. Give one distribution for each "
            "parameter, in a list or a dict."
        )
    return entry
