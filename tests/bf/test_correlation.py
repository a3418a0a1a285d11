"""Correlation tests, against high-precision references and mpmath's hypergeometric function."""

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posterity as po
from support import EXAMPLES

IRIS = EXAMPLES / "iris.csv"
FLOWERS = pd.read_csv(IRIS)


def test_iris():
    for result in (
        lambda side: po.bf.correlation("sepal_length", "petal_length", side, data=IRIS),
        lambda side: po.bf.correlation(
            1e9 + FLOWERS.sepal_length * 1e3, FLOWERS.petal_length, side
        ),
    ):
        assert result("two-sided").log_bf == pytest.approx(101.9074632, abs=1e-6)
        assert result("greater").log_bf == pytest.approx(102.6006103, abs=1e-6)


@pytest.mark.parametrize(
    ("r", "n", "side", "expected"),
    [
        (0.99999, 250, "two-sided", 1328.31555001759),
        (-0.91, 120, "two-sided", 99.9902142813715),
        (-0.91, 120, "greater", -4.68253965464753),
        (-0.91, 120, "less", 100.683361461931),
        (1, 3, "two-sided", np.log(2)),
        (1, 9, "two-sided", np.inf),
        (-1, 9, "less", np.inf),
    ],
)
def test_hard_statistics(r, n, side, expected):
    result = po.bf.correlation(r=r, n=n, alternative=side)
    assert result.log_bf == pytest.approx(expected, abs=1e-7)
    assert "nan" not in repr(result)


def test_perfect_correlation_has_a_finite_factor_against_it():
    against = po.bf.correlation(r=[1, 1 - 1e-12], n=9, alternative="less").log_bf
    assert against[0] == pytest.approx(against[1])
    assert po.bf.correlation(r=1, n=3, alternative="greater").bf + po.bf.correlation(
        r=1, n=3, alternative="less"
    ).bf == pytest.approx(4)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.floats(-9, 9), st.floats(0.5, 8), st.floats(-2.5, 1))
def test_closed_form_and_both_sides_agree(z, log_n, log_kappa):
    reported = {"r": np.tanh(z), "n": int(10**log_n), "kappa": 10**log_kappa}
    both, up, down = (
        po.bf.correlation(alternative=side, **reported).log_bf
        for side in ("two-sided", "greater", "less")
    )
    assert np.logaddexp(up, down) - np.log(2) == pytest.approx(both, abs=1e-6, rel=1e-13)


@pytest.mark.parametrize(("r", "n", "kappa"), [(0.3, 4, 1 / 3), (-0.8, 31, 2), (0.05, 5000, 0.1)])
def test_against_mpmath(r, n, kappa):
    a = 1 / mpmath.mpf(kappa)
    series = mpmath.hyp2f1((n - 1) / 2, (n - 1) / 2, n / 2 + a, r * r)
    exact = mpmath.log(series * mpmath.rf(a, 0.5) / mpmath.rf(n / 2 + a - 0.5, 0.5))
    assert po.bf.correlation(r=r, n=n, kappa=kappa).log_bf == pytest.approx(float(exact), abs=1e-7)


def test_matrix_uses_the_rows_that_each_pair_has():
    frame = FLOWERS.iloc[::5, :3].copy()
    frame.iloc[[1, 4], 0] = frame.iloc[7, 2] = np.nan
    pairs = [
        po.bf.correlation(frame.iloc[:, i], frame.iloc[:, j]) for i, j in ((0, 1), (0, 2), (1, 2))
    ]
    for result in (po.bf.correlation(frame), po.bf.correlation(list(frame), data=frame)):
        assert result.log_bf == pytest.approx([pair.log_bf for pair in pairs])
        assert list(result.table()["n"]) == [28, 27, 29]
        assert result.posterior[2].median() == pytest.approx(pairs[2].posterior.median())


def test_rows_accumulate():
    x, y = FLOWERS.sepal_length, FLOWERS.sepal_width
    rows, log_bf = po.bf.correlation(x, y).by_rows()
    assert (rows[0], log_bf[7]) == pytest.approx((3, po.bf.correlation(x[:10], y[:10]).log_bf))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [0.1] * 4, "y": [1, 2, 4, 3]}, "zero variance"),
        ({"x": [1], "y": [2]}, "at least 3"),
        ({"x": [1, 2, 3]}, "two or more columns"),
        ({"r": 1.2, "n": 9}, "-1 to 1"),
        ({"r": 0.2, "n": 9, "kappa": np.inf}, "improper"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(po.InputError, match=message):
        po.bf.correlation(**arguments)
