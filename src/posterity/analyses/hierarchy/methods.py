"""The one way in to every method of pooling."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from posterity.analyses.hierarchy import fit
from posterity.analyses.hierarchy.design import Design
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.pooling import Hyperparameters, Pooling
from posterity.analyses.hierarchy.posterior import nodes_of
from posterity.errors import InputError, option
from posterity.numerics.arrays import blas_for, quiet
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials

METHODS = ("full", "map2", "ml2", "reml", "separate", "pooled", "james-stein")


@quiet
def pool(
    statistics: Statistic,
    method: str = "full",
    prior: object = None,
    design: Design | None = None,
    transform: object = None,
) -> Pooling:
    """Pool a flat batch of groups. With a `design`, the result has a `regression`."""
    is_normal = isinstance(statistics, Estimates | Moments)
    if transform is not None or (method == "james-stein" and not is_normal):
        from posterity.analyses.hierarchy.stabilise import NATURAL, stabilised

        transform = NATURAL[type(statistics)] if transform is None else transform
        return stabilised(statistics, transform, lambda z: pool(z, method, prior, design))
    _refuse_unused(method, prior, design, is_normal)
    if method == "james-stein":
        from posterity.analyses.hierarchy.james_stein import james_stein

        assert isinstance(statistics, Estimates | Moments)
        return james_stein(statistics)
    if method in ("separate", "pooled") and design is None:
        from posterity.analyses.hierarchy.extremes import pooled, separate

        return (separate if method == "separate" else pooled)(statistics, prior)
    hierarchy = partial(_hierarchy, statistics, design, spread=method != "pooled")
    pooling = hierarchy("full" if method == "pooled" else method, prior)
    if method in ("ml2", "reml") and prior is not None:
        note = (
            f"{option('method', method)} leaves out any prior on the spread or on a mean rate, "
            f"unless it fixes a value. {option('method', 'map2')} uses them all."
        )
        pooling = replace(pooling, notes=(*pooling.notes, note))
    coefficients = 1 if design is None else 1 + design.columns.shape[1]
    count = coefficients + (method != "pooled") + isinstance(statistics, Moments)
    return replace(pooling, best_fit=partial(_best_fit, hierarchy, count))


def _best_fit(hierarchy: Callable[[str, object], Pooling], parameters: int) -> tuple[float, int]:
    return hierarchy("ml2", None).log_evidence, parameters


def _hierarchy(
    statistics: Statistic, design: Design | None, method: str, prior: object, *, spread: bool
) -> Pooling:
    if design is None:
        with blas_for(1, next(iter(statistics.fields.values())).size):
            model = fit.model_of(statistics, prior)
    else:
        model = _linear_model(statistics, method, prior, design)
    if not spread:
        model.outer = fit.without_spread(model)
    pooling = fit.integrate(model) if method == "full" else fit.maximise(model, method)
    return pooling if design is None else _with_regression(pooling, model, design, spread)


def _refuse_unused(method: str, prior: object, design: Design | None, is_normal: bool) -> None:
    named = option("method", method)
    if method == "reml" and not is_normal:
        raise InputError(f"{named} is for normal outcomes. Use {option('method', 'ml2')}.")
    if method in ("separate", "james-stein") and design is not None:
        raise InputError(f"{named} cannot use covariates. Leave out {option('covariates')}.")
    if method == "james-stein" and prior is not None:
        raise InputError(f"{named} has no prior. Leave out {option('prior')}.")


def _with_regression(pooling: Pooling, model: Model, design: Design, spread: bool) -> Pooling:
    from posterity.analyses.hierarchy.laplace import LaplaceModel
    from posterity.analyses.hierarchy.laplace_posterior import finished
    from posterity.analyses.hierarchy.regression import Regression

    if isinstance(model, LaplaceModel) and pooling.method == "quadrature":
        pooling = finished(pooling, model)
    regression, hyper = Regression(design, nodes_of(pooling)), pooling.hyper
    # Coefficients are reported by term, in place of the model's own coded columns.
    hidden = None if spread else model.outer.name
    names = [name for name in hyper if name in model.hyperparameters and name != hidden]
    makers = {name: partial(hyper.__getitem__, name) for name in names}
    return replace(pooling, hyper=Hyperparameters(makers), regression=regression)


def _linear_model(statistics: Statistic, method: str, prior: object, design: Design) -> Model:
    if isinstance(statistics, Trials | Events):
        from posterity.analyses.hierarchy.laplace import LaplaceModel

        return LaplaceModel(statistics, prior, design.columns, with_prior=method != "ml2")
    from posterity.analyses.hierarchy.normal import NormalModel

    assert isinstance(statistics, Estimates | Moments)
    names = tuple(f"column {i}" for i in range(design.columns.shape[1]))
    return NormalModel(statistics, prior, design.columns, names)
