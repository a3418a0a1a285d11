"""Meta-regression with exact binomial likelihoods."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior, as_distribution, is_flat
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.analyses.meta.binomial import BinomialModel
from posterity.analyses.meta.propagation import Propagated, propagate
from posterity.distributions.base import Distribution
from posterity.distributions.mixture import Mixture
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.distributions.tilted import Tilted
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices
from posterity.statistics import Trials
from posterity.statistics.arms import TwoArmTrials

SLOPE_SD = 2.8
MOST_STUDIES = 2000
_KNOT_STEP = 0.5


class BinomialRegression(BinomialModel):
    """True effects θᵢ ~ N(mu + xᵢ·β, τ²), with s = -log τ², and no t.

    Given τ the coefficients are taken to be normal. Each study's effect is then its exact
    likelihood times the normal that the other studies predict for it.

    Args:
        columns: Centred covariates (studies, q). They are whitened, so that the slopes' prior
            depends on neither their units nor their coding.
    """

    def __init__(
        self, studies: Trials | TwoArmTrials, priors: Mapping[str, object], columns: Floats
    ) -> None:
        if len(columns) > MOST_STUDIES:
            raise InputError(
                f"A meta-regression of counts takes at most {MOST_STUDIES:,} studies. Give their "
                f"{option('estimate')} and {option('se')} instead."
            )
        super().__init__(studies, priors)
        mu = None if is_flat(priors["mu"]) else as_distribution("mu", priors["mu"])
        if not isinstance(mu, Normal):
            raise InputError(
                "In a meta-regression of counts the prior on mu must be normal, such as "
                f"{option('prior', 'mu=normal(0,10)')}."
            )
        q = columns.shape[1]
        self._whitening = np.eye(1 + q)
        self._whitening[1:, 1:] = (
            np.linalg.inv(np.linalg.qr(columns, mode="r")) * len(columns) ** 0.5
        )
        self._design = np.column_stack([np.ones(len(columns)), columns]) @ self._whitening
        self._prior = np.append(mu.loc, np.zeros(q)), np.append(mu.sd, np.full(q, SLOPE_SD))
        self._mu, self.inner = (
            self.inner,
            replace(self.inner, name="", log_density=np.zeros_like, fixed=0.0),
        )
        self._new_rows, self._of_groups, self._first_new = np.eye(1, 1 + q), True, self.members
        self._known: dict[bytes, Propagated] = {}
        self.likelihood = self.likelihood.replace("mu", "mu plus a linear effect of the covariates")

    def _distinct(self, studies: Trials | TwoArmTrials) -> Trials | TwoArmTrials:
        self.member_of = np.arange(studies.batch_shape[0])
        return studies

    def propagated(self, s: Floats) -> Propagated:
        """The coefficients at these nodes, computed once."""
        if (key := s.tobytes()) not in self._known:
            self._known[key] = propagate(self.curves, self._design, *self._prior, self._tau(s))
        return self._known[key]

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        return self.propagated(s[:, 0]).log_likelihood[:, None] + np.zeros_like(t)

    def width(self, t: Floats, s: Floats) -> Floats:
        return np.full(t.shape, np.inf)

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        """Given the coefficients, as for normal outcomes: their doubt is taken out of the prior."""
        widening = self.propagated(s).cavity_sd.T[members] ** 2 / self._tau(s) ** 2
        return 1 / (1 + (1 / super().shrinkage(members, t, s) - 1) / widening)

    def _linear(self, rows: Floats, s: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of rows·β, shaped (rows, nodes)."""
        found = self.propagated(s)
        return rows @ found.mean.T, np.vecdot(rows @ found.covariance, rows).T

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        new = members >= self._first_new
        mean, variance = self._linear(self._new_rows[members[new] - self._first_new], s)
        if not self._of_groups:
            return Normal._of(mean, np.sqrt(variance))
        found = self.propagated(s)
        loc, sd = np.empty((2, len(members), len(s)))
        loc[~new], sd[~new] = found.cavity_mean.T[members[~new]], found.cavity_sd.T[members[~new]]
        loc[new], sd[new] = mean, np.sqrt(variance + self._tau(s) ** 2)
        return self._tilted(np.where(new, len(self._design), members), loc, sd)

    def pair(
        self, first: Indices, second: Indices, t: Floats, s: Floats, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        """Normals whose difference has the variance that the shared coefficients leave it."""
        (mean_a, own_a, load_a), (mean_b, own_b, load_b) = (
            self._moments(members, t, s) for members in (first, second)
        )
        shared = np.einsum("mki,kij,mkj->mk", load_a, self.propagated(s).covariance, load_b)
        variance = np.maximum(own_a + own_b - 2 * shared, 1e-9 * (own_a + own_b))
        sd, no_data = np.sqrt(variance / 2), np.full(len(first), len(self._design))
        make = partial(self._tilted, no_data) if self._of_groups else Normal._of
        return make(mean_a, sd), make(mean_b, sd), np.zeros(1)

    def _moments(self, members: Indices, t: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
        """Each member's mean and variance at each node, and how far it follows each coefficient."""
        alone, seen = self.components(members, t, s), members < self._first_new
        pull = np.ones((len(members), len(s)))
        if seen.any():
            pull[seen] = self.shrinkage(members[seen], t, s)
        mean, variance = (
            alone.tilt[1:3] if isinstance(alone, Tilted) else (alone._mean(), alone._var())
        )
        return mean, variance, pull[..., None] * self._rows[members, None]

    @property
    def _rows(self) -> Floats:
        """Of the studies, then the new ones, and last that of mu."""
        return np.vstack([self._design[: self._first_new], self._new_rows, self._new_rows[:1]])

    @property
    def shared_scores(self) -> int:
        return int(self._design.shape[1])

    def given_scores(self, members: Indices, t: Floats, s: Floats, scores: Floats) -> Distribution:
        loc = self._rows[members] @ self._coefficients(s, scores).T
        if not self._of_groups or (members == len(self._rows) - 1).all():
            return Point._of(loc)
        which = np.where(members < self._first_new, members, len(self._design))
        return self._tilted(which, loc, self._tau(s))

    def _coefficients(self, s: Floats, scores: Floats) -> Floats:
        """Their normal is smooth in s, so it is fitted at a few knots only."""
        from scipy.interpolate import CubicSpline

        knots = np.arange(np.floor(s.min() / _KNOT_STEP) - 1, s.max() / _KNOT_STEP + 2) * _KNOT_STEP
        found = self.propagated(knots)
        mean, root = (
            CubicSpline(knots, values)(s)
            for values in (found.mean, np.linalg.cholesky(found.covariance))
        )
        return np.asarray(mean + np.matvec(root, scores))

    def at(self, rows: Floats, *, groups: bool) -> Self:
        """The same fit, whose members are new studies, or else expectations, at these rows."""
        new = copy.copy(self)
        new._new_rows, new._of_groups, new._first_new = rows @ self._whitening, groups, 0
        new.member_of, new.extras = np.arange(len(rows)), 0
        return new

    @property
    def priors(self) -> tuple[Hyperprior, ...]:
        words = f"slopes N(0, {SLOPE_SD}²) for each sd of the whitened covariates"
        return self._mu, replace(self._mu, name="slopes", words=words), self.outer

    def further(self, posterior: HyperPosterior) -> dict[str, Callable[[], Distribution]]:
        return {"mu": partial(self._intercept, posterior)}

    def _intercept(self, posterior: HyperPosterior) -> Distribution:
        _, s, log_weights = posterior.marginal
        mean, variance = self._linear(np.eye(1, len(self._whitening)), s)
        return Mixture._of([Normal._of(mean[0], np.sqrt(variance[0]))], log_weights)
