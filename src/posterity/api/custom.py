"""`custom`: the posterior and evidence of a user's own likelihood."""

from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

import numpy as np

from posterity.analyses.custom.density import Density, as_height, even_shares
from posterity.analyses.custom.describe import describe
from posterity.analyses.custom.likelihood import Likelihood
from posterity.analyses.custom.maxima import Laplace, highest_point, laplace
from posterity.analyses.custom.posterior import Posterior
from posterity.analyses.custom.predictive import predictive
from posterity.analyses.custom.prior import as_prior
from posterity.api.keywords import checked
from posterity.api.model import Model, aic, bic
from posterity.api.result import Result
from posterity.distributions.joint import Key
from posterity.distributions.mvnormal import MvNormal
from posterity.distributions.normal import Normal
from posterity.distributions.tabulated import Tabulated
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, as_level, as_positive, quiet, require
from posterity.render.description import Description

if TYPE_CHECKING:
    from posterity.api.draws import Variable
    from posterity.render.check import Check

_NO_EVIDENCE = "The prior is improper, so there is no evidence. Use a proper prior."


@quiet
@checked
def custom(
    log_likelihood: Callable[..., Any],
    prior: Any,
    *,
    observations: int | None = None,
    level: float = 0.95,
    tolerance: float = 1e-6,
) -> "CustomFit":
    """Fit any model of one to three continuous parameters by quadrature.

    Args:
        log_likelihood: Takes one argument for each parameter, by name if `prior` is a dict. It is
            given arrays if it can take them, which is faster, and single numbers otherwise.
        prior: A distribution, a list or dict of independent ones, or a sampling model's Jeffreys
            prior. "flat" and "log-flat" are the improper priors 1 and 1/x.
        observations: How many there are, which only BIC needs.
        level: The probability in the intervals that the result prints.
        tolerance: The largest error to accept in a probability and in the log evidence.

    Example:
        >>> import posterity as po
        >>> fit = po.custom(lambda p: 7 * np.log(p) + 13 * np.log1p(-p), po.Beta(1, 1))
        >>> print(f"{fit.posterior.mean():.4f} {fit.mle:.4f} {fit.log_evidence:.4f}")
        0.3636 0.3500 -14.3028
    """
    accuracy = as_positive(tolerance, "tolerance")
    require((accuracy >= 1e-9) & (accuracy <= 0.1), "tolerance", accuracy, "from 1e-9 to 0.1")
    count = None if observations is None else int(as_positive(observations, "observations"))
    level, joint = as_level(level), as_prior(prior)
    typical = joint.space.from_real(joint.spread(0.2 + 0.6 * even_shares(8, joint.space.size)))
    density = Density(Likelihood(log_likelihood, joint.space, typical), joint)
    return CustomFit(Posterior(density, float(accuracy)), log_likelihood, prior, count, level)


class CustomFit(Result):
    """A user's own model, fitted. Point estimates are shaped like the prior.

    Attributes:
        prior: As it was given.
        posterior: A univariate distribution if there is one parameter, and else a joint one.
        error: The estimated largest error in a probability or in the log evidence.
    """

    def __init__(
        self,
        joint: Posterior,
        log_likelihood: Callable[..., Any],
        prior: Any,
        observations: int | None,
        level: float,
    ) -> None:
        self._log_likelihood = log_likelihood
        self._joint, self._observations, self._level = joint, observations, level
        self._space = joint.density.space
        self.prior, self.error = prior, joint.error
        self.posterior: Any = joint.marginal(0) if self._space.size == 1 else joint

    def marginal(self, key: Key = 0) -> Tabulated:
        """The posterior of one parameter, by name or position."""
        return self._joint.marginal(key)

    def update(  # type: ignore[override]
        self, log_likelihood: Callable[..., Any], *, observations: int | None = None
    ) -> "CustomFit":
        """The fit to the data so far and to new data, which have this log likelihood.

        It keeps the first prior, so its evidence is that of all the data.
        """
        self._space.check_signature(log_likelihood, "log_likelihood")

        def both(*by_position: Any, **by_name: Any) -> Any:
            parts = (f(*by_position, **by_name) for f in (self._log_likelihood, log_likelihood))
            return np.add(*map(np.squeeze, parts))

        count = self._observations + observations if self._observations and observations else None
        tolerance = self._joint._tolerance
        return custom(both, self.prior, observations=count, level=self._level, tolerance=tolerance)

    @quiet
    def predictive(self, model: Callable[..., Any] | None = None) -> Any:
        """The distribution of new data, where `model` gives it from arrays of the parameters.

        Example:
            >>> import posterity as po
            >>> fit = po.custom(lambda p: 7 * np.log(p) + 13 * np.log1p(-p), "beta(1,1)")
            >>> print(f"{fit.predictive(lambda p: po.Binomial(5, p)).pmf(2):.5f}")
            0.30648
        """
        return predictive(self._joint, model)

    @property
    def log_evidence(self) -> float:
        """The log of the integral of likelihood times prior."""
        if not self._joint.density.prior.proper:
            raise InputError(_NO_EVIDENCE)
        return float(self._joint.log_total)

    @cached_property
    def _mode(self) -> Floats:
        return np.asarray(self._joint.mode())

    @property
    def map(self) -> Any:
        """Where the posterior density is highest."""
        return self._space.shaped_like_prior(self._mode)

    @cached_property
    @quiet
    def _maximum(self) -> tuple[Floats, float]:
        def field(z: Floats) -> Floats:
            return as_height(self._joint.density.likelihood(self._space.from_real(z)))

        return highest_point(field, self._space, self._joint.summits, "likelihood")

    @property
    def mle(self) -> Any:
        """Where the likelihood is highest within the prior's range."""
        return self._space.shaped_like_prior(self._maximum[0])

    @property
    def aic(self) -> float:
        """log L - k, on the scale of the log evidence: higher is better."""
        return float(aic(self._maximum[1], self._space.size))

    @property
    def bic(self) -> float:
        """log L - (k/2) log n, on the scale of the log evidence: higher is better."""
        if self._observations is None:
            raise InputError(f"BIC needs the sample size. Give custom {option('observations')}.")
        return float(bic(self._maximum[1], self._space.size, self._observations))

    @cached_property
    @quiet
    def laplace(self) -> Laplace:
        """The normal approximation at the MAP: its `posterior`, `log_evidence` and `error`."""
        joint, mode = self._joint, self._mode
        cov, log_total = laplace(joint._log_kernel, self._space, mode, joint.summits[0])
        normal = Normal(mode[0], cov[0, 0] ** 0.5) if len(mode) == 1 else MvNormal(mode, cov)
        proper = joint.density.prior.proper
        return Laplace(normal, log_total if proper else None, float(log_total - joint.log_total))

    def as_model(self) -> Model:
        """The fit as one candidate for `select`."""
        prior = self._joint.density.prior
        try:
            highest = self._maximum[1] if self._observations else None
        except InputError:
            highest = None
        return Model(
            data=None,
            words=f"a custom likelihood, with {prior.words}",
            log_evidence=self.log_evidence if prior.proper else None,
            no_evidence=_NO_EVIDENCE,
            log_likelihood=highest,
            parameters=self._space.size,
            observations=self._observations or 1,
            method="quadrature",
            error=self.error,
        )

    def _kept(self, done: str) -> NoReturn:
        raise InputError(
            f"A custom fit cannot be {done}, since its likelihood is a function and not data. "
            "Add data with .update(log_likelihood), and keep the answers with .to_dict()."
        )

    def _checks(self) -> Iterable["Check"]:
        from posterity.api.custom_checks import checks_of

        return checks_of(self._joint)

    def _draw(self, size: int, rng: np.random.Generator) -> Mapping[str, "Variable"]:
        from posterity.api.draws import Variable

        draws = self.posterior.sample(size, rng).reshape(size, -1).T
        return dict(zip(self._space.labels, map(Variable, draws), strict=True))

    def describe(self) -> Description:
        """Each parameter's posterior, and the evidence."""
        return describe(self._joint, self._level, self._observations or 0)
