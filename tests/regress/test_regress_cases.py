"""Published values, and values from exact rational or 50-digit arithmetic."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import posterity as po
from posterity.families.zellner import integrate_g, zellner_siow
from support import EXAMPLES

HALD, CRIME = EXAMPLES / "hald.csv", EXAMPLES / "uscrime.csv"


@pytest.mark.parametrize("copies", [1, 400])
def test_longley_matches_the_certified_values_to_ten_digits(copies):
    data = pd.concat([pd.read_csv(EXAMPLES / "longley.csv")] * copies)
    r = po.regress(EXAMPLES / "longley.csv" if copies == 1 else data, "employed ~ .", prior="flat")
    mean = [
        -3482258.63459582,
        15.0618722713733,
        -0.035819179292591,
        -2.02022980381683,
        -1.03322686717359,
        -0.0511041056535807,
        1829.15146461355,
    ]
    scale = [
        890420.383607373,
        84.9149257747669,
        0.0334910077722432,
        0.488399681651699,
        0.214274163161675,
        0.22607320006937,
        455.478499142212,
    ]
    df = 16 * copies - 7
    assert_allclose(r.coefficients.mean(), mean, rtol=1e-10)
    assert_allclose(r.coefficients.std(), np.array(scale) * np.sqrt(9 / (df - 2)), rtol=1e-10)
    squares = r.noise_variance.mean() * (df - 2)
    assert_allclose(np.sqrt(squares / copies / 9), 304.854073561965, rtol=1e-10)


def test_bic_and_aic_match_r():
    fits = [po.regress(HALD, f"Y ~ {terms}") for terms in ("X1 + X2", "X1 + X2 + X4", ".")]
    assert_allclose(
        [r.log_likelihood for r in fits], [-28.1561963811, -26.9331427359, -26.9183448958], 1e-9
    )
    assert_allclose([r.bic for r in fits], [-33.286095096, -33.3455161296, -34.6131929682], 1e-9)
    assert_allclose([r.aic for r in fits], [-32.1561963811, -31.9331427359, -32.9183448958], 1e-9)


@pytest.mark.parametrize("noise", [6, 6 * np.eye(13)], ids=["variance", "covariance"])
def test_known_noise(noise):
    prior = po.MvNormal([60, 1, 1, 0, 0], np.diag([400, 1, 1, 1, 1]))
    r = po.regress(HALD, "Y ~ .", prior=prior, noise_variance=noise)
    assert_allclose(
        r.coefficients.mean(),
        [60.4431753854, 1.54544448064, 0.536606254974, 0.103638543285, -0.120380141022],
        1e-8,
    )
    assert_allclose(
        r.coefficients.std(),
        [17.8993185419, 0.25396949858, 0.192410887248, 0.240679260683, 0.186710724214],
        1e-8,
    )
    assert_allclose(r.log_evidence, -39.797451587, 1e-9)
    new = r.predict([10, 50, 10, 25], weights=1 / 6 if np.ndim(noise) else None)
    assert_allclose([new.mean(), new.std()], [[100.754814848], [2.60327840227]], 1e-8)


def assert_ridge_maximum(r, alpha, noise_precision):
    precision = 1 / r.noise_variance.mean()
    assert_allclose(precision, noise_precision, 1e-6)
    assert_allclose(r.hyper["strength"].mean() * precision, alpha, 1e-6)
    assert r.method == "plug-in"


def test_ridge_by_the_evidence():
    r, sds = po.regress(CRIME, "y ~ .", method="ml2"), pd.read_csv(CRIME).std(ddof=0)[:-1]
    assert_ridge_maximum(r, 65.12372847, 30.25815244)
    assert_allclose(r.log_evidence + np.log(47) / 2, -3.738094364, 1e-8)
    assert_allclose(
        r.coefficients.mean()[1:] * sds,
        [
            0.1139786281,
            0.04480538299,
            0.1751716636,
            0.1421617048,
            0.1068548464,
            0.04677283923,
            -0.02062342127,
            -0.04107767747,
            0.1192510803,
            -0.01700193932,
            0.08909330968,
            0.08214281606,
            0.224301041,
            -0.1397543123,
            -0.05147979197,
        ],
        1e-6,
    )


def test_ridge_by_the_evidence_as_scikit_learn_counts_rows():
    data = pd.read_csv(CRIME)
    r = po.regress(data - data.mean(), "y ~ . - 1", method="ml2")
    assert_ridge_maximum(r, 64.49824841, 31.2518126)
    assert_allclose(r.log_evidence, -2.944028711, 1e-8)
    assert_allclose(
        r.coefficients.mean() * data.std(ddof=0)[:-1],
        [
            0.114654683,
            0.04456176474,
            0.1768360249,
            0.1429345536,
            0.1064282368,
            0.04679321625,
            -0.02193694372,
            -0.04201308521,
            0.1194729316,
            -0.01713605226,
            0.08974637422,
            0.08334078923,
            0.2270927772,
            -0.1404639268,
            -0.05209153278,
        ],
        1e-6,
    )


@pytest.mark.parametrize(
    ("terms", "scale", "log_bf"),
    [
        ("X3", 8**-0.5, 0.4783864541),
        ("X1 + X2", 8**-0.5, 14.22418587),
        (".", 8**-0.5, 10.21340275),
        (".", 1, 11.15233306),
    ],
)
def test_zellner_siow_matches_bayesfactor_and_bas(terms, scale, log_bf):
    r = po.regress(HALD, f"Y ~ {terms}", prior="zs", scale=scale)
    assert r.log_bf == pytest.approx(log_bf, abs=1e-7)
    batched = integrate_g(1 - r.r_squared, len(r.terms) - 1, 12, zellner_siow(13, scale))
    assert batched.log_bf == pytest.approx(log_bf, abs=1e-7)


@pytest.mark.parametrize("prior", ["flat", "g", "zs"])
def test_collinear_and_constant_columns_are_named(prior):
    data = {
        "x1": [1, 2, 3, 4, 5, 6, 7],
        "x2": [0.3, 0.1, 0.4, 0.1, 0.5, 0.9, 0.2],
        "x3": [1.3, 2.1, 3.4, 4.1, 5.5, 6.9, 7.2],
        "y": [2.0, 2.9, 4.4, 4.6, 6.8, 8.9, 8.1],
    }
    with pytest.raises(po.InputError, match="'x3' is collinear with 'x1', 'x2'"):
        po.regress(data, "y ~ .", prior=prior)
    shifted = data | {name: np.add(data[name], 1e9) for name in ("x2", "x3")}
    with pytest.raises(po.InputError, match="'x3' is collinear"):
        po.regress(shifted, "y ~ .", prior=prior)
    with pytest.raises(po.InputError, match="'x2' is constant"):
        po.regress(data | {"x2": [0.7] * 7}, "y ~ x1 + x2", prior=prior)


def test_more_columns_than_rows():
    x = [[(i * i * j + 3 * i + 2 * j * j) % 11 - 5 for j in range(7)] for i in range(4)]
    r = po.regress(x, [1.5, -2, 0.25, 3], intercept=False, prior=po.NormalInverseGamma(0, 1, 2, 1))
    assert_allclose(
        r.coefficients.mean(),
        [
            -0.000979045387410305,
            0.001782645446583,
            -0.0109318663866615,
            0.580076973861731,
            0.0373066538812837,
            0.197913773679721,
            -0.0862590157862548,
        ],
        1e-9,
    )
    assert_allclose(
        r.coefficients.std(),
        [
            0.366703909315086,
            0.500749992059538,
            0.302171667572572,
            0.193436121947281,
            0.43842750284364,
            0.452727300047792,
            0.575728231182163,
        ],
        1e-9,
    )
    assert_allclose(r.log_evidence, -10.562368718318, 1e-11)


def assert_flat_fit(x, y, new, means, sds, others, rtol):
    r = po.regress(np.transpose(x), y, prior="flat")
    assert_allclose(r.coefficients.mean()[1:], means, rtol)
    assert_allclose(r.coefficients.std()[1:], sds, rtol)
    predicted = r.predict(new)[0]
    assert_allclose([r.noise_variance.mean(), predicted.mean(), predicted.std()], others, rtol)


def test_an_offset_of_a_billion():
    i = np.arange(12)
    y = 2 + i / 2 + ((7 * i) % 5 - 2) / 4
    assert_flat_fit(
        [1e9 + i],
        y,
        [1e9 + 5],
        [0.501748251748252],
        [0.0359526884593621],
        [0.1848412004662, 4.45745920745921, 0.447847946060097],
        1e-12,
    )


def test_columns_eighteen_orders_apart():
    i = np.arange(10)
    x, y = [1e-9 * i, 1e9 * (i * i % 7)], 1e9 * (3 + i - (i * i % 7) / 2 + ((3 * i) % 4) / 4)
    assert_flat_fit(
        x,
        y,
        [4e-9, 2e9],
        [1.00019094380796e18, -0.385433715220949],
        [3.88913929301128e16, 0.0738180776410694],
        [1.21069285324604e17, 6386361156.57392, 365593185.665064],
        1e-12,
    )
    vague = po.regress(np.transpose(x), y, prior=po.Normal(0, 1e30), noise_variance=1e17)
    assert_allclose(vague.coefficients.mean()[1:], [1.00019094380796e18, -0.385433715220949], 1e-12)


def test_a_polynomial_of_degree_fourteen():
    i, powers = np.arange(41), np.arange(1, 15)
    x = i / 32
    y = 1 / (1 + 4 * x * x) + ((17 * i) % 13 - 6) / 200
    assert_flat_fit(
        x ** powers[:, None],
        y,
        0.7**powers,
        [
            -0.859861927111108,
            88.5262890338951,
            -1957.68704456184,
            20161.6516220025,
            -123163.308528008,
            489478.54854662,
            -1328638.47684082,
            2529035.81244276,
            -3411211.79891229,
            3246143.25234865,
            -2131782.23464654,
            919513.42549541,
            -234441.634402268,
            26774.021298057,
        ],
        [
            3.37168050478263,
            142.580006531272,
            2532.06976305142,
            24455.3318659616,
            145503.175485171,
            571910.030530137,
            1547350.25472923,
            2947667.37717725,
            3986272.04352435,
            3805117.98112041,
            2505808.31082763,
            1083039.47363566,
            276437.740435538,
            31574.1770034697,
        ],
        [0.000482480928076098, 0.333411521021055, 0.0243875337423791],
        2e-5,
    )
    new = po.regress({"x": x, "y": y}, "y ~ poly(x, 14)", prior="flat").predict({"x": [0.7]})
    assert_allclose([new.mean(), new.std()], [[0.333411521021055], [0.0243875337423791]], 1e-7)


def test_r_squared_near_one():
    i = np.arange(400)
    r = po.regress(i, 3 + 2 * i + ((7 * i) % 11 - 5) / 2**20, prior="zs")
    assert_allclose(r.log_bf, 7202.9574259574, 1e-8)


@pytest.mark.parametrize("labels", ["abc", "cab", "bca"])
def test_no_level_is_a_reference(labels):
    data = {"group": np.repeat(list(labels), [3, 5, 4])}
    data["y"] = [3.1, 2.7, 3.6, 4.4, 5.1, 4.0, 4.9, 4.6, 3.3, 3.9, 3.0, 3.7]
    r = po.regress(data, "y ~ group", prior="g")
    assert_allclose(r.log_bf, 3.92553190199712, 1e-12)
    means = r.predict_mean({"group": list(labels)}).mean()
    assert_allclose(means, [3.18910256410256, 4.54294871794872, 3.50448717948718], 1e-12)
    effects = [r.contrast({"Intercept": 1, f"group[{level}]": 1}).mean() for level in labels]
    assert_allclose(effects, means, 1e-12)
