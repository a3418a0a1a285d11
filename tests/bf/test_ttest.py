"""t-tests, against high-precision references and direct integration of the raw likelihood."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, special, stats

import posterity as po
from support import EXAMPLES

SLEEP, TEETH = EXAMPLES / "sleep.csv", EXAMPLES / "toothgrowth.csv"
DRUG1, DRUG2 = pd.read_csv(SLEEP).extra.to_numpy().reshape(2, 10)
X, Y = np.array([5.1, 6.3, 4.8, 7.2, 5.9, 6.6]), np.array([4.2, 3.9, 5.0, 4.4, 5.3])
QUESTIONS = [
    {},
    {"alternative": "greater"},
    {"alternative": "less"},
    {"null_interval": (-0.1, 0.1)},
]


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        ({"x": DRUG1}, [-0.4831109903, 0.07433778493, -1.854366342, -0.5579528779]),
        (
            {"x": DRUG2, "y": DRUG1, "paired": True},
            [2.848326809, 3.538548768, -2.29437326, 2.848440298],
        ),
        (
            {"data": TEETH, "x": "len", "by": "supp", "equal_var": True},
            [0.181285005, 0.8317533803, -2.30088417, 0.1328709957],
        ),
    ],
)
def test_published_data(data, expected):
    found = [po.bf.ttest(**data, **question).log_bf for question in QUESTIONS]
    assert found == pytest.approx(expected, abs=3e-7)


@pytest.mark.parametrize(
    ("reported", "expected"),
    [
        ({"t": 85, "n": 20_000}, 3078.79194663739),
        ({"t": 40_000, "n": 3}, 10.2269842540305),
        ({"t": 3.1, "n": np.int32(70_000), "n2": np.int32(90_000)}, -0.365313890210808),
        ({"t": -19, "n": 45}, 45.3513738848696),
        ({"t": -19, "n": 45, "alternative": "greater"}, -3.86437342030527),
        ({"t": -19, "n": 45, "alternative": "less"}, 46.0445210654296),
        ({"t": 0.7, "n": 33, "alternative": "less"}, -2.13871424130193),
    ],
)
def test_hard_statistics(reported, expected):
    result = po.bf.ttest(**reported)
    assert abs(result.log_bf - expected) < result.error + 1e-9 < 1e-6
    assert "nan" not in repr(result)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.floats(-12, 12), st.floats(0.31, 10), st.floats(-2, 2), st.sampled_from([1, 3, 40]))
def test_integrating_over_delta_or_over_g_agrees(asinh_t, log_n, log_scale, df):
    reported = {"t": np.sinh(asinh_t), "n": int(10**log_n)}
    centred, shifted = (po.StudentT(df, centre, 10**log_scale) for centre in (0, 1e-300))
    both, up, down = (po.bf.ttest(**reported, **q, prior=centred).log_bf for q in QUESTIONS[:3])
    assert np.logaddexp(up, down) - np.log(2) == pytest.approx(both, abs=1e-6, rel=1e-13)
    found = [po.bf.ttest(**reported, **q, prior=shifted).log_bf for q in QUESTIONS[:3]]
    assert found == pytest.approx([both, up, down], abs=1e-6, rel=1e-13)


@pytest.mark.parametrize(
    ("prior", "density"),
    [("t(3, 0.35, 0.102)", stats.t(3, 0.35, 0.102)), (po.Normal(-1, 0.2), stats.norm(-1, 0.2))],
)
def test_informed_prior_and_posterior(prior, density):
    def mass(low, high):
        delta = np.linspace(low, high, 2001)
        ratio = stats.nct.pdf(2.2, 24, 5 * delta) / stats.t.pdf(2.2, 24)
        return integrate.simpson(ratio * density.pdf(delta), x=delta)

    result = po.bf.ttest(t=2.2, n=25, prior=prior)
    assert result.log_bf == pytest.approx(np.log(mass(-1.2, 2)), abs=1e-6)
    assert result.posterior.sf(0.1) == pytest.approx(mass(0.1, 2) / mass(-1.2, 2), abs=1e-6)
    greater = po.bf.ttest(t=2.2, n=25, prior=prior, alternative="greater")
    assert greater.log_bf == pytest.approx(np.log(mass(0, 2) / density.sf(0)), abs=1e-6)


def raw_evidence(delta, share):
    """The likelihood of X and Y, integrated over their mean and log σ on a plain grid."""
    mean, sd = np.linspace(-3, 13, 161)[:, None], np.exp(np.linspace(-2.5, 3, 45))
    total = 0
    for y, sign, w in ((X, 0.5, share), (Y, -0.5, 1 - share)):
        squares = y.var() + (y.mean() - mean - sign * delta[:, None, None] * sd) ** 2
        total = total - 0.5 * len(y) * (np.log(2 * w * sd**2) + squares / (2 * w * sd**2))
    return np.exp(total).sum(axis=(1, 2))


def test_unequal_variances_against_the_raw_likelihood():
    delta = np.r_[0, np.linspace(-4, 6, 41)]
    weights = 0.25 * stats.norm.pdf(delta[1:], 0.2, 0.8)
    shares = special.expit(np.linspace(-9, 9, 46))
    unequal = sum(
        0.4 * w * (1 - w) * stats.beta.pdf(w, 1.5, 1.5) * raw_evidence(delta, w) for w in shares
    )
    for equal_var, evidence in ((False, unequal), (None, unequal + raw_evidence(delta, 0.5))):
        result = po.bf.ttest(X, Y, equal_var=equal_var, prior=po.Normal(0.2, 0.8))
        assert result.log_bf == pytest.approx(
            np.log(weights @ evidence[1:] / evidence[0]), abs=2e-5
        )


def test_averaged_model_agrees_between_its_two_routes():
    shifted = po.StudentT(1, 1e-300, 0.5**0.5)
    for y in (Y, 40 * Y - 180, Y[:2] - 30):
        for question in QUESTIONS[:3]:
            expected = po.bf.ttest(X, y, prior=shifted, **question).log_bf
            assert po.bf.ttest(X, y, **question).log_bf == pytest.approx(expected, abs=1e-6)


def test_extreme_and_unbalanced_samples_have_a_posterior():
    result = po.bf.ttest(mean=50, sd=1, n=200, mean2=0, sd2=1, n2=10**7, equal_var=False)
    assert result.posterior.median() == pytest.approx(50, rel=0.02)


def test_averaging_removes_false_effects():
    rng = np.random.default_rng(0)
    x, y = 4 * rng.normal(size=(10, 1000)), rng.normal(size=(100, 1000))
    assert (po.bf.ttest(x, y, equal_var=True).bf > 3).mean() > 0.2
    assert (po.bf.ttest(x, y).bf > 3).mean() < 0.05


@pytest.mark.parametrize("unit", [1e-9, 1, 1e9])
def test_units_order_and_summaries_change_nothing(unit):
    assert po.bf.ttest(X * unit, Y * unit, equal_var=True).log_bf == pytest.approx(
        1.39212919946, abs=1e-7
    )
    expected = pytest.approx(po.bf.ttest(X, Y).log_bf, abs=1e-7)
    assert po.bf.ttest(Y[::-1] * unit, X * unit).log_bf == expected
    assert po.bf.ttest((X + 3) * unit, np.r_[np.nan, Y] * unit, mu=3 * unit).log_bf == expected
    reported = {"mean": X.mean(), "sd": X.std(ddof=1), "mean2": Y.mean(), "sd2": Y.std(ddof=1)}
    assert po.bf.ttest(**{k: v * unit for k, v in reported.items()}, n=6, n2=5).log_bf == expected


def test_tables_match_arrays():
    wide = pd.DataFrame({"a": DRUG1, "b": DRUG2})
    paired = pytest.approx(po.bf.ttest(DRUG1, DRUG2, paired=True).log_bf)
    assert po.bf.ttest("a", "b", paired=True, data=wide).log_bf == paired
    assert po.bf.ttest("extra", by="group", subject="ID", paired=True, data=SLEEP).log_bf == paired
    assert po.bf.ttest("a", "b", data=wide).log_bf == pytest.approx(
        po.bf.ttest(DRUG1, DRUG2).log_bf
    )
    each = po.bf.ttest("extra", within="group", data=SLEEP)
    assert each.log_bf == pytest.approx(po.bf.ttest(wide.to_numpy()).log_bf)
    assert each.posterior[1].mean() == pytest.approx(po.bf.ttest(DRUG2).posterior.mean())
    assert list(each.table()["within"]) == ["1", "2"]


def test_widths_rows_odds_and_bic():
    result = po.bf.ttest(DRUG2, prior_odds=0.25)
    assert result.by_width([1, 2]) == pytest.approx(
        [po.bf.ttest(DRUG2, scale=s).log_bf for s in (1, 2)]
    )
    rows, log_bf = result.by_rows()
    assert list(rows) == list(range(2, 11))
    assert log_bf == pytest.approx([po.bf.ttest(DRUG2[:k]).log_bf for k in range(2, 11)], abs=1e-6)
    assert result.probability == pytest.approx(result.bf / (result.bf + 4))
    gain = 5 * np.log(np.mean(DRUG2**2) / DRUG2.var())
    assert result.log_bf_bic == pytest.approx(gain - 0.5 * np.log(10))
    assert f"BF10 = {result.bf:.3g}, strong evidence for δ ≠ 0" in result.sentence
    rows, log_bf = po.bf.ttest("extra", by="group", data=SLEEP).by_rows()
    assert (rows[0], log_bf[0]) == pytest.approx(
        (12, po.bf.ttest(DRUG1, DRUG2[:2]).log_bf), abs=1e-6
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"x": [0.1] * 7}, r"all values are equal \(zero variance\)"),
        ({"x": [0.3, 0.2, 0.8], "y": [0.2, 0.1, 0.7], "paired": True}, "all differences are equal"),
        ({"x": [3.2]}, "one observation"),
        ({"x": [1, 1, 1], "y": Y}, "equal_var=True"),
        ({"x": np.c_[X, X * 0]}, "position 1"),
        ({"x": X, "prior": "flat"}, "improper"),
        ({"x": X, "scale": np.inf}, "improper"),
        ({"x": X, "prior": po.Beta(1, 1)}, "one distribution"),
        ({"x": X, "y": Y, "paired": True}, "must be pairs"),
        ({"x": [1, np.inf]}, r"x\[1\] is inf"),
        ({"x": X, "alternative": "more"}, "greater"),
        ({"x": X, "null_interval": (1, 0)}, "low end"),
        ({"x": "extra"}, "no table"),
        ({"x": "len", "by": "dose", "data": TEETH}, "two groups, but it gives 3"),
        ({"t": 2}, "sample size"),
        ({"t": 2, "n": 1}, "from 2"),
        ({"t": 2, "n": 9, "x": X}, "Give one of"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(po.InputError, match=message):
        po.bf.ttest(**arguments)


@pytest.mark.parametrize("n", [1e6, 1e9, 1e12])
def test_huge_samples_of_unequal_variance_keep_their_accuracy(n):
    """Their variances are as good as known, so the factor is the prior's density over Welch's."""
    se = ((4 + 1) / n) ** 0.5
    result = po.bf.ttest(mean=2 * se, sd=2, n=n, mean2=0, sd2=1, n2=n)
    expected = stats.cauchy(0, (0.5 * 2.5) ** 0.5).logpdf(0) - stats.norm(0, se).logpdf(2 * se)
    assert result.log_bf == pytest.approx(expected, abs=1e-6 + 50 / n)
    assert result.error < 1e-6
    assert po.bf.ttest(mean=900, sd=2, n=n, mean2=0, sd2=1, n2=n / 4).log_bf > n


def test_a_prior_far_beyond_any_effect_is_refused():
    with pytest.raises(po.InputError, match="too extreme"):
        po.bf.ttest(t=2, n=20, prior="Normal(1e308,10)")


def test_a_fault_in_the_second_sample_is_blamed_on_it():
    with pytest.raises(po.InputError, match=r"^sd2 is -1"):
        po.bf.ttest(mean=1, sd=1, n=5, mean2=0, sd2=-1, n2=5)
