"""Counts of successes, at a known rate and at a Beta-distributed one."""

import numpy as np

from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import deviance, log_factorial_remainder, log_gamma_peak


@quiet
def binomial_logpmf(successes: Floats, trials: Floats, p: Floats) -> Floats:
    """log P(successes | trials, p), for whole 0 ≤ successes ≤ trials, in Loader's (2000) form."""
    failures, q = trials - successes, 1 - p
    excess = np.where(p < 0.5, trials * p - successes, failures - trials * q)
    return _saddle_point(successes, failures, p, q, excess)


@quiet
def beta_binomial_logpmf(successes: Floats, trials: Floats, a: Floats, b: Floats) -> Floats:
    """log P(successes | trials) when the rate is Beta(a, b), for 0 ≤ successes ≤ trials.

    The evidence is likelihood × prior / posterior at any rate. At the posterior mean each factor
    has a saddle-point form, in which nothing large cancels.
    """
    failures, weight = trials - successes, a + b
    total = weight + trials
    p, q = (a + successes) / total, (b + failures) / total
    excess = (a * failures - b * successes) / total
    log_pmf: Floats = (
        _saddle_point(successes, failures, p, q, excess)
        - (deviance(a, weight * p, -excess) + deviance(b, weight * q, excess))
        + (log_gamma_peak(a) - log_gamma_peak(a + successes))
        + (log_gamma_peak(b) - log_gamma_peak(b + failures))
        - (log_gamma_peak(weight) - log_gamma_peak(total))
    )
    return log_pmf


def _saddle_point(
    successes: Floats, failures: Floats, p: Floats, q: Floats, excess: Floats
) -> Floats:
    """The binomial log probability, given the excess of the expected successes over those seen."""
    trials = successes + failures
    return (
        log_factorial_remainder(trials)
        - (log_factorial_remainder(successes) + log_factorial_remainder(failures))
        - (deviance(successes, trials * p, excess) + deviance(failures, trials * q, -excess))
    )
