"""Exact binomial likelihoods, with true effects that are normal on the logit scale."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.normal import moment_tilt
from posterity.analyses.meta.likelihoods import BASELINE_SD, logit_curves, odds_ratio_curves
from posterity.distributions.base import Distribution
from posterity.distributions.links import IDENTITY, LOG, LOGIT
from posterity.distributions.tilted import Products, Tilted
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, Mask
from posterity.numerics.interpolation import interpolate
from posterity.numerics.tilting import tilt
from posterity.statistics import Trials
from posterity.statistics.arms import TwoArmTrials

MOST_STUDIES = 10_000
MOST_TRIALS = 1e9
_WIDEST_MU = 2000
_MANY_STUDIES = 20
_INTERPOLATION_ERROR = 5e-8
_MU = Hyperprior("mu", IDENTITY, "", np.zeros_like)
_TAU = Hyperprior("tau", LOG, "", np.zeros_like, -2.0)
# A tau this far below every standard error changes no probability, and less would be lost in mu.
_LEAST_TAU = 3e-5


class BinomialModel(Model):
    """Logits of proportions, or log odds ratios, θᵢ ~ N(mu, τ²); t = mu and s = -log τ².

    Nothing is conjugate, so each θᵢ is integrated out by quadrature at each node.

    Source:
        Stijnen, Hamza and Özdemir (2010), Statistics in Medicine 29, 3046-3067.
    """

    hyperparameters = ("mu", "tau")

    def __init__(self, studies: Trials | TwoArmTrials, priors: Mapping[str, object]) -> None:
        _check_size(studies)
        self.studies = studies = self._distinct(studies)
        if isinstance(studies, Trials):
            self.curves, self.link = logit_curves(studies), LOGIT
            self.scale, self.likelihood = "logit", "Exact binomial counts"
            above, below = studies.successes > 0, studies.failures > 0
        else:
            self.curves, self.link = odds_ratio_curves(studies), IDENTITY
            self.scale = "log odds ratio"
            self.likelihood = (
                f"Exact binomial counts in each arm, around baseline logits N(0, {BASELINE_SD:g}²)"
            )
            above = (studies.treated.successes > 0) & (studies.control.failures > 0)
            below = (studies.treated.failures > 0) & (studies.control.successes > 0)
        self.likelihood += f", and true {self.scale}s normal around mu with sd tau"
        self.members = len(above)
        self._repeats = np.bincount(self.member_of).astype(np.float64)
        self.inner = _MU.replaced_by(priors["mu"])
        self.outer = _TAU.replaced_by(priors["tau"])
        self._check_proper(above, below)

        self._estimates, self._variances = self.curves.centre[:-1], self.curves.scale[:-1] ** 2
        precision = max(float(self._repeats @ (1 / self._variances)), 1.0)
        self._least_tau = _LEAST_TAU / np.sqrt(precision)
        self._widest_s = -float(np.log(np.max([np.ptp(self._estimates) ** 2, *self._variances])))
        self.s_range = (self._widest_s - 2, np.log(precision) + 2)

    def _distinct(self, studies: Trials | TwoArmTrials) -> Trials | TwoArmTrials:
        rows = np.stack(list(studies.fields.values()), axis=1)
        distinct, self.member_of = np.unique(rows, axis=0, return_inverse=True)
        return type(studies)(*distinct.T)

    def _check_proper(self, above: Mask, below: Mask) -> None:
        """A study with a zero cell bounds its effect on one side at most."""
        self._bounded = bool(above.any() and below.any())
        if not self.inner.proper:
            remedy = f"Leave out {option('prior')} to use the default."
            self.require_bounded("a flat prior leaves the posterior of mu improper", remedy)
        bounded = float(self._repeats @ (above & below))
        self._tau_power = self.outer.tail_power + bounded - (not self.inner.proper)
        if self._tau_power <= 0:
            raise InputError(
                f"With {bounded:g} studies that have no zero cell, that prior leaves the posterior "
                f"of tau improper. Use one like {option('prior', 'tau=half-normal(1)')}."
            )

    def require_bounded(self, consequence: str, remedy: str) -> None:
        """Refuse counts that any effect large enough, or small enough, would explain."""
        if not self._bounded:
            raise InputError(
                f"These counts bound the effect on one side at most, so {consequence}. {remedy}"
            )

    def remove_spread(self) -> None:
        """Give every study the same true effect."""
        none = -2 * float(np.log(self._least_tau))
        self.outer, self._tau_power = replace(_TAU, words="tau 0", fixed=none), np.inf

    def _tau(self, s: Floats) -> Floats:
        return np.asarray(np.clip(np.exp(-s / 2), self._least_tau, 1e30))

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        if t.shape[1] > _WIDEST_MU and np.ptp(t, axis=1).max() > _WIDEST_MU:
            raise InputError(
                "With so few studies, these priors let mu range over thousands of logits, which is "
                f"too far to integrate. Narrow one, as in {option('prior', 'mu=normal(0,10)')}."
            )
        if (self._tau(s) <= 1.001 * self._least_tau).all():  # so narrow an integral is all rounding
            effects = np.broadcast_to(t.reshape(-1), (self.members, t.size))
            logs = self._repeats @ self.curves.logs(np.arange(self.members), effects)
            return logs.reshape(t.shape)
        nodes = np.stack(np.broadcast_arrays(t, s)).reshape(2, -1)
        if self.members < _MANY_STUDIES:
            return self._summed(nodes)[:1].reshape(t.shape)
        # Many studies confine the nodes to a small box, over which the sum is nearly a polynomial
        # in mu and the log of 1 + tau² over the least variance of a study.
        log_least = np.log(self._variances.min())
        nodes[1] = np.logaddexp(0, -nodes[1] - log_least)

        def summed(points: Floats) -> Floats:
            return self._summed(np.array([points[0], -log_least - np.log(np.expm1(points[1]))]))

        return interpolate(summed, nodes)[:1].reshape(t.shape)

    def _summed(self, nodes: Floats) -> Floats:
        """The log likelihood at nodes (2, n), and the error that is acceptable in it."""
        t, s = nodes[..., None]
        logs = tilt(self.curves, np.arange(self.members), t, self._tau(s)).log_total @ self._repeats
        return np.stack([logs, np.full(len(logs), _INTERPOLATION_ERROR)])

    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        weights = self._repeats / (self._variances + np.exp(-s)[:, None])
        total = weights.sum(axis=1)
        return weights @ self._estimates / total, np.minimum(total**-0.5, 4.0)

    def tilt(self, s: Floats) -> Floats:
        return moment_tilt(self.outer, self._tau_power, self._widest_s, s)

    def _tilted(self, which: Indices, loc: Floats, sd: Floats) -> Tilted:
        products = Products(self.curves, self.link, which[:, None], loc, sd)
        return Tilted(products, np.arange(len(products.which)).reshape(len(which), -1))

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        return self._tilted(members, t, self._tau(s))

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        components = self.components(members, t, s)
        assert isinstance(components, Tilted)
        return components.variance_ratio

    def width(self, t: Floats, s: Floats) -> Floats:
        return self._tau(s) + np.zeros_like(t)

    def tail_powers(self) -> dict[str, float]:
        tau = self._tau_power
        new = tau if self.link is IDENTITY else np.inf
        return {"tau": tau, "new": new, "mu": np.inf if self.inner.proper else tau}


def _check_size(studies: Trials | TwoArmTrials) -> None:
    remedy = f"Give the studies' {option('estimate')} and {option('se')} instead."
    if studies.batch_shape[0] > MOST_STUDIES:
        raise InputError(f"The exact likelihood takes at most {MOST_STUDIES:,} studies. {remedy}")
    if max(counts.max() for counts in studies.fields.values()) > MOST_TRIALS:
        raise InputError(
            f"The exact likelihood takes at most {MOST_TRIALS:g} trials an arm. {remedy}"
        )
