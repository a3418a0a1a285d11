"""The call that fits a regression."""

from functools import partial
from typing import Any

from posterity.analyses.regression.priors import Settings
from posterity.api.keywords import checked
from posterity.api.observations import Observations
from posterity.api.regress.result import Regression
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.numerics.arrays import as_level
from posterity.tables import ReadOptions

_FEWEST_IDENTIFIED = 10  # fewer rows may be a first batch, whose labels are yet to repeat


@checked
def regress(
    data: object = None,
    formula: object = None,
    *,
    x: object = None,
    y: object = None,
    family: str = "normal",
    prior: object = "ridge",
    method: str = "full",
    strength: object = None,
    g: float | None = None,
    scale: float | None = None,
    standardize: bool = True,
    noise_variance: object = None,
    scaled: bool = False,
    weights: object = None,
    trials: object = None,
    exposure: object = None,
    intercept: bool = True,
    level: float = 0.95,
    **read: Any,
) -> Regression:
    """Fit a linear regression with normal noise, or a logistic or Poisson one.

    Args:
        data: A path, a data frame or a dict of columns.
        formula: Such as ``"log(y) ~ a * b + poly(x, 3)"``. It is never evaluated as Python.
        x: In place of `data`, a matrix with a row for each observation.
        y: In place of `formula`, the response.
        family: "normal", or by Laplace's approximation "logistic" or "poisson". Those take the
            priors "ridge" and "flat", a `Normal` and an `MvNormal`.
        prior: "ridge", "flat", "g", "zs" (Zellner–Siow), "hyper-g" or "ard" (a strength for each
            column). Or a `Normal`, `MvNormal`, `NormalInverseGamma`, or `Mixture` of normals and
            points, in the data's units. It covers the intercept only if it has an entry for it.
        method: "full" integrates the strength or g out. "ml2" plugs in the one that maximises the
            evidence, along with the noise that does.
        strength: Fixes λ in the ridge penalty λ|w|². For "ard", one for each column.
        g: Fixes Zellner's g, which is the number of rows by default.
        scale: The scale of the Zellner–Siow prior, which is 1 by default.
        standardize: Whether the ridge penalty is on standardised columns.
        noise_variance: A known variance, a known covariance matrix of the rows, or an
            `InverseGamma` prior. By default p(σ²) ∝ 1/σ².
        scaled: Whether the sds in a prior given as a distribution are multiples of the noise's.
        weights: A column or an array. A row's noise variance is σ² over its weight. In the other
            families a weight is the number of times that its row counts.
        trials: For logistic regression, a column or an array that the response is out of.
        exposure: For Poisson regression, the time or size over which the response was counted.
        intercept: False removes the intercept, as "- 1" does in a formula.
        level: The probability in each reported interval.
        **read: How to read a text file: `skip`, `decimal`, `thousands`, `encoding`, `totals`.

    Example:
        >>> r = regress({"x": [1, 2, 3, 4], "y": [2.1, 3.9, 6.2, 7.8]}, "y ~ x", prior="flat")
        >>> print(r.terms, r.coefficients.mean().round(2))
        ['Intercept', 'x'] [0.15 1.94]
    """
    if (data is not None and x is not None) or (formula is not None and y is not None):
        raise InputError("Give a table and a formula, or the arrays x and y, but not both.")
    level, options = as_level(level), ReadOptions.of(read, regress)
    covariance, noise_variance = Summary.split_noise(noise_variance)
    settings = Settings(prior, method, strength, g, scale, standardize, noise_variance, scaled)
    data, formula = (data if x is None else x), (formula if y is None else y)
    read_rows = partial(Observations.of, data, formula, options=options, intercept=intercept)
    if family != "normal":
        from posterity.api.regress.generalised import regress_counts

        sizes = {"weights": weights, "trials": trials, "exposure": exposure}
        return regress_counts(read_rows, family, sizes, settings, level)
    if trials is not None or exposure is not None:
        name, needed = ("trials", "logistic") if exposure is None else ("exposure", "poisson")
        raise InputError(f"{option(name)} needs {option('family', needed)}.")
    summary = Summary.of(read_rows(weights), covariance)
    if isinstance(prior, str) and covariance is None and noise_variance is None:
        _refuse_identifiers(summary)
    return Regression(summary, settings, level)


def _refuse_identifiers(summary: Summary) -> None:
    """A factor with a level for each row would take over the noise, and narrow every interval."""
    for name, factor in summary.design.factors.items():
        if len(factor.levels) == summary.products.count >= _FEWEST_IDENTIFIED:
            raise InputError(
                f"column {name!r} has a different label in every row, so its effects cannot be "
                f"told from the noise. Leave it out of the formula, as in 'y ~ . - {name}'."
            )
