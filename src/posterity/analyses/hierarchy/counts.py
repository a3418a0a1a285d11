"""The gamma-Poisson hierarchy."""

from functools import partial

import numpy as np

from posterity.analyses.hierarchy.conjugate import CountedModel, default_concentration
from posterity.analyses.hierarchy.hyperpriors import Hyperprior, by_name
from posterity.analyses.hierarchy.multisets import MultisetSum
from posterity.analyses.hierarchy.tallies import tally
from posterity.distributions.base import Distribution
from posterity.distributions.gamma import Gamma
from posterity.distributions.links import LOG
from posterity.distributions.point import Point
from posterity.distributions.poisson import negative_binomial_logpmf
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, Indices, by_rows
from posterity.numerics.special import HALF_LOG_2PI, softplus
from posterity.statistics import Events

_LOG_MEAN_SD = 2.0
_FLAT = Hyperprior("mean", LOG, "log mean flat", np.zeros_like, proper=False)


def _log_mean_density(centre: float, t: Floats) -> Floats:
    log_density: Floats = -0.5 * ((t - centre) / _LOG_MEAN_SD) ** 2 - (
        np.log(_LOG_MEAN_SD) + HALF_LOG_2PI
    )
    return log_density


class CountModel(CountedModel):
    """Events yᵢ ~ Poisson(λᵢ eᵢ), with λᵢ ~ Gamma(shape k, mean m); t = log m, s = log k.

    Source:
        Christiansen and Morris (1997), JASA 92, 618-632.
    """

    likelihood = "Poisson counts, with each group's rate drawn from one Gamma distribution"

    def __init__(self, statistics: Events, prior: object = None) -> None:
        super().__init__(statistics)
        if not self.total_size:
            raise InputError("Every exposure is 0, so there is no rate to estimate.")
        events, exposure = self.counts[:-1], self.sizes[:-1]
        self._events = MultisetSum(events, self.repeats)
        weights = np.stack([self.repeats, self.repeats * events], axis=1)
        exposures, self._weights = tally(exposure, weights)
        self._log_exposures = np.log(exposures)
        self.s_range = (-5.0, np.log(self.total_count + 1) + 2)

        pooled = (self.total_count + 0.5) / self.total_size
        words = f"log mean normal with sd {_LOG_MEAN_SD:g} about the log pooled rate ({pooled:.3g})"
        mean = Hyperprior("mean", LOG, words, partial(_log_mean_density, np.log(pooled)))
        given = by_name(prior, self.hyperparameters, {"flat": {"mean": _FLAT}})
        self.inner = mean.replaced_by(given.get("mean"))
        self.outer = default_concentration("shape").replaced_by(given.get("concentration"))
        if not self.inner.proper and (self.inner is not _FLAT or not self.total_count):
            raise InputError(
                "With these data, that flat prior leaves the posterior of the mean improper. "
                f"Leave out {option('prior')} to use the default, which is proper."
            )

    def tallied_log_likelihood(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        # Each group has probability p^k (1 - p)^y times a coefficient, with this logit of 1 - p.
        logit = (t - s).reshape(-1, 1) + self._log_exposures
        minus_log_p = softplus(logit) @ self._weights[:, 0]
        minus_log_q = softplus(-logit) @ self._weights[:, 1]
        shape = np.exp(s)
        values = self._events(shape) - shape * minus_log_p.reshape(t.shape)
        return values - minus_log_q.reshape(t.shape), self._events.rounding(shape)

    def pseudo_counts(self, t: Floats, s: Floats) -> tuple[Floats, Floats]:
        return np.exp(s), np.maximum(np.exp(s - t), 1e-290)

    def per_unit(self, t: Floats) -> tuple[Floats, Floats]:
        return np.exp(t), np.ones_like(t)

    def second_parameter(self, log_ratio: Floats, sizes: Floats, least: Floats) -> Floats:
        return sizes + float(least[1])

    def log_pmf(self, counts: Floats, sizes: Floats, t: Floats, s: Floats) -> Floats:
        logs = negative_binomial_logpmf(counts, np.exp(s), np.exp(s - t) / sizes)
        return np.where(sizes > 0, logs, 0.0)

    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        events, exposure, repeats = self.sample_of_members()
        pooled = (self.total_count + 0.5) / self.total_size
        worth = repeats / (1 + pooled * exposure * np.exp(-s)[:, None])
        count, size = worth @ events + 0.5, worth @ exposure + 0.5 / pooled
        return np.log(count / size), count**-0.5

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        if s[0] == np.inf:
            return Point._of(np.tile(np.exp(t), (len(members), 1)))
        shape, rate = self.pseudo_counts(t, s)
        return Gamma._of(
            by_rows(np.add, self.counts[members], shape),
            by_rows(np.add, self.others[members], rate),
        )

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        return 1 / (1 + by_rows(np.multiply, self.sizes[members], np.exp(np.minimum(t - s, 600))))

    def width(self, t: Floats, s: Floats) -> Floats:
        return np.exp(-s / 2) + np.zeros_like(t)

    def prior_of(self, name: str) -> Distribution | None:
        if name == "mean":
            return self.inner.distribution(np.log((self.total_count + 0.5) / self.total_size))
        return super().prior_of(name)

    def tail_powers(self) -> dict[str, float]:
        # A small shape lets the mean be anything, so the data cannot thin its prior's tail.
        least_shape = np.exp(self.outer.low if self.outer.fixed is None else self.outer.fixed)
        mean = self.inner.tail_power + least_shape * len(self.member_of)
        return {"mean": mean, "new": mean, "concentration": self.outer.tail_power}

    def exact_maximum(self) -> tuple[float, float, float] | None:
        return None if self.total_count else (-np.inf, np.inf, 0.0)
