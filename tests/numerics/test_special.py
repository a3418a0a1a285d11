from functools import partial

import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from posterity.numerics import special

SIZES = [1e-12, 1e-3, 0.5, 1, 7.3, 15.99, 16, 29.9, 30.1, 1e3, 1e8, 1e16]
PAIRS = [(x, n) for x in (1e-9, 0.5, 12, 1e6, 1e16) for n in (1, 37, 1e12)]
lg = mp.loggamma

CASES = {
    "stirling_remainder": (
        lambda x: lg(x) - (x - 0.5) * mp.log(x) + x - mp.log(2 * mp.pi) / 2,
        SIZES,
    ),
    "log_factorial_remainder": (lambda n: lg(n + 1) - (n * mp.log(n) - n if n else 0), [0, *SIZES]),
    "log_gamma_peak": (lambda x: x * mp.log(x) - x - lg(x), SIZES),
    "digamma_minus_log": (lambda x: mp.digamma(x) - mp.log(x), SIZES),
    "log1p_minus": (lambda x: mp.log1p(x) - x, [-0.99, -0.051, -0.049, -1e-9, 1e-20, 0.049, 3]),
    "expit": (lambda z: 1 / (1 + mp.exp(-z)), [-700, -1, 0, 40]),
    "softplus": (lambda z: mp.log1p(mp.exp(z)), [-700, -1, 0, 40, 1e5]),
    "log1m_exp": (lambda v: mp.log1p(-mp.exp(v)), [-700, -0.7, -0.69, -1e-30]),
    "log_rising_factorial": (lambda x, n: lg(x + n) - lg(x), PAIRS),
    "log_beta": (lambda a, b: lg(a) + lg(b) - lg(a + b), PAIRS),
    "log_multiset": (lambda x, n: lg(x + n) - lg(x) - lg(n + 1), PAIRS),
    "log_multiset_remainder": (
        lambda x, n: (
            lg(x + n) - lg(x) - lg(n + 1) - x * mp.log1p(n / x) - (n and n * mp.log1p(x / n))
        ),
        [(0.5, 0), (1e16, 0), *PAIRS],
    ),
    "deviance": (
        lambda k, m: (k * mp.log(k / m) if k else 0) + m - k,
        [(0, 3), (1, 1e-200), (1e12, 1e12 + 1), (1e15, 1.91e15), (5, 0.51), (1e-9, 4)],
    ),
}
# These are added to numbers near one, so it is their absolute error that counts.
SUMMANDS = {"log_rising_factorial", "log_multiset", *(n for n in CASES if "remainder" in n)}


@pytest.mark.parametrize("name", CASES)
def test_against_mpmath(name):
    exact, arguments = CASES[name]
    rows = np.array(arguments, float).reshape(len(arguments), -1)
    with mp.workdps(70), np.errstate(all="ignore"):
        expected = [float(exact(*map(mp.mpf, row))) for row in rows]
        together = getattr(special, name)(*rows.T)
        singly = [getattr(special, name)(*row) for row in rows]
    atol = 2e-14 if name in SUMMANDS else 0
    assert_allclose([together, singly], [expected] * 2, rtol=2e-13, atol=atol)


@pytest.mark.parametrize("odd_one", [0, 2.5, 1e9])
def test_many_counts_give_what_a_few_at_a_time_do(odd_one):
    counts = np.append(np.random.default_rng(0).poisson(14, 2999), float(odd_one))
    for function in special.log_factorial_remainder, partial(special.log_multiset_remainder, 0.7):
        apart = [function(row) for row in counts.reshape(6, -1)]
        assert_allclose(function(counts.reshape(6, -1)), apart, rtol=1e-15)


def test_log_sum_exp_at_the_extremes():
    logs = np.array([[-1e4, -1e4], [-np.inf, -np.inf], [np.inf, 0], [800, -np.inf]])
    with np.errstate(all="ignore"):
        assert_allclose(special.log_sum_exp(logs), [-1e4 + np.log(2), -np.inf, np.inf, 800])
