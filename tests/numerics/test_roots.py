import mpmath as mp
import numpy as np
import pytest
from numpy.testing import assert_allclose

from posterity.errors import AccuracyError
from posterity.numerics.arrays import quiet
from posterity.numerics.extrema import add_turning_points
from posterity.numerics.roots import solve_increasing

solve = quiet(solve_increasing)


@pytest.mark.parametrize("with_slope", [True, False])
def test_lambert_w(with_slope):
    targets = np.array([1e-30, 0.1, 5, 1e200])

    def equation(rows, z):
        return z + np.exp(z) - np.log(targets[rows]), 1 + np.exp(z) if with_slope else None

    expected = [float(mp.lambertw(target).real) for target in targets]
    assert_allclose(np.exp(solve(equation, np.zeros(4))), expected, rtol=1e-11)


def test_survives_a_function_that_throws_newton_off():
    roots = np.array([-1e12, 3, 1e5])

    def equation(rows, x):
        return np.arctan(x - roots[rows]), 1 / (1 + (x - roots[rows]) ** 2)

    assert_allclose(solve(equation, np.zeros(3)), roots, rtol=1e-14)


def test_finds_a_jump():
    jumps = np.array([0, 1e-100, -0.3, 1e200])
    found = solve(lambda rows, x: (np.where(x < jumps[rows], -1.0, 1.0), None), np.full(4, 0.7))
    assert_allclose(found, jumps, rtol=1e-14, atol=1e-299)


def test_a_function_that_cannot_be_evaluated_is_an_error():
    with pytest.raises(AccuracyError):
        solve(lambda _, x: (x * np.nan, None), np.ones(1))


@quiet
def test_turning_points_smooth_and_cornered():
    def height(rows, z):
        return np.where(rows == 0, z * np.sin(z), -abs(z - np.pi))

    grid = np.tile(np.linspace(0.5, 6, 12), (2, 1))
    add_turning_points(height, grid, height(np.arange(2), grid.T).T.copy())
    for start in (2, 5):
        turn = float(mp.findroot(lambda z: mp.sin(z) + z * mp.cos(z), start))
        assert abs(grid[0] - turn).min() < 1e-9
    assert abs(grid[1] - np.pi).min() < 1e-5
