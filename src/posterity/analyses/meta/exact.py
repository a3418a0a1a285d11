"""Pooling counts under their exact likelihood."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from posterity.analyses.hierarchy import fit
from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior, nodes_of
from posterity.analyses.hierarchy.regression import Regression
from posterity.analyses.meta.binomial import BinomialModel
from posterity.analyses.meta.regression import BinomialRegression
from posterity.distributions.base import Distribution
from posterity.distributions.links import LOGIT
from posterity.distributions.shared import SharedMixture
from posterity.distributions.tabulated import Tabulated
from posterity.distributions.tilted import TiltedMixture
from posterity.errors import InputError, option
from posterity.numerics.arrays import quiet
from posterity.statistics import Trials
from posterity.statistics.arms import TwoArmTrials

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import Predictions

# Each study's own integral and table, which the rule over mu and tau cannot see.
_STUDY_ERROR = 2e-7
# Skewness g moves a distribution function by up to g/15; the rest allows for higher orders.
_ERROR_PER_SKEWNESS = 0.15
_LEAST_LAPLACE_ERROR = 1e-3


def pool_counts(
    studies: Trials | TwoArmTrials, method: str, priors: Mapping[str, object], design: Design | None
) -> Pooling:
    """Fit with `priors` on both mu and tau."""
    allowed = ("full", "pooled") if design else ("full", "map2", "ml2", "pooled")
    if method not in allowed:
        raise InputError(
            f"{option('method', method)} is not available for exact counts"
            f"{' with covariates' if design else ''}. Choose from {', '.join(allowed)}."
        )
    if design is None:
        model = BinomialModel(studies, priors)
    else:
        model = BinomialRegression(studies, priors, design.columns)
    if method == "ml2":
        model.require_bounded("the likelihood has no maximum", f"Use {option('method', 'full')}.")
    if method == "pooled":
        model.remove_spread()
    pooling = fit.integrate(model) if method in ("full", "pooled") else fit.maximise(model, method)
    pooling = replace(pooling, predictions=partial(_predictions, nodes_of(pooling)))
    if method == "pooled" and design is None:
        return replace(
            _common_effect(pooling, model), hyper={"mu": pooling.hyper["mu"]}, one_value=True
        )
    if pooling.on_boundary and pooling.hyper["tau"].median() == 0:
        return _common_effect(pooling, model)
    groups, hyper, error = _tabulated(pooling.posterior), pooling.hyper, pooling.error
    names = ("mu",) if method == "pooled" else model.hyperparameters
    pooling = replace(
        pooling,
        posterior=groups,
        new_group=_tabulated(pooling.new_group),
        hyper=Hyperparameters({name: partial(hyper.__getitem__, name) for name in names}),
        error=partial(_with_study_error, error),
    )
    if design is None:
        return replace(pooling, shrinkage=groups.variance_ratio)
    regression = _Regression(design, nodes_of(pooling))
    return replace(pooling, regression=regression, method="laplace", error=regression.error)


def _predictions(nodes: HyperPosterior) -> "Predictions":
    from posterity.analyses.meta.predictions import predict_counts

    return predict_counts(nodes)


def _with_study_error(error: Callable[[], float]) -> float:
    return error() + _STUDY_ERROR


def _common_effect(pooling: Pooling, model: BinomialModel) -> Pooling:
    """Every study's effect is mu itself."""
    mu, shape = pooling.hyper["mu"], model.member_of.shape
    common = _as_proportion(mu) if model.link is LOGIT else mu
    return replace(
        pooling,
        posterior=common._broadcast(shape),
        new_group=common,
        shrinkage=partial(np.ones, shape),
        error=partial(float, 2 * _STUDY_ERROR),
    )


def _as_proportion(mu: Distribution) -> Distribution:
    """The same table on the logit's link, where a proportion's moments are safe."""
    if isinstance(mu, Tabulated):
        return Tabulated(mu._link_logpdf, mu._edges(), LOGIT)
    return mu.transform("expit")


def _tabulated(mixture: Distribution | None) -> TiltedMixture:
    assert isinstance(mixture, SharedMixture)
    return TiltedMixture.replacing(mixture)


class _Regression(Regression):
    def new_group(self, covariates: Mapping[str, NDArray[Any]]) -> Distribution:
        return _tabulated(super().new_group(covariates))

    @quiet
    def error(self) -> float:
        """What the skewness of the coefficients, which is left out, could do to a probability."""
        model, (_, s, log_weights) = self.posterior.model, self.posterior.marginal
        assert isinstance(model, BinomialRegression)
        skewness = float(model.propagated(s).skewness @ np.exp(log_weights))
        return _LEAST_LAPLACE_ERROR + _ERROR_PER_SKEWNESS * skewness
