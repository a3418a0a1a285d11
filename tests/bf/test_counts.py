"""Tests of counts, against high-precision references, R's BayesFactor and plain quadrature."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import posterity as po
from support import EXAMPLES

UCB = EXAMPLES / "ucb_admissions.csv"
SIDES = ("greater", "less")


def test_coin():
    result = po.bf.proportion([0, 1, 2], 5)
    assert result.log_bf == pytest.approx(
        [1.67397643357, 0.0645385211376, -0.628608659422], abs=1e-10
    )
    assert 1 - result.probability == pytest.approx([3 / 19, 15 / 31, 15 / 23])
    assert result.log_bf_bic == pytest.approx([2.66101694658, 0.159004828892, -0.704041388464])
    huge = po.bf.proportion(300_001_412_345, 10**12, p=0.3)
    assert huge.log_bf == pytest.approx(-8.9275692911593, abs=1e-7)


@pytest.mark.parametrize(
    ("options", "density"),
    [
        ({"prior": "beta(2,5)"}, stats.beta(2, 5).pdf),
        (
            {"scale": 0.5},
            lambda p: stats.logistic.pdf(special.logit(p), np.log(3 / 7), 0.5) / p / (1 - p),
        ),
    ],
)
def test_proportion_over_any_range(options, density):
    def average(*ranges):
        p = np.concatenate(
            [np.linspace(low + 1e-12, high - 1e-12, 2001)[None] for low, high in ranges]
        )
        ratio = stats.binom.pmf(11, 20, p) / stats.binom.pmf(11, 20, 0.3)
        return np.log(
            integrate.simpson(ratio * density(p), x=p).sum()
            / integrate.simpson(density(p), x=p).sum()
        )

    for question, expected in [
        ({}, average((0, 1))),
        ({"alternative": "less"}, average((0, 0.3))),
        ({"null_interval": (0.2, 0.4)}, average((0, 0.2), (0.4, 1)) - average((0.2, 0.4))),
        (
            {"null_interval": (0, 0.4), "alternative": "greater"},
            average((0.4, 1)) - average((0, 0.4)),
        ),
    ]:
        assert po.bf.proportion(11, 20, 0.3, **options, **question).log_bf == pytest.approx(
            expected, abs=1e-6
        )


@settings(max_examples=15, deadline=None, derandomize=True)
@given(st.floats(0, 9), st.floats(0, 3), st.floats(0, 1), st.floats(0, 1))
def test_one_sided_factors_average_to_the_two_sided(log_n, log_m, first, second):
    n = np.floor(10 ** np.array([log_n, log_n * log_m / 3]))
    y = np.round(n * [first, second])
    for test in (
        lambda side: po.bf.proportion(y[0], n[0], 0.5, side),
        lambda side: po.bf.proportion(y[0], n[0], 0.2, side, scale=0.5),
        lambda side: po.bf.proportions(y, n, side),
        lambda side: po.bf.proportions(y, n, side, scale=1),
        lambda side: po.bf.rates(y, n, side),
        lambda side: po.bf.contingency(np.c_[y, n - y], "joint", side),
    ):
        up, down = (test(side).log_bf for side in SIDES)
        assert np.isfinite([up, down]).all()
        assert np.logaddexp(up, down) - np.log(2) == pytest.approx(
            test("two-sided").log_bf, abs=1e-6, rel=1e-12
        )


def test_two_proportions_on_a_plain_grid():
    z = np.linspace(-9, 9, 361)
    first, second = (
        stats.binom.pmf(9, 12, special.expit(z)),
        stats.binom.pmf(2, 10, special.expit(z)),
    )
    both, psi = np.outer(first, second), z[:, None] - z
    uniform = 0.05 * stats.logistic.pdf(z)
    betas = np.outer(uniform, uniform) * both / (uniform @ np.diag(both))
    normal = 0.05**2 * stats.norm.pdf(psi, 0, 0.7) * stats.norm.pdf(z + psi / 2) * both
    normal /= 0.05 * stats.norm.pdf(z) @ np.diag(both)
    for options, mass in (({}, betas), ({"scale": 0.7}, normal)):
        result = po.bf.proportions([9, 2], [12, 10], **options)
        assert result.log_bf == pytest.approx(np.log(mass.sum()), abs=1e-6)
        effect = psi if options else special.expit(z)[:, None] - special.expit(z)
        assert result.posterior.mean() == pytest.approx(
            (mass * effect).sum() / mass.sum(), abs=1e-6
        )


def test_rates():
    share = np.linspace(0, 1, 4001)
    chance = 10 * share / (10 * share + 4 * (1 - share))
    ratio = stats.binom.pmf(30, 33, chance) / stats.binom.pmf(30, 33, 10 / 14)
    for unit in (1e-9, 1e9):
        result = po.bf.rates([30, 3], [10 * unit, 4 * unit])
        assert result.log_bf == pytest.approx(np.log(integrate.simpson(ratio, x=share)), abs=1e-7)
    assert po.bf.rates([8, 3]).posterior.median() == pytest.approx(stats.betaprime(9, 4).median())
    assert po.bf.rates([[8, 0], [8, 3]]).posterior.mean() == pytest.approx([np.inf, 3])


def test_multinomial():
    counts, shares = [315, 108, 101, 32], np.array([9, 3, 3, 1]) / 16
    exact = stats.dirichlet_multinomial.logpmf(counts, [2] * 4, 556)
    result = po.bf.multinomial(counts, [9, 3, 3, 1], concentration=2)
    assert result.log_bf == pytest.approx(exact - stats.multinomial.logpmf(counts, 556, shares))
    assert result.posterior.mean()[0] == pytest.approx(317 / 564)
    labelled = po.bf.multinomial(by=list("babb"), shares={"c": 1, "b": 2, "a": 3})
    assert labelled.log_bf == pytest.approx(po.bf.multinomial([0, 3, 1], [1, 2, 3]).log_bf)
    assert labelled.by_rows()[1][0] == pytest.approx(0)


@pytest.mark.parametrize(
    ("rows", "columns", "expected"),
    [
        ("dept", "gender", [594.37488619, 596.228682063]),
        ("gender", "admit", [43.3885306274, 43.7573822951]),
    ],
)
def test_admissions(rows, columns, expected):
    names = {"data": UCB, "rows": rows, "columns": columns}
    found = [po.bf.contingency("count", plan, **names).log_bf for plan in ("rows", "joint")]
    assert found == pytest.approx(expected, abs=1e-7)


def test_rows_count_once_and_accumulate(tmp_path):
    rng = np.random.default_rng(1)
    frame = pd.DataFrame({"arm": rng.choice(["a", "b"], 500), "won": rng.integers(0, 2, 500)})
    frame.to_csv(tmp_path / "rows.csv", index=False)
    for data in (frame, tmp_path / "rows.csv"):
        table = po.bf.contingency(sampling="rows", rows="arm", columns="won", data=data)
        pair = po.bf.proportions("won", by="arm", data=data)
        for result in (table, pair):
            rows, log_bf = result.by_rows()
            head = frame[: int(rows[40])]
            early = po.bf.contingency(pd.crosstab(head.arm, head.won), "rows")
            assert (log_bf[40], log_bf[-1]) == pytest.approx((early.log_bf, table.log_bf))


def test_every_sampling_plan_agrees_with_bayesfactor():
    """The expected values are from R's contingencyTableBF, with priorConcentration = 2.5."""
    expected = {
        "poisson": -0.767530100144,
        "joint": -0.927140752748,
        "rows": -0.797753440344,
        "columns": -1.05819262354,
        "hypergeometric": 1.73725384761,
    }
    for plan, log_bf in expected.items():
        table = [[3, 7], [10, 2]] if plan == "hypergeometric" else [[3, 7, 2], [10, 12, 9]]
        assert po.bf.contingency(table, plan, concentration=2.5).log_bf == pytest.approx(log_bf)


def test_huge_counts_against_the_alternative():
    n, density = 4e10, stats.logistic.pdf(0, 0, 0.5)
    result = po.bf.proportion(n, n, 0.1, "less", scale=0.5)
    assert abs(result.log_bf - np.log(2 * density / (0.9 * n))) < max(result.error, 1e-6) < 1e-3


def test_table_with_both_margins_fixed():
    result = po.bf.contingency([[3, 1], [1, 3]], "hypergeometric")
    assert result.bf == pytest.approx(1 / 5 / stats.hypergeom.pmf(3, 8, 4, 4))


@pytest.mark.parametrize(
    ("attempt", "message"),
    [
        (lambda: po.bf.proportion(7, 5), "successes"),
        (lambda: po.bf.proportion(1, 5, p=1), "between 0 and 1"),
        (lambda: po.bf.proportion(1, 5, prior="haldane"), "improper"),
        (lambda: po.bf.proportion(1, 5, null_interval=(0, 1)), "leave room"),
        (lambda: po.bf.proportion(1, 5).by_rows(), "rows of one data set"),
        (lambda: po.bf.proportions([1, 2, 3], 5), "two groups"),
        (lambda: po.bf.rates([0, 2], [0, 1]), "no exposure"),
        (lambda: po.bf.multinomial([1, 2, 3], [1, 2]), "3 categories and 2 shares"),
        (lambda: po.bf.multinomial([1, 2], concentration=0), "improper"),
        (lambda: po.bf.contingency([1, 2]), "axis"),
        (lambda: po.bf.contingency([[1, 2.5], [1, 1]]), "2.5"),
        (lambda: po.bf.contingency(np.ones((2, 3)), alternative="less"), "no single effect"),
        (lambda: po.bf.contingency(np.ones((2, 3)), "hypergeometric"), "2 × 2"),
        (lambda: po.bf.contingency(np.ones((2, 2)), "fixed"), "poisson"),
    ],
)
def test_bad_input_is_named(attempt, message):
    with pytest.raises(po.InputError, match=message):
        attempt()
