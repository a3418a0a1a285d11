"""The information gained from a prior to a posterior: the Kullback–Leibler divergence."""

import numpy as np

from posterity.distributions.base import Distribution
from posterity.distributions.continuous import Continuous
from posterity.distributions.discrete import HasMasses
from posterity.distributions.heavy_tails import expect_or_diverge
from posterity.distributions.mixture import Mixture
from posterity.numerics.arrays import Floats, Indices, Mask


def divergence(posterior: Distribution, prior: Distribution) -> Floats:
    """E[log posterior / prior] under the posterior, for two flat batches of one size."""
    after, before = (Mixture._of([d[:, None]], np.zeros(1)) for d in (posterior, prior))
    if before._discrete and not after._discrete and after._density()[0] is not None:
        return np.full(after.size, np.inf)
    if after._discrete:
        return _of_counts(after, before)
    atoms, log_masses = after._atoms()
    surprise = after._logpmf(atoms.T) - before._logpmf(atoms.T)
    gain: Floats = np.where(-np.inf < log_masses.T, np.exp(log_masses.T) * surprise, 0).sum(axis=0)
    (smooth, log_share), (prior_smooth, prior_log_share) = after._density(), before._density()
    if smooth is None:
        return gain
    within = np.inf if prior_smooth is None else _of_densities(smooth, prior_smooth)
    rest = np.exp(log_share) * (log_share - prior_log_share + within)
    return gain + np.where(log_share > -np.inf, rest, 0.0)


def _of_counts(posterior: HasMasses, prior: HasMasses) -> Floats:
    def log_ratio(rows: Indices, k: Floats, _: object) -> Floats:
        return posterior._take(rows)._logpmf(k) - prior._take(rows)._logpmf(k)

    gain = posterior._expect(log_ratio, prior._marks())
    return np.where(_reaches_beyond(posterior, prior) | np.isnan(gain), np.inf, gain)


def _of_densities(posterior: Continuous, prior: Continuous) -> Floats:
    gain = np.full(posterior.size, np.inf)
    nested = np.flatnonzero(~_reaches_beyond(posterior, prior))
    posterior, prior, link = posterior._take(nested), prior._take(nested), posterior._link

    # One is added, so that the error is small beside one rather than beside a gain of zero.
    def one_plus_log_ratio(rows: Indices, z: Floats) -> tuple[Floats, Floats]:
        if prior._link == link:
            before = prior._take(rows)._link_logpdf(z)
        else:
            x, (low, high) = link.from_real(z), posterior._take(rows)._support()
            before = prior._take(rows)._logpdf(x) + link.log_jacobian(z)
            before = np.where(np.isinf(before) & ((x <= low) | (x >= high)), np.nan, before)
        after = posterior._take(rows)._link_logpdf(z)
        value = np.where(abs(after) < 1e6, 1 + after - before, np.nan)
        return np.sign(value), np.log(abs(value))

    if nested.size:
        gain[nested] = expect_or_diverge(posterior, one_plus_log_ratio) - 1
    return gain


def _reaches_beyond(posterior: Distribution, prior: Distribution) -> Mask:
    (low, high), (prior_low, prior_high) = posterior._support(), prior._support()
    return np.broadcast_to((low < prior_low) | (high > prior_high), posterior.size)
