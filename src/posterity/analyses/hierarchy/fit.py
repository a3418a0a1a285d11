"""Integrating a hierarchy's hyperparameters out, or plugging in their best values."""

from dataclasses import replace
from functools import partial

import numpy as np

from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.integrated import IntegratedHyperPosterior
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.nodes import Nodes
from posterity.analyses.hierarchy.pooling import Pooling
from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.errors import AccuracyError, InputError, option
from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.surface import Surface
from posterity.render.description import Method
from posterity.statistics import Estimates, Events, Moments, Statistic, Trials

_BEYOND_THE_DATA = 25.0
_PLUG_INS = {
    "ml2": "none, as the hyperparameters maximise the marginal likelihood",
    "reml": "none, as the variances maximise the likelihood with the mean integrated out",
}


@quiet
def model_of(statistics: Statistic, prior: object = None) -> Model:
    """The hierarchy for a flat batch of statistics, under a user's `prior=`."""
    if isinstance(statistics, Trials):
        from posterity.analyses.hierarchy.rates import RateModel

        return RateModel(statistics, prior)
    if isinstance(statistics, Events):
        from posterity.analyses.hierarchy.counts import CountModel

        return CountModel(statistics, prior)
    from posterity.analyses.hierarchy.normal import NormalModel

    assert isinstance(statistics, Estimates | Moments)
    return NormalModel(statistics, prior)


@quiet
def integrate(model: Model) -> Pooling:
    """Full Bayes."""
    if model.outer.tail_power <= 0 and model.outer.factor > 0:
        raise InputError(
            f"A flat prior leaves the posterior of the {model.outer.name} improper. "
            f"Leave out {option('prior')} to use the default, which is proper."
        )
    try:
        posterior = IntegratedHyperPosterior(model, _surface(model, with_prior=True))
    except AccuracyError:
        if all(prior.given is None and prior.proper for prior in (model.inner, model.outer)):
            raise
        raise InputError(
            f"With these data, the prior ({_words(model)}) leaves a posterior too spread out or "
            f"too rough to integrate. Narrow it, or leave out {option('prior')}."
        ) from None
    improper = tuple(prior.name for prior in model.priors if not prior.proper)
    return _pooling(posterior, posterior.integral.log_total, improper, _words(model), "quadrature")


@quiet
def maximise(model: Model, method: str) -> Pooling:
    """Plug in the type-II maximum of the likelihood ("ml2", "reml") or posterior ("map2")."""
    model = model if method == "reml" else model.plugged_in()
    with_prior = method not in _PLUG_INS
    best = None if with_prior else model.exact_maximum()
    t, s, _ = best or _highest_point(model, with_prior)
    nodes = Nodes(np.array([t]), np.array([_least_s(model) if s == -np.inf else s]), np.zeros(1))
    if best is None:
        finite_s = np.minimum(nodes.s, max(model.s_range[1], 0) + 2 * _BEYOND_THE_DATA)
        best = t, s, float(model.log_likelihood(nodes.t[None], finite_s[None])[0, 0])
    posterior, words = HyperPosterior(model, nodes), _plug_in_words(model, method)
    flat = [p.name for p in model.priors if not p.proper and p.name in ("mu", "slopes")]
    improper = tuple(flat) if method == "reml" else ()
    return _pooling(posterior, best[2], improper, words, "plug-in", _boundary_note(model, s))


def _highest_point(model: Model, with_prior: bool) -> tuple[float, float, float]:
    """The global maximum (t, s, height). Either end of the range of s makes it infinite."""
    surface, outer = _surface(model, with_prior), model.outer
    # One group with events among k without puts the peak near a concentration of 1/k.
    surface.low -= np.log(len(model.member_of))
    if with_prior:
        surface.log_density = partial(_log_posterior, model, stretched=False)
        if outer.low > -np.inf:
            surface.low = min(surface.low, outer.low - _BEYOND_THE_DATA)
        if outer.high < np.inf:
            surface.high = max(surface.high, outer.high)
    t, s, height = surface.maximum()
    if s == -np.inf:
        t, _, height = replace(surface, fixed_s=min(_least_s(model), surface.low)).maximum()
    if with_prior:
        t = float(model.inner.confine(np.array(t))[0])
        inside = float(outer.confine(np.array(s))[0]) if np.isfinite(s) else s
        s = min(max(inside, outer.low), outer.high)
    return t, s, height


def _least_s(model: Model) -> float:
    return model.s_range[0] - _BEYOND_THE_DATA


def without_spread(model: Model) -> Hyperprior:
    """A prior that holds the groups so close to their expectations that no data could tell."""
    words = "no spread of the groups around their expectations"
    fixed = model.s_range[1] + _BEYOND_THE_DATA
    return replace(model.outer, words=words, log_density=np.zeros_like, proper=True, fixed=fixed)


def _plug_in_words(model: Model, method: str) -> str:
    if method not in _PLUG_INS:
        return f"{_words(model)}; their joint mode is plugged in"
    known = [p.words for p in model.priors if p.fixed is not None or (p.name == "mu" and p.proper)]
    return "; ".join([_PLUG_INS[method], *known])


def _boundary_note(model: Model, s: float) -> str | None:
    if np.isfinite(s):
        return None
    limit = "infinity" if s * model.outer.factor > 0 else "zero"
    effect = "pooled completely" if s > 0 else "not pooled at all"
    return (
        f"The maximum lies on the boundary, with {model.outer.name} at {limit}, so the groups are "
        f"{effect} and their intervals are too narrow. {option('method', 'full')} allows for "
        "the doubt about it."
    )


def _words(model: Model) -> str:
    return "; ".join(prior.words for prior in model.priors)


def _pooling(
    posterior: HyperPosterior,
    log_evidence: float,
    improper: tuple[str, ...],
    prior: str,
    method: Method,
    boundary: str | None = None,
) -> Pooling:
    return Pooling(
        posterior=posterior.groups(),
        new_group=posterior.member(posterior.model.members, "new"),
        hyper=posterior.hyperparameters(),
        shrinkage=posterior.shrinkage,
        log_evidence=log_evidence + posterior.model.log_constant,
        improper=improper,
        likelihood=posterior.model.likelihood,
        prior=prior,
        method=method,
        error=posterior.error,
        on_boundary=boundary is not None,
        notes=() if boundary is None else (boundary,),
        predictions=posterior.predictions,
        prior_of=posterior.model.prior_of,
    )


def _surface(model: Model, with_prior: bool) -> Surface:
    low, high = model.s_range
    if with_prior and model.outer.typical is not None:
        low, high = min(low, model.outer.typical - 3), max(high, model.outer.typical + 2)
    fixed = model.inner.fixed, model.outer.fixed
    if not with_prior:
        return Surface(model.log_likelihood, model.guess, low, high, *fixed)
    if (peaks := model.outer.peaks) is not None:
        low, high = min(low, peaks[0].min() - 3), max(high, peaks[0].max() + 2)
    log_density = partial(_log_posterior, model)
    return Surface(
        log_density, model.guess, low, high, *fixed, model.inner.peaks, peaks, model.s_ladder
    )


def _log_posterior(model: Model, free_t: Floats, free_s: Floats, stretched: bool = True) -> Floats:
    """Unless `stretched`, leave out the slope of the map into a prior's bounds, as a mode must."""
    (t, log_t_slope), (s, log_s_slope) = model.inner.confine(free_t), model.outer.confine(free_s)
    log_slope = log_t_slope + log_s_slope if stretched else 0.0
    logs = model.log_likelihood(t, s) + model.log_prior(t, s) + log_slope
    return np.fmax(logs, -np.inf)  # NaN comes only of overflow, far from any mass
