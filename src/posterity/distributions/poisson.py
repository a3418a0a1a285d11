"""Counts of events, at a known mean and at a Gamma-distributed one."""

from posterity.numerics.arrays import Floats, quiet
from posterity.numerics.special import deviance, log_factorial_remainder, log_gamma_peak


@quiet
def poisson_logpmf(count: Floats, mean: Floats) -> Floats:
    """log P(count | mean), for count ≥ 0, in Loader's (2000) saddle-point form."""
    return -log_factorial_remainder(count) - deviance(count, mean)


@quiet
def negative_binomial_logpmf(count: Floats, shape: Floats, rate: Floats) -> Floats:
    """log P(count) for a Poisson whose mean is Gamma(shape, rate), for count ≥ 0.

    As in `beta_binomial_logpmf`, this is likelihood × prior / posterior at the posterior mean.
    """
    mean, excess = (shape + count) / (rate + 1), (shape - rate * count) / (rate + 1)
    return (
        (log_gamma_peak(shape) - log_gamma_peak(shape + count))
        - log_factorial_remainder(count)
        - (deviance(count, mean, excess) + deviance(shape, rate * mean, -excess))
    )
