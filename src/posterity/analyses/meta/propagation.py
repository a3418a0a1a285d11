"""A normal approximation to regression coefficients, by expectation propagation.

Each study's likelihood in its expectation ηᵢ = xᵢ·β is stood in for by a *site*,
exp(hᵢηᵢ - πᵢηᵢ²/2), chosen so that the whole has the same mean and variance with the site as with
the likelihood. Unlike a Laplace step it centres on the mean, which matters when events are rare.

Source:
    Minka (2001), Uncertainty in Artificial Intelligence 17, 362-369.
"""

from typing import NamedTuple

import numpy as np

from posterity.errors import AccuracyError
from posterity.numerics.arrays import Floats
from posterity.numerics.tilting import Curves, tilt

_MAX_ROUNDS = 300
_TOLERANCE = 1e-5
_UNDAMPED_ROUNDS = 6


class Propagated(NamedTuple):
    """The approximation at each value of tau, which is the first axis.

    Attributes:
        mean: Of the coefficients, (nodes, p).
        covariance: Theirs, (nodes, p, p).
        cavity_mean: Of each study's true effect given the other studies, (nodes, studies).
        cavity_sd: Its sd.
        log_likelihood: Of all the studies, with the coefficients integrated out.
        skewness: The largest among the coefficients, to first order, which the normal leaves out.
    """

    mean: Floats
    covariance: Floats
    cavity_mean: Floats
    cavity_sd: Floats
    log_likelihood: Floats
    skewness: Floats


def propagate(
    curves: Curves, design: Floats, prior_mean: Floats, prior_sd: Floats, tau: Floats
) -> Propagated:
    """Fit coefficients with independent normal priors, updating all sites at once."""
    studies, spread = np.arange(len(design)), tau[:, None] ** 2
    precisions = 1 / (curves.scale[studies] ** 2 + spread)
    shifts = precisions * curves.centre[studies]
    for round_ in range(_MAX_ROUNDS):
        precision = (design.T * precisions[:, None]) @ design + np.diag(prior_sd**-2)
        covariance: Floats = np.linalg.inv(precision).astype(np.float64)
        moment = shifts @ design + prior_mean / prior_sd**2
        mean = np.vecdot(covariance, moment[:, None])
        loadings = design @ covariance
        fitted, variance = mean @ design.T, np.vecdot(loadings, design)
        v = variance / (1 - precisions * variance)
        m = fitted + v * (precisions * fitted - shifts)
        total = v + spread
        found = tilt(curves, studies, m, np.sqrt(total))
        slope, bend = (found.mean - m) / total, np.maximum(total - found.variance, 0) / total**2
        new_precisions = bend / (1 - v * bend)
        new_shifts = (slope + m * bend) / (1 - v * bend)
        moved = abs(m + v * slope - fitted) / np.sqrt(variance)
        if (moved + abs(new_precisions - precisions) * variance).max() < _TOLERANCE:
            break
        share = 1.0 if round_ < _UNDAMPED_ROUNDS else 0.5
        precisions += share * (new_precisions - precisions)
        shifts += share * (new_shifts - shifts)
    else:
        raise AccuracyError("The coefficients of a meta-regression did not settle.")

    def log_sites(eta: Floats) -> Floats:
        return eta * (shifts - 0.5 * precisions * eta)

    # Each normal integral is its integrand at the mean, times the root of a ratio of variances.
    sites_under_cavity = log_sites(fitted) - 0.5 * ((fitted - m) ** 2 / v + np.log(v / variance))
    gaps = (mean - prior_mean) / prior_sd
    log_likelihood = (found.log_total - sites_under_cavity + log_sites(fitted)).sum(axis=1)
    log_likelihood -= 0.5 * (np.vecdot(gaps, gaps) + np.linalg.slogdet(precision).logabsdet)
    log_likelihood -= np.log(prior_sd).sum()
    thirds = found.third_moment * (v / (total * variance)) ** 3
    skewness = (thirds[..., None] * loadings**3).sum(axis=1) / covariance.diagonal(0, 1, 2) ** 1.5
    return Propagated(
        mean, covariance, m, np.sqrt(total), log_likelihood, abs(skewness).max(axis=1)
    )
