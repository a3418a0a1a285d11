"""A conjugate posterior: a prior, the data's statistic, and all that follows from the two."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from inspect import signature
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from posterity.analyses.estimate.unknowns import Estimated
from posterity.api import model
from posterity.api.columns import Labels
from posterity.api.labels import position_of
from posterity.api.records import Record
from posterity.api.result import Result
from posterity.distributions.joint import Joint
from posterity.errors import InputError, option
from posterity.families.base import Family
from posterity.numerics.arrays import Floats, quiet

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check

_T = TypeVar("_T")


class Posterior(Result):
    """What a fit and the result of `estimate` share. Every number has the shape of the batch.

    Attributes:
        prior: The prior, as a distribution.
        statistics: The sufficient statistic of all the data.
        categories: The label of each category or column, in the order of the posterior's.
    """

    _record: Record
    _is_split = False
    categories: Labels = None

    def __init__(self, family: Family[Any, Any], prior: Any, statistics: Any) -> None:
        self._family, self.prior, self.statistics = family, prior, statistics
        if not family.always_updates(prior):
            _ = self.posterior  # so that any refusal comes from the fit itself

    @cached_property
    def posterior(self) -> Any:
        """The posterior, which can serve as the prior of another fit."""
        return self._family.posterior(self.prior, self.statistics)

    def marginal(self, key: Any) -> Any:
        """The posterior of one category's probability, by label, or of a part such as "mean"."""
        if not isinstance(self.posterior, Joint):
            raise InputError(f"The {self._family.parameter} is the only unknown. Use .posterior.")
        if self.categories is not None and not self.posterior._names:
            key = position_of(key, np.array(self.categories, object), "category")
        return self.posterior.marginal(key)

    @property
    def log_evidence(self) -> Any:
        """The log probability of the data as given. An improper prior has none."""
        if not self.prior.proper:
            raise InputError(self._no_evidence)
        return self._over_batch(self._log_evidence)

    def _over_batch(self, values: Any) -> Any:
        """Leave the members of the batch apart, as separate data sets; a table adds them up."""
        return values

    @cached_property
    def _log_evidence(self) -> Floats:
        log_evidence = self._family.log_evidence(self.prior, self.statistics)
        if self._is_split:
            log_evidence = log_evidence + self._record.log_split
        return np.asarray(log_evidence)[()]

    @property
    def _no_evidence(self) -> str:
        return (
            f"The prior on the {self._family.parameter} is improper, so the evidence and any Bayes "
            "factor are undefined. Use a proper prior that suits the data, in the form "
            f"{option('prior', self._family.remedy)}."
        )

    @property
    @quiet
    def mle(self) -> Any:
        """The maximum-likelihood estimate, which ignores the prior."""
        value = np.array(self._family.mle(self.statistics))
        if np.isnan(value).any():
            raise InputError("There is no maximum-likelihood estimate without data. Use .map.")
        return self.posterior._unpack(value) if isinstance(self.posterior, Joint) else value[()]

    @property
    def map(self) -> Any:
        """The posterior's mode. Unlike the median, it depends on the parameterisation."""
        return self.posterior.mode()

    @property
    def information_gain(self) -> Any:
        """The Kullback–Leibler divergence from a proper prior to the posterior, in nats."""
        return self._over_batch(self.posterior.information_gain(self.prior))

    @cached_property
    def _best_fit(self) -> tuple[Floats, int]:
        peak, parameters = self._family.best_fit(self.prior, self.statistics)
        peak = np.where(np.isnan(peak), 0, peak) + self._record.log_split  # NaN is without data
        return self._over_batch(peak[()]), self._over_batch(parameters)

    @property
    def log_likelihood(self) -> Floats:
        """The greatest log likelihood among the values that the prior allows."""
        if np.any(self._best_fit[0] == np.inf):
            raise InputError(
                "The likelihood has no maximum, since the data do not vary. Use log_evidence."
            )
        return self._best_fit[0]

    @property
    def bic(self) -> Any:
        """log L - (k/2) log n. Higher is better, as for the log evidence that it approximates."""
        return model.bic(self.log_likelihood, self._best_fit[1], self._record.observations)

    @property
    def aic(self) -> Any:
        """log L - k. Higher is better."""
        return model.aic(self.log_likelihood, self._best_fit[1])

    @property
    def bic_cost(self) -> Any:
        """-2 × `bic`, as R reports it. Lower is better; half is a description length in nats."""
        return -2 * self.bic

    @property
    def aic_cost(self) -> Any:
        """-2 × `aic`, as R reports it. Lower is better."""
        return -2 * self.aic

    def predictive(self, *design: Any, **named: Any) -> Any:
        """The distribution of new data, given their `trials`, `exposure` or known `sd`."""
        return self._family.predictive(self.posterior, *self._design(design, named))

    def prior_predictive(self, *design: Any, **named: Any) -> Any:
        """As `predictive`, before any data."""
        return self._family.predictive(self.prior, *self._design(design, named))

    def _design(self, given: tuple[Any, ...], named: dict[str, Any]) -> tuple[Floats, ...]:
        return called("predictive", self._family.design, given, named)

    def as_model(self) -> model.Model:
        """The fit as a candidate for `select`."""
        family, record = self._family, self._record
        improper: frozenset[str] = frozenset()
        log_evidence = self._evidence_if_any
        if log_evidence is None and (shared := family.shared_evidence(self.prior, self.statistics)):
            copies = self._over_batch(1)
            improper = frozenset(
                part + f" in {copies} groups" * int(copies > 1) for part in shared[0]
            )
            log_evidence = shared[1] + record.log_split
        peak, parameters = self._best_fit
        return model.Model(
            data=record.data,
            words=f"{family.likelihood}, under {family.prior_words(self.prior)}",
            log_evidence=None if log_evidence is None else self._over_batch(log_evidence),
            no_evidence=self._no_evidence,
            improper=improper,
            log_likelihood=peak if np.isfinite(peak).all() else None,
            parameters=parameters,
            observations=record.observations,
            predictive=self.predictive,
        )

    @property
    def _evidence_if_any(self) -> Floats | None:
        return self._log_evidence if self.prior.proper else None

    def _estimated(self) -> Estimated:
        groups = np.arange(self.posterior.size) if self.posterior.batch_shape else None
        return Estimated(
            self._family, self.prior, self.statistics, self.posterior, self.categories, groups
        )

    def _checks(self) -> Iterable["Check"]:
        from posterity.analyses.estimate.conflict import prior_conflict
        from posterity.api.sensitivity import to_named_priors

        fit = self._estimated()
        return (to_named_priors(fit), prior_conflict(fit)) if self.posterior.size else ()

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        fit, draws, batch = self._estimated(), self.posterior.sample(size, rng), self._batch_dims()
        names = getattr(self.posterior, "_names", ())
        parts = dict(
            zip(names or fit.marginals(fit.posterior), draws if names else [draws], strict=True)
        )
        axes = ("column", "other_column") if names else ("category",)

        def dims(values: Floats) -> dict[str, Any]:
            labels = map(fit.coordinates, values.shape[1 + len(batch) :])
            return batch | dict(zip(axes, labels, strict=False))

        return {name: Variable(values, dims(values)) for name, values in parts.items()}

    def _batch_dims(self) -> dict[str, Any]:
        shape = self.posterior.batch_shape
        return {f"group_{i}" if i else "group": np.arange(n) for i, n in enumerate(shape)}


def called(
    method: str, function: Callable[..., _T], given: tuple[Any, ...], named: dict[str, Any]
) -> _T:
    """Pass a method's arguments on to the family's own function, which says what they are."""
    try:
        return function(*given, **named)
    except TypeError:
        taken = ", ".join(f"{name}=" for name in signature(function).parameters)
        raise InputError(f"This fit's {method} takes {taken or 'no arguments'}.") from None
