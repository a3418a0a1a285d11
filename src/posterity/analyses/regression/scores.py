"""What a regression is measured against: least squares, and the model without weights."""

from typing import NamedTuple

import numpy as np

from posterity.analyses.regression.fit import Fit
from posterity.analyses.regression.problem import Noise, Problem, log_normal
from posterity.analyses.regression.spectrum import Spectrum
from posterity.errors import InputError
from posterity.formulas.design import Design
from posterity.numerics.arrays import quiet
from posterity.statistics.products import Products


class Maximum(NamedTuple):
    """The likelihood's peak, if it has one, and how many parameters the data determine there."""

    log_likelihood: float | None
    parameters: int
    r_squared: float


@quiet
def maximum(products: Products, design: Design, noise: Noise) -> Maximum:
    """Least squares. Collinear columns count once, as in R."""
    problem = Problem(products, design)
    spectrum = Spectrum.standardised(problem)
    parameters = spectrum.rank + design.intercept + (noise.known is None)
    squares, count = spectrum.residual[0], products.count
    r_squared = float(np.nan_to_num(1 - squares / problem.norms[-1] ** 2, nan=1.0).clip(0, 1))
    if noise.known is None and spectrum.fits_exactly:
        return Maximum(None, parameters, r_squared)
    peak = log_normal(squares, count, noise.known or squares / count) + products.log_weights / 2
    return Maximum(float(peak), parameters, r_squared)


@quiet
def null_evidence(fit: Fit, noise: Noise) -> float:
    """The log evidence with every weight at zero, and the noise treated as in the fit."""
    if not fit.has_null:
        raise InputError(
            "The prior covers the intercept, so there is no one null model. Fit it, and use select."
        )
    problem = fit.posterior.spectrum.problem
    squares = np.asarray(problem.norms[-1] ** 2)
    if fit.plugs_in_noise:
        noise = Noise(float(noise.variance(squares, problem.dof)))
    return problem.log_constant + float(noise.log_marginal(squares, problem.dof))
