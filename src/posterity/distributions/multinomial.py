"""Counts of several categories, at known probabilities and at Dirichlet-distributed ones."""

from abc import abstractmethod
from typing import Any

import numpy as np

from posterity.distributions.binomial import BetaBinomial, Binomial, beta_binomial_logpmf
from posterity.distributions.dirichlet import Dirichlet, categorical_cov, sums_after
from posterity.distributions.joint_parametric import JointParametric
from posterity.distributions.poisson import poisson_logpmf
from posterity.errors import InputError
from posterity.numerics.arrays import Floats
from posterity.numerics.matrices import scaled


class _Counts(JointParametric):
    """Fits give these as predictives; they have no constructor of their own."""

    trials: Floats

    logpmf, pmf = JointParametric.logpdf, JointParametric.pdf

    @abstractmethod
    def _log_probability(self, counts: Floats) -> Floats:
        """For whole counts that sum to `trials`."""

    @abstractmethod
    def _draw_probabilities(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats: ...

    def _logpdf(self, x: Floats) -> Floats:
        possible = ((x >= 0) & (x == np.floor(x))).all(axis=-1) & (x.sum(axis=-1) == self.trials)
        return np.where(possible, self._log_probability(x), -np.inf)

    def _mode(self) -> Floats:
        raise InputError("A vector of counts has no simple mode. Ask a marginal(...) instead.")

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        p = self._draw_probabilities(shape, rng)
        return rng.multinomial(self.trials.astype(np.int64), p, shape).astype(np.float64)


class Multinomial(_Counts):
    """How many of `trials` draws fall in each category, when their probabilities are `p`."""

    p: Floats
    _parameters = {"trials": 0, "p": 1}  # noqa: RUF012

    def _marginal(self, name: str | None) -> Binomial:
        return Binomial._of(self.trials[..., None], self.p)

    def _cov(self) -> Floats:
        return scaled(self.trials, categorical_cov(self.p))

    def _log_probability(self, counts: Floats) -> Floats:
        """Independent Poisson counts, given their sum."""
        each = poisson_logpmf(counts, self.trials[..., None] * self.p)
        log_pmf: Floats = each.sum(axis=-1) - poisson_logpmf(self.trials, self.trials)
        return log_pmf

    def _draw_probabilities(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        scaled_p: Floats = self.p / self.p.sum(axis=-1, keepdims=True)
        return scaled_p

    def _frozen(self, stats: Any) -> Any:
        return stats.multinomial(int(self.trials), self.p)


class DirichletMultinomial(_Counts):
    """How many of `trials` draws fall in each category, when probabilities are Dirichlet(alpha)."""

    alpha: Floats
    _parameters = {"trials": 0, "alpha": 1}  # noqa: RUF012

    def _marginal(self, name: str | None) -> BetaBinomial:
        shares = Dirichlet._of(self.alpha)._marginal(None)
        return BetaBinomial._of(self.trials[..., None], shares.a, shares.b)

    def _cov(self) -> Floats:
        shares = Dirichlet._of(self.alpha)
        return scaled(self.trials * (self.trials + shares._total), shares._cov())

    def _log_probability(self, counts: Floats) -> Floats:
        """Each category in turn is beta-binomial against all the later ones."""
        alpha, first = self.alpha, (..., slice(-1))
        left = counts + sums_after(counts)
        steps = beta_binomial_logpmf(
            counts[first], left[first], alpha[first], sums_after(alpha)[first]
        )
        log_pmf: Floats = steps.sum(axis=-1)
        return log_pmf

    def _draw_probabilities(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return Dirichlet._of(self.alpha)._sample(shape, rng)

    def _frozen(self, stats: Any) -> Any:
        return stats.dirichlet_multinomial(self.alpha, int(self.trials))
