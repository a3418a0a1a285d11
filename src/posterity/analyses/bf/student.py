"""The evidence in a t statistic about the standardised effect δ.

A test has `df` degrees of freedom and an effective size n, so that t is noncentral with δ√n.
"""

from math import log1p
from typing import NamedTuple

import numpy as np

from posterity.analyses.bf.effect import Prior
from posterity.distributions.student_t import StudentT
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import Estimate, log_integrals
from posterity.numerics.special import LOG_HALF, log_gamma_peak


class T(NamedTuple):
    """A flat batch of t statistics."""

    t: Floats
    n: Floats
    df: Floats


def log_ratio(tests: T, delta: Floats) -> Floats:
    """log p(t | δ) / p(t | 0), for δ shaped (tests, m).

    This is exp(-λ²/2) E[exp(uλχ)], with λ = δ√n, u = t/√(df + t²) and χ a chi variable on df + 1
    degrees of freedom. The integrand's peak is taken out on paper, so nothing large cancels.
    """
    t, n, df = (np.repeat(values, delta.shape[1]) for values in tests)
    shift, k, total = delta.reshape(-1) * np.sqrt(n), df + 1, df + t * t
    tilt = np.arcsinh(0.5 * shift * t / np.sqrt(total * k))
    peak_squared = k * np.exp(2 * tilt)
    sd = (k + peak_squared) ** -0.5

    def around_peak(rows: Indices, y: Floats) -> Floats:
        move = np.expm1(y)
        return np.asarray(k[rows, None] * (y - move) - 0.5 * peak_squared[rows, None] * move**2)

    # The left tail falls only as exp(k·y), unless the peak is so narrow that it never gets there.
    reach = 6.4 * sd + 20 / k * (peak_squared < 60 + k) + 8 * sd * sd
    rest = log_integrals(around_peak, -reach, 6.4 * sd, np.minimum(0.7 * sd, 0.22)).log
    constant = np.repeat(log_gamma_peak(0.5 * (tests.df + 1)), delta.shape[1]) - LOG_HALF
    at_peak = k * (tilt - 0.5 * np.expm1(-2 * tilt)) - 0.5 * shift * shift * df / total
    return np.asarray(at_peak + constant + rest).reshape(delta.shape)


class ScaleMixture:
    """A t prior centred on zero, as normals N(0, g) with inverse-gamma g (Rouder et al. 2009)."""

    def __init__(self, prior: Prior, df: float) -> None:
        self.shape, self.variance = 0.5 * df, prior.scale**2
        self.constant = float(log_gamma_peak(np.array(self.shape))) + self.shape

    def log_mass(self, tests: T, side: int) -> Estimate:
        """log ∫ prior·L over all δ, or over those with the sign of `side`, by integrating log g."""
        t, n, df = tests
        a, spread, square = self.shape, n * self.variance, t * t
        lost, power = square / df, -0.5 * (df + 1)
        columns = np.array([spread, lost, power])[..., None]

        def given_g(rows: Indices, y: Floats) -> Floats:
            spread, lost, power = columns[:, rows]
            precision = np.exp(-y)
            kept = precision / (precision + spread)  # 1 / (1 + ng)
            logs = np.log1p(lost * kept)
            logs *= power
            logs += 0.5 * np.log(kept)
            logs -= a * (y + precision)
            if side:
                t, df = tests.t[rows, None], tests.df[rows, None]
                score = t * np.sqrt(spread * kept / precision * (df + 1) / (df + t * t * kept))
                logs += StudentT._of(df + 1, 0, 1)._log_tail(side * score, False)
            return np.asarray(logs)

        step, reach = min(0.47, 0.55 / (a + 0.5) ** 0.5), 6.2 / (a + 0.5) ** 0.5
        turn = np.log1p((1 + square) / (spread * (2 * a + 1)))
        low = np.full(len(t), -log1p(reach * (1 + 0.5 * reach) * (1 + 0.5 / a)))
        logs, error = log_integrals(given_g, low, turn + max(18 / (a + 0.5), 1.5 * reach), step)
        return Estimate(logs - power * np.log1p(lost) + self.constant, error)
