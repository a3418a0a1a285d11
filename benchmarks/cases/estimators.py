"""The scikit-learn regressor against BayesianRidge, and counts against statsmodels."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.cases.regress import peer, table
from benchmarks.harness import Case, Outcome, best_time, race


def cases() -> Iterator[Case]:
    yield Case("estimator, 200,000 x 100 (BayesianRidge)", regressor)
    for family in ("logistic", "poisson"):
        for rows, columns in ((200, 5), (200_000, 20), (100_000, 100)):
            name = f"{family} regression, {rows:,} x {columns} (statsmodels)"
            yield Case(name, partial(counts, family, rows, columns))


def regressor() -> Outcome:
    from posterity.sklearn import BayesianRegressor

    seconds, expected = peer("BayesianRidge", 2.0)
    fit = partial(BayesianRegressor().fit, *table(2.0))
    return race(fit, seconds, 10, lambda model: np.allclose(model.coef_, expected, atol=1e-4))


def counts(family: str, rows: int, columns: int) -> Outcome:
    """The default prior is timed. The flat one must give the peer's intervals."""
    import statsmodels.api as sm

    rng = np.random.default_rng(columns)
    x = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    eta = x @ rng.normal(size=columns) / np.sqrt(2 * columns)
    y = rng.binomial(1, special.expit(eta)) if family == "logistic" else rng.poisson(np.exp(eta))
    model, with_ones = sm.Logit if family == "logistic" else sm.Poisson, sm.add_constant(x)

    def theirs():
        return model(y, with_ones).fit(disp=False).conf_int().T

    def ours(**options):
        return po.regress(x, y, family=family, **options).coefficients.interval()

    agree = np.allclose(ours(prior="flat"), theirs(), atol=1e-6)
    return race(ours, best_time(theirs), 2, lambda _: agree)
