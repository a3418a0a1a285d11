"""What every family shares: point masses, ranges and mixtures as priors, and priors by name."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, ClassVar, Generic, NamedTuple, TypeVar

import numpy as np

from posterity.distributions.batch import Batch
from posterity.distributions.compound import compound
from posterity.distributions.joint import Joint
from posterity.distributions.joint_mixture import JointPoint, as_joint, mixture_of
from posterity.distributions.mixed import Mixed
from posterity.distributions.point import Point
from posterity.distributions.truncated import Truncated
from posterity.distributions.uniform import Uniform
from posterity.errors import InputError, option
from posterity.families.priors import parse_distribution
from posterity.numerics.arrays import Floats, Mask, common_shape, quiet
from posterity.numerics.special import log_sum_exp
from posterity.statistics import Statistic
from posterity.statistics.arrays import position_in
from posterity.statistics.vectors import Scatter, Tallies

D = TypeVar("D", bound=Batch)
S = TypeVar("S", bound=Statistic | Tallies | Scatter)

# Improper parts of a prior. Models that name the same part must use the same density for it.
FLAT_MEAN = "a flat prior on the mean"
"""Density 1, in the response's units, on the mean or on the intercept."""
FLAT_LOG_VARIANCE = "the prior 1/variance on the variance"
"""Density 1/σ² with respect to σ², which is 2/σ with respect to σ."""

EVIDENCE_CHUNK = 1 << 17
"""Evidence is many cheap operations, so threads need long chunks to spend little time waiting."""

_PEOPLE = ("jeffreys", "haldane")


class ImproperError(InputError):
    """A posterior without a finite integral, at `position` in the flattened batch."""

    position = 0


class Update(NamedTuple):
    """A posterior, and the log probability of the data: NaN under an improper prior."""

    posterior: Any
    log_evidence: Floats


class Family(ABC, Generic[D, S]):
    """A likelihood with its conjugate prior `D` and its sufficient statistic `S`.

    A subclass holds the mathematics for a prior of type `D`. Batches broadcast.

    Attributes:
        conjugate: The type `D`.
        likelihood: The sampling model, in words.
        parameter: What the unknown is called in a sentence.
        parameters: How many free numbers it has.
        bounds: The least and greatest values of the unknown.
        named: The priors that have a name. The first is the default.
        flat: The member of `D` whose density is 1, if the unknown is one number.
        is_density_of_rows: Whether `log_likelihood` is that of the rows, not of their statistic.
        remedy: A prior that is always proper, as a user would type it.
    """

    conjugate: type[D]
    likelihood: ClassVar[str]
    parameter: ClassVar[str]
    parameters: int = 1
    bounds: ClassVar[tuple[float, float]] = (-np.inf, np.inf)
    named: Mapping[str, D]
    flat: D | None = None
    is_density_of_rows: ClassVar[bool] = False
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

    @abstractmethod
    def mle(self, statistics: S) -> Floats:
        """The value that maximises the likelihood; NaN without data."""

    @abstractmethod
    def sampling(self, value: Floats, *design: Floats) -> Any:
        """The distribution of new data at a value of the unknown."""

    @abstractmethod
    def conjugate_predictive(self, belief: D, *design: Floats) -> Any:
        """`sampling`, averaged over `belief`."""

    def design(self) -> tuple[Floats, ...]:
        """Check what else new data depend on, such as their number of trials."""
        return ()

    def is_possible(self, value: Floats) -> Mask:
        """Whether the unknown can have this value."""
        return (value >= self.bounds[0]) & (value <= self.bounds[1])

    def shared_evidence(self, prior: D, statistics: S) -> tuple[frozenset[str], Floats] | None:
        """If other models can share this improper prior: its parts, and the log integral."""
        return None

    def prior(self, given: object = None) -> Any:
        """The checked prior that a user means by None, a name, text or a distribution."""
        default = next(iter(self.named.values()))
        if given is None:
            return default
        if hasattr(given, "ess"):  # the result of `borrow`, which lies in a higher layer
            given = getattr(given, "prior", given)
        if isinstance(given, str):
            given = self.named.get(given.strip().lower()) or parse_distribution(given, self.named)
        if isinstance(default, Joint):
            given = as_joint(given, default, "The prior")
        self._check(given)
        return given

    def name_of(self, prior: Any) -> str | None:
        """The prior's name, if it has one."""
        return next((name for name, named in self.named.items() if named == prior), None)

    def prior_words(self, prior: Any) -> str:
        """A prior as the output states it."""
        name = self.name_of(prior)
        if name is None:
            return f"{prior!r} on the {self.parameter}"
        density = f"{prior!r:.80}" if prior.proper else "improper"
        name = name.title() if name in _PEOPLE else name
        return f"the {name} prior ({density}) on the {self.parameter}"

    def always_updates(self, prior: Any) -> bool:
        """Whether this prior has a posterior for all valid data, of any shape."""
        return type(prior) is self.conjugate and prior.proper and not prior.batch_shape

    def posterior(self, prior: Any, statistics: S) -> Any:
        """The posterior alone, under any prior that `prior` returns."""
        if isinstance(prior, self.conjugate):
            if prior.batch_shape:
                common_shape(**{"the prior": prior.batch_shape, "the data": statistics.batch_shape})
            return self.conjugate_posterior(prior, statistics)
        return self.update(prior, statistics).posterior

    @quiet
    def log_evidence(self, prior: Any, statistics: S) -> Floats:
        """The log evidence alone, under any prior that `prior` returns."""
        if self.always_updates(prior):
            return self._possible(prior, self.conjugate_evidence(prior, statistics))
        return self.update(prior, statistics).log_evidence

    @quiet
    def update(self, prior: Any, statistics: S) -> Update:
        """The posterior and the log evidence, under any prior that `prior` returns."""
        common_shape(**{"the prior": prior.batch_shape, "the data": statistics.batch_shape})
        update = self._update(prior, statistics)
        self._possible(prior, update.log_evidence)
        return update

    def _possible(self, prior: Any, log_evidence: Floats) -> Floats:
        if np.count_nonzero(log_evidence == -np.inf):
            raise InputError(
                f"The data are impossible under the prior {prior!r}. Give some probability to "
                f"other values, as with {option('prior', self.remedy)}."
            )
        return log_evidence

    @quiet
    def predictive(self, belief: Any, *design: Floats) -> Any:
        """The distribution of new data under a proper prior, or under a posterior."""
        belief._require_proper()
        for values in design:
            common_shape(**{"the fit": belief.batch_shape, "the argument": values.shape})
        if isinstance(belief, Point | JointPoint):
            return self.sampling(belief.value, *design)
        if isinstance(belief, self.conjugate):
            return self.conjugate_predictive(belief, *design)
        beside = [values[..., None] for values in design]
        if isinstance(belief, Mixed):
            return mixture_of(
                [self.predictive(b, *beside) for b in belief._blocks], belief.log_weights
            )
        return compound(belief, lambda nodes: self.sampling(nodes, *beside))

    @quiet
    def best_fit(self, prior: Any, statistics: S) -> tuple[Floats, int]:
        """The greatest log likelihood where the prior has support, and the parameters it took."""
        if isinstance(prior, Mixed):
            fits = [self.best_fit(block, _beside(statistics)) for block in prior._blocks]
            peaks = np.concatenate([peak for peak, _ in fits], axis=-1)
            peak = np.where(prior.log_weights > -np.inf, peaks, -np.inf).max(axis=-1)
            return peak, max(count for _, count in fits)
        if isinstance(prior, Point | JointPoint):
            return self.log_likelihood(prior.value, statistics), 0
        value = self.mle(statistics)
        if isinstance(prior, Uniform | Truncated):
            value = np.clip(value, prior.low, prior.high)
        return self.log_likelihood(value, statistics) + np.zeros(prior.batch_shape), self.parameters

    def require_proper(self, prior: D, proper: Mask, reason: str) -> None:
        """Refuse a posterior that an improper prior has left without a finite integral."""
        if prior.proper or proper.all():
            return
        position = int(np.argmin(proper))
        place = position_in(proper.shape)(position) if proper.size > 1 else ""
        error = ImproperError(
            f"The posterior is improper{place}, since the prior is improper and {reason}. "
            f"Use a proper prior, such as {option('prior', self.remedy)}."
        )
        error.position = position
        raise error

    def _update(self, prior: Any, statistics: S) -> Update:
        if isinstance(prior, Mixed):
            return self._update_mixture(prior, statistics)
        if isinstance(prior, Point | JointPoint):
            log_evidence = self.log_likelihood(prior.value, statistics)
            return Update(prior._broadcast(np.shape(log_evidence)), log_evidence)
        if isinstance(prior, Uniform | Truncated):
            return self._update_range(prior, statistics)
        posterior = self.conjugate_posterior(prior, statistics)
        if not prior.proper:
            return Update(posterior, np.full(posterior.batch_shape, np.nan))
        return Update(posterior, self.conjugate_evidence(prior, statistics))

    def _update_mixture(self, prior: Mixed[Any], statistics: S) -> Update:
        """Update each component, and weight it by its evidence (Diaconis and Ylvisaker 1985)."""
        updates = [self._update(block, _beside(statistics)) for block in prior._blocks]
        evidence = np.concatenate([update.log_evidence for update in updates], axis=-1)
        log_weights = prior.log_weights + evidence
        posterior = mixture_of([update.posterior for update in updates], log_weights)
        return Update(posterior, log_sum_exp(log_weights))

    def _update_range(self, prior: Uniform | Truncated, statistics: S) -> Update:
        """Update without the bounds, then cut the posterior to them."""
        whole: Any
        if isinstance(prior, Truncated):
            whole, log_evidence = self._update(prior.base, statistics)
            log_evidence = log_evidence - prior._log_mass
        else:
            whole, log_evidence = self._update_flat(statistics)
            log_evidence = log_evidence - np.log(prior.high - prior.low)
        posterior = Truncated(whole, prior.low, prior.high)
        return Update(posterior, log_evidence + posterior._log_mass)

    def _update_flat(self, statistics: S) -> Update:
        """The likelihood's integral is likelihood / posterior, at any value."""
        assert self.flat is not None
        try:
            posterior: Any = self.conjugate_posterior(self.flat, statistics)
        except ImproperError:
            raise InputError("A Uniform prior needs some data in every group. Add some.") from None
        mean = posterior._mean()
        return Update(posterior, self.log_likelihood(mean, statistics) - posterior._logpdf(mean))

    def _check(self, prior: Any) -> None:
        for block in prior._blocks if isinstance(prior, Mixed) else ():
            self._check(block)
        if isinstance(prior, self.conjugate | Mixed):
            return
        is_cut = isinstance(prior, Truncated) and isinstance(prior.base, self.conjugate)
        extremes: tuple[Floats, ...]
        if isinstance(prior, Point | JointPoint):
            extremes = (prior.value,)
        elif is_cut or (isinstance(prior, Uniform) and self.flat is not None):
            extremes = prior._support()
        else:
            kinds = f"{self.conjugate.__name__}, Point{'' if self.flat is None else ', Uniform'}"
            if hasattr(prior, "posterior"):
                raise InputError(f"A fit is not a prior. Give {option('prior')} its .posterior.")
            is_plain = isinstance(prior, float | int | tuple | list)
            shown = f"{prior!r:.60}" if is_plain else type(prior).__name__
            raise InputError(
                f"{shown} is not a conjugate prior for the {self.parameter}. Give "
                f"{option('prior')} a {kinds} or a mixture of them, or one of the names "
                f"{', '.join(self.named)}."
            )
        if not all(self.is_possible(value).all() for value in extremes):
            raise InputError(
                f"The prior {prior!r} reaches values that the {self.parameter} cannot have. "
                f"Correct it, or use a prior such as {option('prior', self.remedy)}."
            )


def _beside(statistics: Any) -> Any:
    """The same statistics for each component of a mixture."""
    return statistics[..., None]
