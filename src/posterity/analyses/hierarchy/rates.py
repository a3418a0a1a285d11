"""The beta-binomial hierarchy."""

from dataclasses import replace
from functools import partial

import numpy as np

from posterity.analyses.hierarchy.conjugate import CountedModel, default_concentration
from posterity.analyses.hierarchy.hyperpriors import Hyperprior, by_name
from posterity.analyses.hierarchy.multisets import MultisetSum
from posterity.distributions.base import Distribution
from posterity.distributions.beta import Beta
from posterity.distributions.binomial import beta_binomial_logpmf
from posterity.distributions.links import LOG, LOGIT
from posterity.distributions.point import Point
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, by_rows
from posterity.numerics.special import expit
from posterity.statistics import Trials


def _gelman_density(s: Floats) -> Floats:
    return -0.5 * s


_MEAN = Hyperprior("mean", LOGIT, "a/(a+b) uniform on (0, 1)", LOGIT.log_jacobian)
_GELMAN = Hyperprior("concentration", LOG, "(a+b)^(-1/2) flat", _gelman_density, proper=False)
_CONCENTRATION = default_concentration("a+b")
_PRESETS = {"uniform": {"concentration": _CONCENTRATION}, "gelman": {"concentration": _GELMAN}}
_RARE, _FEW = 0.002, 20


def _scaled_density(log_rate: float, s: Floats) -> Floats:
    return _CONCENTRATION.log_density(s + log_rate)


class RateModel(CountedModel):
    """Successes yᵢ ~ Binomial(nᵢ, θᵢ), with θᵢ ~ Beta(a, b); t = log(a / b), s = log(a + b).

    Source:
        Gelman et al. (2013), Bayesian Data Analysis, 3rd ed., section 5.3.
    """

    likelihood = "Binomial counts, with each group's rate drawn from one Beta(a, b)"

    def __init__(self, statistics: Trials, prior: object = None) -> None:
        super().__init__(statistics)
        self.others = self.sizes - self.counts
        self._successes, self._failures, self._trials = (
            MultisetSum(x[:-1], self.repeats) for x in (self.counts, self.others, self.sizes)
        )
        self.s_range = (-5.0, np.log(self.total_size + 1) + 2)
        given = by_name(prior, self.hyperparameters, _PRESETS)
        self.inner = _MEAN.replaced_by(given.get("mean"))
        self.outer = self._default_concentration().replaced_by(given.get("concentration"))
        if self.outer is _GELMAN and not (self.counts * self.others).any():
            raise InputError(
                f"{option('prior', 'gelman')} leaves the posterior improper unless some group has "
                "both successes and failures. Use the default prior, which is proper."
            )

    def _default_concentration(self) -> Hyperprior:
        """Where an outcome is rare, a small a+b says that nearly every group's rate is nil.

        A handful of events cannot overrule that, so the prior is then on the rarer outcome's
        share of a+b, as it is for counts.
        """
        rarer = min(self.total_count, self.total_size - self.total_count)
        rate = (rarer + 0.5) / (self.total_size + 1)
        if rate >= _RARE or rarer > max(_FEW, len(self.member_of) ** 0.5):
            return _CONCENTRATION
        prior = default_concentration("r(a+b)")
        words = f"{prior.words}, where r is the pooled rate of the rarer outcome ({rate:.3g})"
        density = partial(_scaled_density, np.log(rate))
        return replace(prior, words=words, log_density=density, typical=-np.log(rate))

    def tallied_log_likelihood(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        total, (a, b) = np.exp(s), self.pseudo_counts(t, s)
        values = self._successes(a) + self._failures(b) - self._trials(total)
        return values, 3 * self._trials.rounding(total)  # no sum has larger terms than this one

    def pseudo_counts(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        total = np.exp(s)
        return total / (1 + np.exp(-t)), total / (1 + np.exp(t))

    def per_unit(self, t: Floats) -> tuple[Floats, Floats]:
        return expit(t), expit(-t)

    def second_parameter(self, log_ratio: Floats, sizes: Floats, least: Floats) -> Floats:
        return (sizes + float(least.sum())) * expit(-log_ratio)

    def rarer_outcome(self, t: float) -> int:
        return int(t > 0)

    def log_pmf(self, counts: Floats, sizes: Floats, t: Floats, s: Floats) -> Floats:
        return beta_binomial_logpmf(counts, sizes, *self.pseudo_counts(t, s))

    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        successes, trials, repeats = self.sample_of_members()
        worth = repeats * (1 + np.exp(s)[:, None]) / (trials + np.exp(s)[:, None])
        a, b = worth @ successes + 1, worth @ (trials - successes) + 1
        return np.log(a / b), np.sqrt(1 / a + 1 / b)

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        if s[0] == np.inf:
            return Point._of(np.tile(expit(t), (len(members), 1)))
        a, b = self.pseudo_counts(t, s)
        return Beta._of(
            by_rows(np.add, self.counts[members], a), by_rows(np.add, self.others[members], b)
        )

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        return 1 / (1 + by_rows(np.multiply, self.sizes[members], np.exp(-s)))

    def width(self, t: Floats, s: Floats) -> Floats:
        width: Floats = 2 * np.cosh(t / 2) * np.exp(-s / 2)
        return width

    def tail_powers(self) -> dict[str, float]:
        return {"concentration": self.outer.tail_power}

    def exact_maximum(self) -> tuple[float, float, float] | None:
        if 0 < self.total_count < self.total_size:
            return None
        return np.inf if self.total_count else -np.inf, np.inf, 0.0
