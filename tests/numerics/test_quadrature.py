import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from posterity.errors import AccuracyError
from posterity.numerics import chebyshev
from posterity.numerics.quadrature import Panels, integrate, merge_edges, refine
from posterity.numerics.sums import sum_terms

INTEGRANDS = {
    "peak": lambda m, x: 1 / (1e-4 + (x - 0.3) ** 2),
    "waves": lambda m, x: 2 + m.sin(60 * x),
    "corner": lambda m, x: abs(x - 0.3) * m.exp(x),
    "log singularity": lambda m, x: m.log(x) / (1 + x),
    "root singularity": lambda m, x: m.cos(x) / m.sqrt(x),
}


@pytest.mark.parametrize("name", INTEGRANDS)
def test_integrals_and_their_stated_errors(name):
    function, edges = INTEGRANDS[name], np.array([[0.0, 1.0]])
    with mp.workdps(25):
        exact = float(mp.quad(lambda x: function(mp, x), [0, 0.15, 0.29, 0.3, 0.31, 0.6, 1]))

    def attempt(_, panels):
        values = function(np, panels.nodes)
        return panels.areas(values).sum(axis=1, keepdims=True), panels.errors(values)

    value, error = refine(attempt, edges, 1e-7)[0]
    assert abs(value - exact) <= error + 1e-13 <= 1.01e-7
    assert_allclose(integrate(lambda _, x: function(np, x), edges), exact, rtol=2e-9)


def test_each_row_has_its_own_integrand():
    powers = np.linspace(0.5, 40, 3000)
    edges = np.tile([0.0, 0.5, 1.0], (len(powers), 1))
    areas = integrate(lambda rows, x: x ** powers[rows, None, None], edges)
    assert_allclose(areas, 1 / (powers + 1), rtol=1e-9)


def test_a_divergent_integral_is_an_error():
    with pytest.raises(AccuracyError):
        integrate(lambda _, x: 1 / x, np.array([[0.0, 1.0]]))


def test_running_integral_and_its_inverse():
    panels, shares = Panels(np.array([[0.0, 1, 3]])), np.array([[1e-3, 0.4, 0.99]])
    values = np.exp(-panels.nodes)
    assert_allclose(panels.running(values), 1 - values, atol=1e-14)
    assert_allclose(panels.invert(values, shares), -np.log1p(shares * np.expm1(-3)), rtol=1e-9)


def test_merged_edges_still_resolve_a_narrow_set():
    wide, narrow = np.linspace(-8, 8, 9), 1 + 1e-6 * np.linspace(-8, 8, 9)
    merged = merge_edges(np.array([[wide, wide + 1e-3, narrow]]))[0]
    assert len(merged) <= 18
    assert abs(merged - narrow[:, None]).min(axis=1).max() < 1e-6


@pytest.mark.parametrize("count", [1, 64, 65, 1000, 10**14])
def test_sums_of_many_terms(count):
    powers = np.array([0.5, 1, 2])
    edges = np.tile(np.unique([1, *np.geomspace(1, count, 6).round(), count + 1]), (3, 1))
    expected = [
        mp.harmonic(count) if s == 1 else mp.zeta(s) - mp.zeta(s, count + 1) for s in powers
    ]
    sums = sum_terms(lambda rows, k: k ** -powers[rows], edges)
    assert_allclose(sums, np.array(expected, float), rtol=1e-11)


def test_chebyshev_fits_smooth_functions_and_declines_others():
    def smooth(x, y):
        return np.array([np.exp(x * y), np.cos(3 * x) / (1 + y)])

    x, y = np.random.default_rng(0).random((2, 500))
    fitted = chebyshev.evaluate(chebyshev.fit(smooth, 2, 1e-10), x, y)
    assert_allclose(fitted, smooth(x, y), rtol=0, atol=1e-10)
    assert chebyshev.fit(lambda x: np.sqrt(x)[None], 1, 1e-10) is None
