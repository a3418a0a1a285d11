"""A pooling of groups as a candidate for `select`."""

from contextlib import suppress

import numpy as np

from posterity.analyses.hierarchy.pooling import Pooling
from posterity.api.model import FLAT_LOG_VARIANCE, FLAT_MEAN, Model
from posterity.api.records import data_of
from posterity.errors import InputError
from posterity.statistics import Moments, Statistic


def model_of(statistics: Statistic, pooling: Pooling) -> Model:
    """The evidence, where it exists, and the type-II maximum that BIC and AIC need."""
    log_likelihood, parameters = None, 0
    if pooling.best_fit is not None:
        with suppress(InputError):  # there may be no maximum
            log_likelihood, parameters = pooling.best_fit()
    reason = _no_evidence(pooling)
    sizes = statistics.count if isinstance(statistics, Moments) else np.ones(statistics.batch_shape)
    return Model(
        data=data_of(statistics),
        words=f"{pooling.likelihood}; {pooling.prior}",
        log_evidence=None if reason else pooling.log_evidence,
        no_evidence=reason,
        improper=frozenset(_improper_part(name, pooling) for name in pooling.improper),
        log_likelihood=log_likelihood,
        parameters=parameters,
        observations=float(sizes.sum()),
        method=pooling.method,
        error=pooling.error(),
    )


def _no_evidence(pooling: Pooling) -> str:
    if pooling.method == "plug-in":
        return "A plug-in maximum is not an evidence. Use method='full', or criterion='bic'."
    if not np.isnan(pooling.log_evidence):
        return ""
    if pooling.improper:
        return "Its prior is improper. Give it a proper one, or use criterion='bic'."
    return "It models transformed estimates, and not the data. Leave out transform=."


def _improper_part(name: str, pooling: Pooling) -> str:
    if name == "mu":
        return FLAT_MEAN
    if name == "sigma" and "sigma flat" not in pooling.prior.split("; "):
        return FLAT_LOG_VARIANCE
    if name == "slopes" and pooling.regression is not None:
        return f"flat priors on the effects of {', '.join(sorted(pooling.regression.terms[1:]))}"
    return f"a flat prior on the hyperparameter {name}"
