"""What every family shares: point masses, ranges and mixtures as priors, and priors by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from posterity.distributions.batch import Batch
from posterity.distributions.mixture import Mixture
from posterity.distributions.point import Point
from posterity.distributions.truncated import Truncated
from posterity.distributions.uniform import Uniform
from posterity.errors import InputError, option
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, Mask, common_shape, quiet
from posterity.numerics.special import log_sum_exp
from posterity.statistics import Statistic

D = TypeVar("D", bound=Batch)
S = TypeVar("S", bound=Statistic)


class Update(NamedTuple):
    """A posterior, and the log probability of the data: NaN under an improper prior."""

    posterior: Any
    log_evidence: Floats


class Family(ABC, Generic[D, S]):
    """A likelihood with its conjugate prior `D` and its sufficient statistic `S`.

    A subclass holds the mathematics for a prior of type `D`. Batches broadcast.

    Attributes:
        conjugate: The type `D`.
        parameter: What the unknown is called in a sentence.
        bounds: The least and greatest values of the unknown.
        named: The priors that have a name. The first is the default.
        flat: The member of `D` whose density is 1, if the unknown is one number.
        remedy: A prior that is always proper, as a user would type it.
    """

    conjugate: type[D]
    parameter: ClassVar[str]
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    named: Mapping[str, D]
    flat: D | None = None
    remedy: ClassVar[str]

    @abstractmethod
    def conjugate_posterior(self, prior: D, statistics: S) -> D:
        """The updated parameters. If `prior` is improper, `require_proper` checks them."""

    @abstractmethod
    def conjugate_evidence(self, prior: D, statistics: S) -> Floats:
        """The log probability of the statistics under a proper `prior`."""

    @abstractmethod
    def log_likelihood(self, value: Any, statistics: S) -> Floats:
        """The log probability of the statistics at a value of the unknown."""

    def prior(self, given: object = None) -> Any:
        """The checked prior that a user means by None, a name, text or a distribution."""
        if given is None:
            return next(iter(self.named.values()))
        if isinstance(given, str):
            given = self.named.get(given.strip().lower()) or parse_distribution(given, self.named)
        for part in given._blocks if isinstance(given, Mixture) else (given,):
            self._check(part)
        return given

    def posterior(self, prior: Any, statistics: S) -> Any:
        """The posterior alone, under any prior that `prior` returns."""
        if isinstance(prior, self.conjugate):
            if prior.batch_shape:
                common_shape(**{"the prior": prior.batch_shape, "the data": statistics.batch_shape})
            return self.conjugate_posterior(prior, statistics)
        return self.update(prior, statistics).posterior

    @quiet
    def update(self, prior: Any, statistics: S) -> Update:
        """The posterior and the log evidence, under any prior that `prior` returns."""
        common_shape(**{"the prior": prior.batch_shape, "the data": statistics.batch_shape})
        update = self._update(prior, statistics)
        if np.any(update.log_evidence == -np.inf):
            raise InputError(
                f"The data are impossible under the prior {prior!r}. Give some probability to "
                f"other values, as with {option('prior', self.remedy)}."
            )
        return update

    def require_proper(self, prior: D, proper: Mask, reason: str) -> None:
        """Refuse a posterior that an improper prior has left without a finite integral."""
        if prior.proper or proper.all():
            return
        index = ", ".join(map(str, np.unravel_index(np.argmin(proper), proper.shape)))
        place = f" at position {index}" if proper.size > 1 else ""
        raise InputError(
            f"The posterior{place} is improper, since the prior is improper and {reason}. "
            f"Use a proper prior, such as {option('prior', self.remedy)}."
        )

    def _update(self, prior: Any, statistics: S) -> Update:
        if isinstance(prior, Mixture):
            return self._update_mixture(prior, statistics)
        if isinstance(prior, Point):
            log_evidence = self.log_likelihood(prior.value, statistics)
            return Update(prior._broadcast(np.shape(log_evidence)), log_evidence)
        if isinstance(prior, Uniform | Truncated):
            return self._update_range(prior, statistics)
        posterior = self.conjugate_posterior(prior, statistics)
        if not prior.proper:
            return Update(posterior, np.full(posterior.batch_shape, np.nan))
        return Update(posterior, self.conjugate_evidence(prior, statistics))

    def _update_mixture(self, prior: Mixture, statistics: S) -> Update:
        """Update each component, and weight it by its evidence (Diaconis and Ylvisaker 1985)."""
        updates = [self._update(block, statistics[..., None]) for block in prior._blocks]
        evidence = np.concatenate([update.log_evidence for update in updates], axis=-1)
        log_weights = prior.log_weights + evidence
        posterior = prior._of([update.posterior for update in updates], log_weights)
        return Update(posterior, log_sum_exp(log_weights))

    def _update_range(self, prior: Uniform | Truncated, statistics: S) -> Update:
        """Update without the bounds, then cut the posterior to them."""
        whole: Any
        if isinstance(prior, Truncated):
            whole, log_evidence = self._update(prior.base, statistics)
            log_evidence = log_evidence - prior._log_mass
        else:
            assert self.flat is not None
            whole = self.conjugate_posterior(self.flat, statistics)
            log_evidence = self.flat_evidence(whole, statistics) - np.log(prior.high - prior.low)
        posterior = Truncated(whole, prior.low, prior.high)
        return Update(posterior, log_evidence + posterior._log_mass)

    def flat_evidence(self, posterior: Any, statistics: S) -> Floats:
        """The log integral of the likelihood, which is likelihood / posterior at any value."""
        value = posterior._mean()
        log_integral: Floats = self.log_likelihood(value, statistics) - posterior._logpdf(value)
        return log_integral

    def _check(self, prior: object) -> None:
        if isinstance(prior, self.conjugate):
            return
        is_range = isinstance(prior, Truncated) and isinstance(prior.base, self.conjugate)
        if self.flat is None or not (is_range or isinstance(prior, Point | Uniform)):
            kinds = self.conjugate.__name__ + ("" if self.flat is None else ", Point, Uniform")
            shown = type(prior).__name__ if isinstance(prior, Batch) else f"{prior!r:.60}"
            raise InputError(
                f"{shown} is not a conjugate prior for the {self.parameter}. Give "
                f"{option('prior')} a {kinds} or a mixture of them, such as {self.remedy!r}, "
                f"or one of the names {', '.join(self.named)}."
            )
        assert isinstance(prior, Point | Uniform | Truncated)
        (low, high), (least, greatest) = prior._support(), self.bounds
        if np.any(low < least) or np.any(high > greatest):
            raise InputError(
                f"The prior {prior!r} reaches outside the possible values of the {self.parameter}. "
                f"Keep it between {least:g} and {greatest:g}."
            )
