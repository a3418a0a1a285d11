"""From the options that choose a prior to the Laplace approximation under it."""

from dataclasses import replace
from functools import cached_property

import numpy as np
from scipy import special

from posterity.analyses.glm.laplace import Laplace, Maximum, Prior, laplace, maximum
from posterity.analyses.glm.likelihood import Likelihood
from posterity.analyses.glm.normals import Normals
from posterity.analyses.glm.skew import means_and_error
from posterity.analyses.glm.strength import SIGNAL_SD, integrate_strength
from posterity.analyses.regression.gaussian import covers_intercept
from posterity.analyses.regression.priors import Settings, one_number
from posterity.distributions.mvnormal import MvNormal
from posterity.distributions.normal import Normal
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import HALF_LOG_2PI


class Approximation:
    """The posterior, and what else is read from the rows when it is first asked for.

    Attributes:
        null: The likelihood about the best fit without weights.
        top: The normal approximation at the most probable strength.
    """

    @quiet
    def __init__(self, likelihood: Likelihood, settings: Settings) -> None:
        _require_supported(settings, likelihood.family.name)
        self.likelihood, design, prior = likelihood, likelihood.design, settings.prior
        shape = (
            prior.event_shape if isinstance(prior, MvNormal) else getattr(prior, "batch_shape", ())
        )
        self._flat_intercept = design.intercept and not covers_intercept(shape, design)
        self.null = self._near = likelihood.expand(self._start())
        self._classical = isinstance(prior, str) and prior == "flat"
        self._given: Prior | None = None
        if not isinstance(prior, str):
            words = f"{'coefficients' if shape else 'each weight'} {prior!r:.200}"
            self.normals = self._under(self._explicit(prior), words)
        elif prior == "flat" and design.width:
            self.normals = self._flat()
        else:
            self.normals = self._ridge(settings)

    @cached_property
    @quiet
    def maximum(self) -> Maximum:
        """The likelihood's peak. This reads the data again."""
        return maximum(self.likelihood, self.null, self._near)

    @cached_property
    @quiet
    def dispersion(self) -> float:
        """A cautious estimate of the counts' variance over the model's: 1 unless it is clear."""
        from posterity.render.check import FALSE_ALARMS

        dof = self.likelihood.products.count - self.maximum.parameters
        if self.likelihood.repeats or dof < 1:
            return 1.0
        pearson = self.likelihood.pearson(self.top.mode)
        return pearson / dof if special.chdtrc(dof, pearson) < FALSE_ALARMS else 1.0

    @cached_property
    @quiet
    def conflict(self) -> float | None:
        """How often a prior of fixed scale would give estimates so far out, by a χ² on both."""
        if (prior := self._given) is None or not (rank := int(prior.root.any(axis=1).sum())):
            return None
        fall = self.maximum.log_likelihood - self.likelihood.expand(self.top.mode).value
        fall += prior.constant - prior.log_density(self.top.mode)
        return float(special.chdtrc(min(rank, self.maximum.parameters), max(2 * fall, 0.0)))

    @property
    def null_evidence(self) -> float:
        """The log evidence with every weight at zero."""
        if not self.likelihood.first:
            return self.null.value
        return float(self.null.value + HALF_LOG_2PI - np.log(self.null.hessian[0, 0]) / 2)

    def _start(self) -> Floats:
        likelihood, theta = self.likelihood, np.zeros(len(self.likelihood.to_weights))
        if not len(theta):
            raise InputError("The model has no terms and no intercept. Give it at least one.")
        level = likelihood.family.link(np.array(likelihood.mean))
        if self._flat_intercept and not np.isfinite(level):
            raise InputError(
                f"The response {likelihood.design.formula.response.inner!r} has the same outcome "
                f"in every row, so its {likelihood.family.scale} cannot be measured. Add rows, or "
                f"give {option('prior')} an entry for the intercept."
            )
        theta[: likelihood.first] = level if np.isfinite(level) else 0.0
        return theta

    def _explicit(self, prior: Normal | MvNormal) -> Prior:
        """A prior in the data's own units, carried over to θ."""
        to_weights, first = self.likelihood.to_weights, int(self._flat_intercept)
        # A factor's effects are centred to sum to zero, as in linear regression.
        covered, expansion = to_weights[first:], self.likelihood.design.reported[first:, first:]
        ones = np.ones(len(expansion))
        covariance = prior.scale if isinstance(prior, MvNormal) else np.diag(ones * prior.sd**2)
        whiten = np.linalg.inv(np.linalg.cholesky(expansion.T @ covariance @ expansion))
        log_jacobian = np.log(whiten.diagonal()).sum() + np.log(to_weights.diagonal()).sum()
        target = whiten @ ((ones * prior.loc) @ expansion)
        return Prior(whiten @ covered, target, float(log_jacobian - len(covered) * HALF_LOG_2PI))

    def _flat(self) -> Normals:
        likelihood, remedy = self.likelihood, option("prior", "ridge")
        replace(likelihood.problem, products=likelihood.products).inverse_root("a flat prior")
        if self.maximum.separated:
            raise InputError(
                "The terms separate the outcomes, so under a flat prior some coefficients are "
                f"infinite. Use {remedy}, which keeps them finite."
            )
        return self._under(Prior.independent(0 * self.null.theta), "flat on the weights")

    def _ridge(self, settings: Settings) -> Normals:
        likelihood, columns = self.likelihood, "standardised columns"
        penalties = np.append(np.zeros(likelihood.first), np.ones(likelihood.design.width))
        if not likelihood.design.width:
            return self._under(Prior.independent(penalties), "")
        if not settings.standardize:
            penalties *= likelihood.to_weights.diagonal() ** 2
            columns = "the columns as they are"
        words = f"ridge, weights N(0, 1/strength) on {columns}"
        if settings.strength is not None:
            strength = one_number(settings.strength, "strength")
            fit = self._under(
                Prior.independent(strength * penalties), f"{words}, strength {strength:g}"
            )
            return replace(fit, log_strengths=np.log([strength]))
        varying = max(int(np.count_nonzero(~likelihood.problem.constant)), 1)
        grid = integrate_strength(likelihood, penalties, varying, self.null)
        words += f", √({varying}/strength) half-normal({SIGNAL_SD:g})"
        fit = self._mixture(grid.nodes, grid.log_weights, words)
        return replace(fit, log_strengths=-grid.log_g)

    def _under(self, prior: Prior, words: str) -> Normals:
        self._given, node = prior, laplace(self.likelihood, prior, self._near)
        return self._mixture([node], np.array([node.log_evidence]), words)

    def _mixture(self, nodes: list[Laplace], log_weights: Floats, words: str) -> Normals:
        to_weights, self.top = self.likelihood.to_weights, nodes[int(log_weights.argmax())]
        self._near = self.top.expansion
        means, error = means_and_error(
            self.likelihood, nodes, self.top, shifted=not self._classical
        )
        return Normals(
            mode=to_weights @ self.top.mode,
            means=means @ to_weights.T,
            roots=to_weights @ np.array([node.root for node in nodes]),
            log_weights=log_weights,
            log_strengths=None,
            words="; ".join(filter(None, (words, "flat on the intercept" * self._flat_intercept))),
            flat_intercept=self._flat_intercept,
            error=error,
        )


def _require_supported(settings: Settings, family: str) -> None:
    prior = settings.prior
    named = isinstance(prior, str) and prior in ("ridge", "flat")
    if not (
        named
        or isinstance(prior, Normal)
        or (isinstance(prior, MvNormal) and not prior.batch_shape)
    ):
        raise InputError(
            f"For {family} regression, {option('prior')} must be ridge, flat, a Normal or an "
            "MvNormal."
        )
    given = {
        "method": settings.method != "full",
        "noise_variance": settings.noise_variance is not None,
        "scaled": settings.scaled,
    }
    for name in filter(given.get, given):
        raise InputError(f"{option(name)} does not apply to {family} regression. Leave it out.")
