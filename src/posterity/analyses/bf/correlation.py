"""Pearson's correlation, with a stretched beta prior (Ly, Verhagen and Wagenmakers 2016).

The means have flat priors and the sds 1/σ, which leaves the exact likelihood of r::

    L(ρ) ∝ (1 - ρ²)^((n-1)/2) (1 - ρr)^(3/2 - n) ₂F₁(½, ½; n - ½; (1 + ρr)/2)
"""

from functools import partial

import numpy as np
from scipy import special

from posterity.analyses.bf.effect import Integrated, Prior
from posterity.analyses.bf.hypotheses import Test
from posterity.distributions.beta import Beta
from posterity.distributions.links import link_between
from posterity.errors import InputError
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import Estimate, log_integrals
from posterity.numerics.special import LOG_HALF, log_beta, log_rising_factorial, softplus

_SERIES_FROM = 30
_TERMS = 22
_HALF = np.array(0.5)


class Correlation(Integrated):
    """ρ, for which z = 2 atanh ρ is the logit of a Beta(1/κ, 1/κ) variable."""

    name, ends, link = "ρ", (-1.0, 1.0), link_between(-1.0, 1.0)

    def __init__(self, r: Floats, n: Floats, kappa: float) -> None:
        self._alpha, self._n = np.array(1 / kappa), n
        self.prior = Prior(Beta._of(self._alpha, self._alpha), 0.0, 1.0)
        # A perfect correlation makes the integral diverge, unless there are very few pairs.
        self._diverges = (abs(r) == 1) & (n >= 2 + 2 / kappa)
        self._r, self.is_certain = r, bool(self._diverges.any())

    def log_mass(self, low: float, high: float) -> Estimate:
        infinite = self._diverges & np.where(self._r > 0, high == 1, low == -1)
        if infinite.any():
            rest = Correlation(np.where(infinite, 0.0, self._r), self._n, float(1 / self._alpha))
            logs, error = rest.log_mass(low, high)
            return Estimate(np.where(infinite, np.inf, logs), error)
        return self._whole() if (low, high) == self.ends else super().log_mass(low, high)

    def _whole(self) -> Estimate:
        """Ly's closed form. Its ₂F₁ is Euler's integral, which SciPy's overflows at large n."""
        a, b = self._alpha + 0.5, 0.5 * (self._n - 1)
        perfect = abs(self._r) == 1
        r = np.where(perfect, 0.0, self._r)
        log_rest = np.log1p(r) + np.log1p(-r)

        def euler(rows: Indices, v: Floats) -> Floats:
            """E[(1 - r²s)^-a] for s ~ Beta(a, b), over v = logit s."""
            logs = -a * softplus(-v - log_rest[rows, None]) - b[rows, None] * softplus(v)
            return np.asarray(logs - a * log_rest[rows, None])

        # The integrand peaks where the pull of the first term gives way to that of the second.
        first, last = np.log(a / b), np.log(a / b) - log_rest
        last = np.where(b > 2 * a, np.minimum(last, first + 1), last)
        low, high = first - 6.2 / a**0.5 - 15 / a, last + 6.2 / min(a, b.min()) ** 0.5 + 15 / b
        logs, error = log_integrals(euler, low, high, float(min(0.45, 0.55 / a**0.5)))
        scale = log_rising_factorial(self._alpha, _HALF) - log_rising_factorial(a + b - 0.5, _HALF)
        logs += (a - b) * log_rest - log_beta(a, b)
        if perfect.any():  # Gauss's theorem
            logs[perfect] = (log_beta(b, a - b) - log_beta(b, a))[perfect]
        return Estimate(scale + logs, error)

    def log_ratio(self, rows: Indices, z: Floats) -> Floats:
        r, n = self._r[rows, None], self._n[rows, None]
        rho, near = np.tanh(0.5 * z), abs(z) < 1
        # Near zero, n magnifies any rounding. Far out, ρ itself rounds to one.
        log_spread = np.where(
            near, np.log1p(-rho * rho), -abs(z) - 2 * (softplus(-abs(z)) + LOG_HALF)
        )
        log_far = np.logaddexp(np.log1p(-r) - softplus(-z), np.log1p(r) - softplus(z))
        log_miss = np.where(near, np.log1p(-rho * r), log_far)
        series = _hypergeometric(n - 0.5, np.hstack([0.5 + 0.5 * rho * r, 0.5 + 0 * r]))
        logs = 0.5 * (n - 1) * log_spread - (n - 1.5) * log_miss
        return np.asarray(logs + np.log(series[:, :-1] / series[:, -1:]))

    def peak(self) -> tuple[Floats, Floats]:
        return 2 * np.arctanh(np.clip(self._r, -1 + 2e-16, 1 - 2e-16)), 2 / np.sqrt(self._n)

    def posterior(self) -> object:
        if self.is_certain:
            raise InputError("The correlation is perfect, so the posterior is all at that value.")
        return super().posterior()


def _hypergeometric(c: Floats, x: Floats) -> Floats:
    """₂F₁(½, ½; c; x), for c shaped (rows, 1). For large c the series is short."""
    total = np.ones_like(x)
    for k in range(_TERMS, 0, -1):
        total = 1 + total * x * ((k - 0.5) ** 2 / (k * (c + k - 1)))
    small = c[:, 0] < _SERIES_FROM
    total[small] = special.hyp2f1(0.5, 0.5, c[small], x[small])
    return total


def correlation(kappa: float, r: Floats, n: Floats) -> Test:
    """The test of ρ = 0, from the sample correlations of n pairs."""
    return Test(
        title="correlation test",
        likelihood="bivariate normal pairs",
        prior=f"stretched beta with κ = {kappa:.4g}; flat on the means and on the log sds",
        effect=Correlation(r, n, kappa),
        statistics={"r": r, "n": n},
        log_bf_bic=lambda: -0.5 * (n * (np.log1p(r) + np.log1p(-r)) + np.log(n)),
        width=("kappa", kappa),
        with_width=partial(correlation, r=r, n=n),
    )
