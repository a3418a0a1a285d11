"""One battery for every family, under its conjugate, a point, a range and a mixture of them."""

import pickle
from collections.abc import Callable
from typing import Any, NamedTuple

import jsonschema
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import integrate, optimize, stats

import posterity as po
from posterity.render.json import schema


class Case(NamedTuple):
    fit: Callable[..., Any]  # of rows and a prior
    update: Callable[..., Any]  # of a fit and rows
    logpdf: Callable[..., Any]  # of a row and the unknown, by SciPy
    rows: Any
    conjugate: Any
    point: Any
    range: Any = None
    design: tuple = ()


def sequence(verb, *rest):
    return Case(lambda y, p: verb(y, prior=p), lambda f, y: f.update(y), *rest)


CASES = {
    "bernoulli": sequence(
        po.bernoulli, stats.bernoulli.logpmf, [1, 0, 1, 1, 0], po.Beta(2, 3), 0.4, (0.3, 0.9)
    ),
    "binomial": Case(
        lambda y, p: po.binomial(y, 6, p, axis=0),
        lambda f, y: f.update(y, 6, axis=0),
        lambda y, p: stats.binom.logpmf(y, 6, p),
        *([2, 0, 5, 3, 3], po.Beta(2, 3), 0.4, (0.5, 1), (6,)),
    ),
    "poisson": Case(
        lambda y, p: po.poisson(y, 1.5, p, axis=0),
        lambda f, y: f.update(y, 1.5, axis=0),
        lambda y, rate: stats.poisson.logpmf(y, 1.5 * rate),
        *([2, 0, 5, 3, 1], po.Gamma(2, 3), 1.2, (0, 2), (1.5,)),
    ),
    "exponential": sequence(
        po.exponential,
        lambda t, rate: stats.expon.logpdf(t, scale=1 / rate),
        *([0.2, 1.4, 3.0, 0.7, 0.1], po.Gamma(2, 3), 1.2, (0.5, 4)),
    ),
    "known sd": Case(
        lambda y, p: po.normal(y, 2, p),
        lambda f, y: f.update(y),
        lambda y, mean: stats.norm.logpdf(y, mean, 2),
        *([0.2, -1.4, 3.0, 0.7, 2.1], po.Normal(1, 3), 0.0, (-1, 0.5)),
    ),
    "normal": sequence(
        po.normal,
        lambda y, v: stats.norm.logpdf(y, v[0], v[1] ** 0.5),
        *([0.2, -1.4, 3.0, 0.7, 2.1], po.NormalInverseGamma(1, 2, 3, 4), [0.5, 2]),
    ),
    "multinomial": Case(
        lambda y, p: po.multinomial(y, p, axis=0),
        lambda f, y: f.update(y, axis=0),
        lambda y, p: stats.multinomial.logpmf(y, 4, p),
        [[1, 3, 0], [2, 1, 1], [0, 4, 0], [1, 1, 2], [0, 2, 2]],
        *(po.Dirichlet([1, 2, 3]), [0.25, 0.5, 0.25], None, (4,)),
    ),
    "mvnormal": sequence(
        po.mvnormal,
        lambda y, v: stats.multivariate_normal.logpdf(y, v[0], v[1:]),
        [[0.1, 1], [2, 2.5], [-1, 0.3], [0.5, 0], [1, 3]],
        po.NormalInverseWishart([0, 1], 2, 5, [[3, 1], [1, 4]]),
        [[0, 1], [1, 0.5], [0.5, 2]],
    ),
}


def priors(case):
    found = {"conjugate": case.conjugate, "point": po.Point(case.point)}
    if case.range:
        found["range"] = po.Uniform(*case.range)
    return found | {"mixture": po.Mixture(list(found.values()), [3, 1, 2][: len(found)])}


each_family = pytest.mark.parametrize("case", CASES.values(), ids=CASES)
each_prior = pytest.mark.parametrize(
    ("case", "prior"),
    [
        pytest.param(case, prior, id=f"{family}-{kind}")
        for family, case in CASES.items()
        for kind, prior in priors(case).items()
    ],
)


def flat(value):
    return np.concatenate(
        [np.ravel(part) for part in value] if isinstance(value, tuple) else [np.ravel(value)]
    )


def packed(value):
    return np.vstack(value) if isinstance(value, tuple) and np.ndim(value[0]) else np.array(value)


def log_likelihood(case, value):
    return np.sum(case.logpdf(case.rows, value))


@each_prior
def test_evidence_is_the_product_of_one_step_predictives(case, prior):
    fit = case.fit(case.rows[:1], prior)
    total = fit.prior_predictive(*case.design).logpdf(case.rows[0])
    for row in case.rows[1:]:
        total += fit.predictive(*case.design).logpdf(row)
        fit = case.update(fit, [row])
    at_once = case.fit(case.rows, prior)
    assert_allclose([total, fit.log_evidence], at_once.log_evidence, atol=1e-8)
    assert_allclose(flat(fit.posterior.mean()), flat(at_once.posterior.mean()), atol=1e-9)
    assert_allclose([fit.bic, fit.aic], [at_once.bic, at_once.aic])
    assert po.select([fit, at_once]).probability[0] == pytest.approx(0.5)


@each_prior
def test_a_posterior_serves_as_a_prior(case, prior):
    first = case.fit(case.rows[:2], prior)
    second, at_once = case.fit(case.rows[2:], first.posterior), case.fit(case.rows, prior)
    assert_allclose(first.log_evidence + second.log_evidence, at_once.log_evidence)
    assert_allclose(flat(second.map), flat(at_once.map), atol=1e-7)


@each_family
def test_bayes_rule_holds_with_scipy_likelihoods(case):
    fit = case.fit(case.rows, case.conjugate)
    value = fit.posterior.sample(rng=1)
    joint = log_likelihood(case, packed(value)) + case.conjugate.logpdf(value)
    assert_allclose(fit.log_evidence, joint - fit.posterior.logpdf(value))
    at_point = case.fit(case.rows, po.Point(case.point))
    assert_allclose(
        [at_point.log_evidence, at_point.bic], log_likelihood(case, np.array(case.point))
    )
    assert_allclose(fit.log_likelihood, log_likelihood(case, packed(fit.mle)))
    assert fit.log_likelihood > log_likelihood(case, packed(fit.map))


@pytest.mark.parametrize("case", [case for case in CASES.values() if case.range])
def test_a_range_agrees_with_quadrature(case):
    def moment(power, high=case.range[1]):
        return integrate.quad(
            lambda x: x**power * np.exp(log_likelihood(case, x)), case.range[0], high, epsabs=0
        )[0]

    fit, total = case.fit(case.rows, po.Uniform(*case.range)), moment(0)
    assert_allclose(fit.log_evidence, np.log(total / np.ptp(case.range)))
    assert_allclose(fit.posterior.mean(), moment(1) / total)
    assert_allclose(fit.posterior.var(), moment(2) / total - (moment(1) / total) ** 2, rtol=1e-6)
    assert_allclose(moment(0, fit.posterior.ppf(0.3)) / total, 0.3)
    assert_allclose(np.diff(fit.posterior.cdf(fit.posterior.hpd(0.9)[0])), 0.9)


def test_a_range_far_from_the_data():
    posterior = po.normal([0.0], 1e-3, po.Uniform(1, 2)).posterior
    # This far out, the tail is exponential with rate 1e6 + 1.
    assert_allclose(posterior.ppf([0.1, 0.9]) - 1, -np.log([0.9, 0.1]) / (1e6 + 1), rtol=2e-6)
    assert_allclose(posterior.mean() - 1, 1e-6, rtol=1e-5)
    assert_allclose(po.binomial(0, 10**6, "uniform(0.5,1)").posterior.median(), 0.5 + 3.4657e-7)


@each_family
def test_the_mode_of_a_mixture_is_its_highest_point(case):
    other = case.fit(case.rows[:3], case.conjugate).posterior
    posterior = case.fit(case.rows[3:], po.Mixture([case.conjugate, other], [1, 1])).posterior
    assert posterior.logpdf(posterior.mode()) >= posterior.logpdf(posterior.sample(3000, 1)).max()


@each_family
def test_information_gain_agrees_with_simulation(case):
    fit = case.fit(case.rows, case.conjugate)
    draws = fit.posterior.sample(20_000, 1)
    ratios = fit.posterior.logpdf(draws) - fit.prior.logpdf(draws)
    assert abs(fit.information_gain - ratios.mean()) < 4 * stats.sem(ratios)


@each_prior
def test_a_batch_is_its_members(case, prior):
    rows = np.array(case.rows)
    members = rows[:4], rows[1:]
    batch = case.fit(np.stack(members, axis=1), prior)
    for i, member in enumerate(case.fit(rows, prior) for rows in members):
        assert_allclose([batch.log_evidence[i], batch.bic[i]], [member.log_evidence, member.bic])
        assert_allclose(flat(batch.posterior[i].mean()), flat(member.posterior.mean()))
        predictives = batch.predictive(*case.design)[i], member.predictive(*case.design)
        assert_allclose(*(predictive.logpdf(rows[0]) for predictive in predictives))
    jsonschema.validate(batch.to_dict(), schema())


@each_prior
def test_a_fit_prints_and_pickles(case, prior):
    fit = case.fit(case.rows, prior)
    assert pickle.loads(pickle.dumps(fit)).log_evidence == fit.log_evidence
    assert "Rows:   5 used" in repr(fit)


@each_family
@given(order=st.permutations(range(5)), cut=st.integers(0, 5))
def test_order_and_steps_change_nothing(case, order, cut):
    rows = np.array(case.rows)[order]
    stepped = case.update(case.fit(rows[:cut], case.conjugate), rows[cut:])
    at_once = case.fit(case.rows, case.conjugate)
    assert_allclose(flat(stepped.map), flat(at_once.map))
    assert_allclose(po.select([stepped, at_once]).log_bf(0, 1), 0, atol=1e-10)


@pytest.mark.parametrize("unit", [1e-30, 1e30])
def test_default_priors_are_free_of_units(unit):
    y, rows = np.array([0.2, 1.4, 3.0, 0.7]), np.array(CASES["mvnormal"].rows)
    for summary in (
        lambda u: po.normal(y * u).posterior.marginal("mean").ppf(0.1) / u,
        lambda u: po.normal(y * u, 2 * u).posterior.ppf(0.1) / u,
        lambda u: po.poisson(3, 2 * u).posterior.ppf(0.1) * u,
        lambda u: po.exponential(y * u).posterior.ppf(0.1) * u,
        lambda u: po.mvnormal(rows * [u, 1]).posterior.marginal("mean").interval()[0] / [u, 1],
    ):
        assert_allclose(summary(unit), summary(1.0))


def test_reference_priors_give_the_classical_intervals():
    rows = np.array(CASES["mvnormal"].rows)
    classical = stats.ttest_1samp(rows[:, 0], 0).confidence_interval()
    assert_allclose(po.normal(rows[:, 0]).posterior.marginal("mean").interval(), classical)
    assert_allclose(
        po.mvnormal(rows[:, :1]).posterior.marginal("mean").marginal(0).interval(), classical
    )
    assert po.mvnormal(rows).posterior.marginal("mean").df == 3


def test_censored_times_count_as_survival():
    times, observed = np.array([0.5, 2.0, 1.0]), [True, False, True]

    def log_likelihood(rate):
        return stats.expon(scale=1 / rate).logpdf(times[::2]).sum() - rate * times[1]

    fit = po.exponential(times, observed, po.Gamma(2, 3))
    joint = integrate.quad(
        lambda r: np.exp(log_likelihood(r)) * stats.gamma.pdf(r, 2, scale=1 / 3), 0, 30
    )
    assert_allclose(fit.log_evidence, np.log(joint[0]))
    assert_allclose(
        fit.mle, optimize.minimize_scalar(lambda r: -log_likelihood(r), bounds=(0.1, 3)).x, 1e-4
    )


def test_a_range_at_a_large_offset():
    near, far = (po.normal([o + 1, o + 2], 1, po.Uniform(o, o + 2)).posterior for o in (0, 1e9))
    assert_allclose([far.mean() - 1e9, far.std()], [near.mean(), near.std()], atol=1e-6)


def test_predictives_of_a_range_that_reaches_zero():
    assert_allclose(po.poisson(0, 1, "uniform(0,1e4)").prior_predictive().pmf([0, 3]), 1e-4)
    waits = po.exponential([1.0], prior="uniform(0,5)")
    assert waits.prior_predictive().mean() == waits.predictive().var() == np.inf
    assert_allclose(waits.predictive().mean(), -np.expm1(-5) / stats.gamma.cdf(5, 2), rtol=1e-6)


def test_a_hierarchy_or_a_nested_mixture_serves_as_a_prior():
    nested = po.Mixture([po.Mixture([po.Beta(1, 2), po.Point(0.5)], [1, 1]), po.Beta(2, 2)], [1, 1])
    for prior in (nested, po.shrink(successes=[1, 5, 3], trials=[10, 10, 10]).new_group):
        assert_allclose(np.exp(po.bernoulli([1], prior).log_evidence), prior.mean(), atol=1e-6)


def test_categories():
    assert po.categorical(["b", "a", "b"]).categories == ("a", "b")
    assert po.categorical([2, 2], po.Dirichlet([1, 1, 1])).posterior == po.Dirichlet([1, 1, 3])
    fit = po.categorical(["b"], categories=["c", "b", "a"]).update("a").update([])
    assert fit.posterior == po.Dirichlet([1, 2, 2])
    assert_allclose(fit.log_evidence, np.log(1 / 3 * 1 / 4))


def test_changing_the_data_later_changes_no_fit():
    values = np.array([1.0, 0.0, 1.0])
    fit = po.bernoulli(values)
    values[:] = 0
    assert po.select([fit, po.bernoulli([1, 1, 0])]).log_bf(0, 1) == 0


def test_a_mixture_over_one_number_is_no_prior_for_two():
    with pytest.raises(po.InputError, match="several unknowns"):
        po.normal([1, 2.5, 2], prior="point(2)+3*gamma(3,3)")
