"""The scikit-learn estimators: its own checks, and agreement with `regress`."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import special
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures
from sklearn.utils.estimator_checks import check_estimator

import posterity as po
from posterity.sklearn import BayesianClassifier, BayesianRegressor


def sample(n=60, seed=0):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n, 3)) * [1, 10, 0.1] + 5
    eta = (x - 5) @ [1.5, -0.1, 0]
    return x, eta + rng.normal(size=n), rng.binomial(1, special.expit(eta))


@pytest.mark.parametrize("estimator", [BayesianRegressor(), BayesianClassifier()], ids=str)
def test_scikit_learn_s_own_checks(estimator):
    results = check_estimator(estimator, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 50


@pytest.mark.parametrize("prior", ["ridge", "flat", "zs", "ard", po.Normal(0, 2)], ids=str)
@pytest.mark.parametrize("intercept", [True, False])
def test_the_regressor_is_regress_in_any_number_of_batches(prior, intercept):
    x, y, _ = sample()
    model = BayesianRegressor(prior, fit_intercept=intercept)
    for rows in np.split(np.arange(60), [10, 11, 40]):
        model = pickle.loads(pickle.dumps(model.partial_fit(x[rows], y[rows])))
    r = po.regress(x, y, prior=prior, intercept=intercept)
    new = r.predict(2 * x[:5])
    assert_allclose(model.predict(2 * x[:5], return_std=True), [new.mean(), new.std()], rtol=1e-5)
    assert_allclose(model.result().coefficients.interval(), r.coefficients.interval(), atol=1e-5)


def test_a_fixed_strength_is_ridge_with_or_without_weights():
    (x, y, _), weights = sample(), np.linspace(0, 3, 60)
    model = BayesianRegressor(strength=7, standardize=False).fit(x, y, weights)
    assert_allclose(model.predict(x), Ridge(alpha=7).fit(x, y, weights).predict(x), atol=1e-10)
    with pytest.raises(po.InputError, match="adds up to one"):
        model.fit(x, y, weights / weights.sum())


def test_streams_may_begin_with_single_rows():
    x, y, labels = sample(8)
    regressor, classifier = BayesianRegressor(), BayesianClassifier()
    for row in ([i] for i in range(8)):
        regressor.partial_fit(x[row], y[row])
        classifier.partial_fit(x[row], labels[row], classes=[0, 1])
        if row == [0]:
            assert regressor.predict(x[:1], return_std=True) == (y[0], np.inf)
            assert classifier.predict_proba(x)[0, labels[0]] == pytest.approx(2 / 3)
    assert_allclose(regressor.coef_, BayesianRegressor().fit(x, y).coef_, rtol=1e-6)
    assert_allclose(classifier.coef_, BayesianClassifier().fit(x, labels).coef_, rtol=1e-6)


def test_the_classifier_is_logistic_regression():
    x, _, labels = sample()
    model, r = BayesianClassifier().fit(x, labels), po.regress(x, labels, family="logistic")
    chance = r.predict_mean(x[:4])
    assert_allclose(model.coef_[0], r.coefficients.mean()[1:], atol=1e-9)
    assert_allclose(model.predict_proba(x[:4])[:, 1], chance.mean(), atol=1e-6)
    assert_allclose(model.predict(x[:4], return_std=True)[1], chance.std(), atol=1e-4)


@pytest.mark.parametrize("intercept", [True, False])
def test_rows_beyond_the_window_are_summarised_closely(intercept):
    x, _, labels = sample(6000)
    model = BayesianClassifier(window=1000, fit_intercept=intercept)
    for rows in np.split(np.arange(6000), 12):
        model.partial_fit(x[rows], labels[rows], classes=[0, 1])
    exact = po.regress(x, labels, family="logistic", intercept=intercept).coefficients[-3:]
    assert (abs(model.coef_[0] - exact.mean()) < 0.2 * exact.std()).all()
    assert len(pickle.dumps(model)) < x.nbytes / 2


def test_pipelines_and_searches():
    x = np.linspace(-2, 2, 80)[:, None]
    y = x[:, 0] ** 2 + 0.3 * np.random.default_rng(1).normal(size=80)
    pipeline = make_pipeline(PolynomialFeatures(), BayesianRegressor())
    search = GridSearchCV(pipeline, {"polynomialfeatures__degree": [1, 2]}).fit(x, y)
    mean, sd = search.best_estimator_.predict([[1.0]], return_std=True)
    assert_allclose([mean[0], sd[0]], [1, 0.3], atol=0.1)
    pipeline = make_pipeline(PolynomialFeatures(), BayesianClassifier())
    assert cross_val_score(pipeline, *load_iris(return_X_y=True), cv=3).mean() > 0.93


def test_partial_fit_needs_its_classes():
    x, _, labels = sample()
    with pytest.raises(po.InputError, match="must list every label"):
        BayesianClassifier().partial_fit(x, labels)
    with pytest.raises(po.InputError, match="did not list"):
        BayesianClassifier().partial_fit(x, labels + 1, classes=[0, 1])
