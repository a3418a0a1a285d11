"""The one way in to every method of pooling."""

from dataclasses import replace
from functools import partial

from posterity.analyses.hierarchy import fit
from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.analyses.hierarchy.regression import Regression
from posterity.distributions.shared import SharedMixture
from posterity.errors import InputError, option
from posterity.numerics.arrays import quiet
from posterity.statistics import Estimates, Moments, Statistic

METHODS = ("full", "map2", "ml2", "reml")


@quiet
def pool(
    statistics: Statistic, method: str = "full", prior: object = None, design: Design | None = None
) -> Pooling:
    """Pool a flat batch of groups. With a `design`, the result has a `regression`."""
    model = (
        fit.model_of(statistics, prior) if design is None else _linear(statistics, prior, design)
    )
    pooling = fit.integrate(model) if method == "full" else fit.maximise(model, method)
    return pooling if design is None else _with_regression(pooling, model, design)


def _linear(statistics: Statistic, prior: object, design: Design) -> Model:
    if isinstance(statistics, Estimates | Moments):
        from posterity.analyses.hierarchy.normal import NormalModel

        names = tuple(f"column {i}" for i in range(design.columns.shape[1]))
        return NormalModel(statistics, prior, design.columns, names)
    raise InputError(f"{option('covariates')} needs estimates or measurements.")


def _with_regression(pooling: Pooling, model: Model, design: Design) -> Pooling:
    """Report coefficients by term, in place of the model's own coded columns."""
    assert isinstance(pooling.posterior, SharedMixture)
    posterior, hyper = pooling.posterior._nodes, pooling.hyper
    assert isinstance(posterior, HyperPosterior)
    makers = {n: partial(hyper.__getitem__, n) for n in hyper if n in model.hyperparameters}
    return replace(pooling, hyper=Hyperparameters(makers), regression=Regression(design, posterior))
