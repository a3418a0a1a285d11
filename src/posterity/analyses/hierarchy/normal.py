"""The normal hierarchy, with known standard errors or a common unknown variance."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.polynomial import hermite_e

from posterity.analyses.hierarchy.hyperpriors import Hyperprior, as_distribution, by_name, is_flat
from posterity.analyses.hierarchy.least_squares import LeastSquares
from posterity.analyses.hierarchy.model import Model, Plane
from posterity.distributions.base import Distribution
from posterity.distributions.links import IDENTITY, LOG, LOGIT
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, by_rows
from posterity.numerics.special import HALF_LOG_2PI, LOG_HALF, softplus
from posterity.statistics import Estimates, Moments

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.posterior import HyperPosterior
    from posterity.analyses.hierarchy.predictions import HeldOut

_FLAT_MU = Hyperprior("mu", IDENTITY, "mu flat", np.zeros_like, proper=False)
_FLAT_SLOPES = replace(_FLAT_MU, name="slopes", words="slopes flat")
_FLAT_LOG_SIGMA = Hyperprior("sigma", LOG, "log sigma flat", np.zeros_like, 2.0, proper=False)
_KNOWN_SIGMA = Hyperprior("sigma", LOG, "", np.zeros_like, 2.0, fixed=0.0)
_PAIR_NODES = 24
_LEAST_REST = 1e-10


def _dumouchel_density(centre: float, s: Floats) -> Floats:
    return LOGIT.log_jacobian((s - centre) / 2) + LOG_HALF


def moment_tilt(tau: Hyperprior, tail_power: float, widest_s: float, free_s: Floats) -> Floats:
    """The log of 1 + τ² in units of the data's spread, or of a lower power if that diverges."""
    order = min(np.floor(tail_power - 0.5), 2.0)
    if order <= 0:
        return np.zeros_like(free_s)
    return softplus(order * (widest_s - tau.confine(free_s)[0]) / 2)


class NormalModel(Model):
    """Estimates yᵢ ~ N(θᵢ, σ² vᵢ), with θᵢ ~ N(mu + xᵢ·β, τ²); t = log σ², s = -log τ².

    Known standard errors have vᵢ = seᵢ² and σ = 1; group means have vᵢ = 1 / nᵢ. The coefficients
    (mu, β) are integrated in closed form. Members are the groups, a new group at the average
    covariates, and then each coefficient, which is a group with no data and no spread of its own.

    Args:
        covariates: Columns (groups, q) that are not collinear, in their own units.
        names: A name for each column.

    Source:
        Röver (2020), Journal of Statistical Software 93(6); DuMouchel and Normand (2000).
    """

    hyperparameters = ("mu", "sigma", "tau")
    scale = "mean"

    def __init__(
        self,
        statistics: Estimates | Moments,
        prior: object = None,
        covariates: Floats | None = None,
        names: tuple[str, ...] = (),
    ) -> None:
        if isinstance(statistics, Estimates):
            y, v = statistics.estimate, statistics.se * statistics.se
            given = by_name(prior, ("mu", "tau"), {"flat": {"tau": "flat"}})
            self.likelihood = "Normal estimates with known standard errors"
            self.inner, self._within = _KNOWN_SIGMA, (0.0, 0.0, 0.0)
        else:
            y, v = statistics.mean, 1 / statistics.count
            given = by_name(prior, self.hyperparameters, {"flat": {"tau": "flat"}})
            self.likelihood = "Normal values with one unknown sd, sigma, within groups"
            self.inner = _FLAT_LOG_SIGMA.replaced_by(given.get("sigma"))
            self._within = _within_groups(statistics, self.inner)
        centre = "mu plus a linear effect of the covariates" if names else "mu"
        self.likelihood += f", and true values normal around {centre} with sd tau"
        self.members, self.member_of, self.names = len(y), np.arange(len(y)), names
        self.extras = 2 + len(names)
        self._set_mu(given.get("mu"))
        self._summarise(y, v, covariates)
        self._set_tau(given.get("tau"), v)

    def _set_mu(self, given: object) -> None:
        self._mu, self._mu_prior = None, _FLAT_MU
        if given is not None and not is_flat(given):
            mu = as_distribution("mu", given)
            if not isinstance(mu, Normal | Point):
                raise InputError(
                    f"The prior on mu must be a Normal, a Point or 'flat', not {mu!r}."
                )
            self._mu, self._mu_prior = (
                mu,
                replace(_FLAT_MU, words=f"mu ~ {mu!r}", proper=True, given=mu),
            )

    def _summarise(self, y: Floats, v: Floats, covariates: Floats | None) -> None:
        """Reduce the groups to weighted cross-products, and lay out the members."""
        groups, q = len(y), len(self.names)
        design = np.zeros((groups + 2 + q, 1 + q))
        design[: groups + 2, 0] = 1.0
        self._centres, self._scales = np.zeros(q), np.ones(q)
        if covariates is not None:
            self._centres, self._scales = covariates.mean(axis=0), covariates.std(axis=0)
            design[:groups, 1:] = (covariates - self._centres) / self._scales
            design[groups + 2 :, 1:] = np.diag(1 / self._scales)
        self._known_mu = float(self._mu.value) if isinstance(self._mu, Point) else None
        self.has_known_members = self._known_mu is not None
        self._offsets = design[:, 0] * (self._known_mu or 0.0)
        self._design = design if self._known_mu is None else design[:, 1:]
        self._precisions = np.concatenate([1 / v, np.zeros(2 + q)])
        self._own = np.repeat([1.0, 0.0], [groups + 1, 1 + q])

        intercept = self._mu if isinstance(self._mu, Normal) else None
        self._fit = LeastSquares(self._design[:groups], y - self._offsets[:groups], v, intercept)
        self._offsets = self._offsets + np.dot(self._design, self._fit.first_fit)
        self._residuals = np.concatenate([self._fit.residuals, np.zeros(2 + q)])

    def _set_tau(self, given: object, v: Floats) -> None:
        degrees, squares, constant = self._within
        self._typical_t = np.log(squares / degrees) if squares else 0.0
        if self.inner.fixed is not None or not squares:
            self._typical_t = self.inner.typical or self.inner.fixed or 0.0
        at_typical = degrees * self._typical_t + squares * np.exp(-self._typical_t)
        self.log_constant = constant - 0.5 * at_typical
        total_precision = float(self._precisions.sum())
        self._typical_s = np.log(total_precision / self.members)
        scale = "the groups' typical standard error"
        words = f"tau with density s/(s+tau)^2, where s is {scale} (DuMouchel)"
        density = partial(_dumouchel_density, self._typical_s)
        self._default_tau = Hyperprior("tau", LOG, words, density, -2.0)
        self.outer = self._default_tau.replaced_by(given)
        widest = max(float(abs(self._residuals).max()) ** 2, v.max() * np.exp(self._typical_t))
        self._widest_s = -np.log(widest)
        self.s_range = (self._widest_s - 4, np.log(total_precision) - self._typical_t + 2)

        flat_coefficients = len(self.names) + (self._mu is None)
        self._tau_power = self.outer.tail_power + self.members - flat_coefficients
        if self._tau_power <= 0:
            raise InputError(
                f"With {self.members} groups, that prior leaves the posterior of tau improper. "
                f"Use a proper one, such as {option('prior', 'tau=half-normal(1)')}."
            )

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        fit = self._fit.at(t.reshape(-1), s.repeat(t.shape[1]), integrated=self._integrated)
        degrees, squares, _ = self._within
        gap = t - self._typical_t
        within: Floats = degrees * gap + squares * np.exp(-self._typical_t) * np.expm1(-gap)
        return fit.log_likelihood.reshape(t.shape) - 0.5 * within

    def log_prior(self, t: Floats, s: Floats) -> Floats:
        # The default for tau scales with the standard errors, and so with sigma.
        return super().log_prior(t, s + t if self.outer is self._default_tau else s)

    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        return np.full(len(s), self._typical_t), np.full(len(s), (1 + self._within[0] / 2) ** -0.5)

    def tilt(self, s: Floats) -> Floats:
        return moment_tilt(self.outer, self._tau_power, self._widest_s, s)

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        return 1 / (1 + by_rows(np.multiply, self._precisions[members], np.exp(-s - t)))

    def width(self, t: Floats, s: Floats) -> Floats:
        return np.full(t.shape, np.inf)

    def _parts(
        self, members: Indices, t: Floats, s: Floats
    ) -> tuple[Floats, Floats, Floats, Floats]:
        """Mean, variance given the coefficients, shrinkage, and the coefficients' covariance."""
        coefficients = self._fit.at(t, s, integrated=self._integrated)
        shrinkage, residuals = self.shrinkage(members, t, s), self._residuals[members, None]
        pull = np.dot(coefficients.mean, self._design.take(members, axis=0).T).T - residuals
        mean = self._offsets[members, None] + (residuals + shrinkage * pull)
        own_variance = shrinkage * by_rows(np.multiply, self._own[members], np.exp(-s))
        return mean, own_variance, shrinkage, coefficients.covariance

    def _between(self, first: Indices, second: Indices, covariance: Floats) -> Floats:
        """The covariance of two lists of members' expectations, shaped (members, nodes)."""
        a, b = self._design.take(first, axis=0).T, self._design.take(second, axis=0).T
        between = np.zeros((len(covariance), len(first)))
        for j, column in enumerate(a):  # one at a time, or memory would grow as their square
            between += np.dot(covariance[:, j], column * b)
        return between.T

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        mean, own, shrinkage, covariance = self._parts(members, t, s)
        variance = own + shrinkage * shrinkage * self._between(members, members, covariance)
        return Normal._of(mean, np.sqrt(variance)) if variance.any() else Point._of(mean)

    def pair(
        self, first: Indices, second: Indices, t: Floats, s: Floats, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        """Given t and s the two are jointly normal, through the coefficients that they share."""
        a, b = self.components(first, t, s), self.components(second, t, s)
        if not (isinstance(a, Normal) and isinstance(b, Normal)):
            return a, b, np.zeros(1)
        _, own_a, pull_a, covariance = self._parts(first, t, s)
        _, own_b, pull_b, _ = self._parts(second, t, s)
        load_a = pull_a[..., None] * self._design[first, None, :]
        load_b = pull_b[..., None] * self._design[second, None, :]
        if only_difference:
            shared = np.einsum("mki,kij,mkj->mk", load_a - load_b, covariance, load_a - load_b)
            sd = np.sqrt(np.maximum(own_a + own_b + shared, 1e-300) / 2)
            return Normal._of(a.loc, sd), Normal._of(b.loc, sd), np.zeros(1)
        correlation = np.einsum("mki,kij,mkj->mk", load_a, covariance, load_b) / (a.sd * b.sd)
        common = np.sqrt(abs(correlation))[..., None]
        rest = np.sqrt(np.maximum(1 - common * common, 1e-16))
        z, weights = hermite_e.hermegauss(_PAIR_NODES)

        def given_z(whole: Normal, sign: Floats | float) -> Normal:
            loc = whole.loc[..., None] + (whole.sd * sign)[..., None] * common * z
            sd = np.broadcast_to(whole.sd[..., None] * rest, loc.shape)
            return Normal._of(loc.reshape(len(first), -1), sd.reshape(len(first), -1))

        return given_z(a, 1.0), given_z(b, np.sign(correlation)), np.log(weights / weights.sum())

    @property
    def shared_scores(self) -> int:
        return self._design.shape[1] if self._integrated else 0

    def given_scores(self, members: Indices, t: Floats, s: Floats, scores: Floats) -> Distribution:
        mean, own, shrinkage, covariance = self._parts(members, t, s)
        if self.shared_scores:
            shifts = np.matvec(np.linalg.cholesky(covariance), scores)
            mean = mean + shrinkage * (self._design[members] @ shifts.T)
        return Normal._of(mean, np.sqrt(own))

    def held_out(self, members: Indices, t: Floats, s: Floats) -> "HeldOut":
        fit, residuals = self._fit.at(t, s, integrated=self._integrated), self._residuals[members]
        noise = by_rows(np.multiply, 1 / self._precisions[members], np.exp(t))
        doubt = self._between(members, members, fit.covariance)
        # One minus the leverage. It is zero for a group that has a coefficient to itself.
        rest = np.maximum(1 - doubt / (noise + np.exp(-s)), _LEAST_REST)
        gap = (residuals[:, None] - self._design[members] @ fit.mean.T) / rest
        truth = Normal._of(np.zeros_like(gap), np.sqrt(np.exp(-s) + doubt / rest))
        return truth, Estimates(gap, np.sqrt(noise))

    @property
    def priors(self) -> tuple[Hyperprior, ...]:
        sigma = () if self.inner is _KNOWN_SIGMA else (self.inner,)
        return (self._mu_prior, *([_FLAT_SLOPES] if self.names else []), self.outer, *sigma)

    def prior_of(self, name: str) -> Distribution | None:
        if name != "tau" or self.outer is not self._default_tau:
            return super().prior_of(name)
        centre = self._typical_s - self._typical_t
        return replace(self.outer, log_density=partial(_dumouchel_density, centre)).distribution(
            centre
        )

    def tail_powers(self) -> dict[str, float]:
        sigma = self.inner.tail_power + self._within[0] + self.members - self._design.shape[1]
        mu = self._tau_power if self._mu is None else np.inf
        slopes = dict.fromkeys(self.names, self._tau_power)
        tau = self._tau_power
        return {"group": sigma, "sigma": sigma, "tau": tau, "new": tau, "mu": mu, **slopes}

    def further(self, posterior: "HyperPosterior") -> dict[str, Callable[[], Distribution]]:
        return {
            name: partial(posterior.member, self.members + 1 + i, name)
            for i, name in enumerate(("mu", *self.names))
        }

    def planes(self, members: Indices, t: Floats, s: Floats) -> list[Plane]:
        def model(points: Floats) -> Model:
            moved, first = copy.copy(self), np.zeros(points.shape[1], np.intp)
            moved._residuals, moved._precisions = points[0], np.exp(points[1])
            moved._design, moved._offsets = self._design[first], self._offsets[first]
            moved._own = self._own[first]
            return moved

        points = np.empty((2, len(members)))
        self._residuals.take(members, out=points[0], mode="clip")
        np.log(self._precisions.take(members), out=points[1])
        return [] if self.names else [Plane(slice(None), points, model)]

    def at(self, rows: Floats, *, groups: bool) -> Self:
        """The same fit, whose members are new groups, or else expectations, at these rows."""
        slopes = (rows[:, 1:] - rows[:, :1] * self._centres) / self._scales
        design = np.concatenate([rows[:, :1], slopes], axis=1)
        new = copy.copy(self)
        new._design = design if self._known_mu is None else slopes
        new._offsets = rows[:, 0] * (self._known_mu or 0.0) + new._design @ self._fit.first_fit
        new._precisions = new._residuals = np.zeros(len(rows))
        new._own = np.full(len(rows), groups)
        new.member_of, new.extras = np.arange(len(rows)), 0
        return new


def _within_groups(moments: Moments, sigma: Hyperprior) -> tuple[float, float, float]:
    """Degrees of freedom and sum of squares within groups, and the constant of their density."""
    degrees, squares = float(moments.count.sum()) - len(moments.count), float(moments.squares.sum())
    if not squares and sigma.fixed is None and (degrees or not sigma.proper):
        cause = "No group's values vary" if degrees else "Every group has a single value"
        raise InputError(
            f"{cause}, so the variance within groups cannot be estimated. Put several values in "
            f"each group with {option('by')}, or give {option('estimate')} and {option('se')}."
        )
    return degrees, squares, -degrees * HALF_LOG_2PI - 0.5 * float(np.log(moments.count).sum())
