"""Conjugate fits and their selections are saved and merged with their evidence."""

import pickle

import numpy as np
import pytest

import posterity as po
from keeping import FROZEN, assert_same, reloaded

RNG = np.random.default_rng(5)
COUNTS, VALUES = RNG.integers(0, 6, (12, 3)), RNG.normal(1e4, 1, (12, 2))
FITS = {
    "binomial": lambda at: po.binomial(COUNTS[at], 7, "0.5*beta(2,2)+0.5*point(0.4)", axis=0),
    "bernoulli": lambda at: po.bernoulli(COUNTS[at] % 2),
    "poisson": lambda at: po.poisson(COUNTS[at, 0], COUNTS[at, 1] + 0.5, "gamma(1,1)", axis=0),
    "improper": lambda at: po.poisson(COUNTS[at, 0], 2, axis=0),
    "exponential": lambda at: po.exponential(VALUES[at, 0], COUNTS[at, 0] > 1, "gamma(1,9000)"),
    "multinomial": lambda at: po.multinomial(dict(zip("abc", COUNTS[at].T, strict=True)), axis=0),
    "categorical": lambda at: po.categorical(COUNTS[at, 0], categories=range(6)),
    "normal": lambda at: po.normal(VALUES[at], prior=po.NormalInverseGamma(1e4, 1, 2, 2)),
    "known-sd": lambda at: po.normal(VALUES[at, 0], 2, "normal(10000,3)"),
    "own-sds": lambda at: po.normal(VALUES[at, 0], COUNTS[at, 0] + 1, "normal(10000,3)"),
    "mvnormal": lambda at: po.mvnormal({"x": VALUES[at, 0], "y": VALUES[at, 1]}),
    "select": lambda at: po.select(
        {"fair": po.bernoulli(COUNTS[at, 0] % 2, "point(0.5)"), 7: po.bernoulli(COUNTS[at, 0] % 2)},
        {"fair": 3, 7: 1},
    ),
}
HEAD, TAIL, ALL = slice(5), slice(5, None), slice(None)


@pytest.mark.parametrize("name", FITS)
def test_saved_halves_merge_into_the_whole(name, tmp_path):
    head, tail = (reloaded(FITS[name](rows), tmp_path) for rows in (HEAD, TAIL))
    merged, whole = reloaded(head.merge(tail), tmp_path), FITS[name](ALL)
    assert_same(merged, whole)
    assert_same(merged.check(), whole.check(), 1e-7)
    assert_same(pickle.loads(pickle.dumps(whole.merge(whole))), merged.merge(merged))


@pytest.mark.parametrize("name", [name for name in FITS if name != "select"])
def test_a_frozen_fit_is_still_known_to_have_the_same_data(name):
    loaded, fresh = po.load(FROZEN / f"fit-{name}.json"), FITS[name](ALL)
    assert po.select([loaded, fresh], criterion="bic").probability[0] == pytest.approx(0.5)
    with pytest.raises(po.InputError, match="different data"):
        po.select([loaded, FITS[name](TAIL)], criterion="bic")


def test_a_loaded_fit_takes_data_as_the_first_did(tmp_path):
    fit = reloaded(FITS["known-sd"](HEAD), tmp_path).update(VALUES[TAIL, 0])
    assert_same(fit, FITS["known-sd"](ALL))
    chosen = reloaded(FITS["select"](HEAD), tmp_path).update(COUNTS[TAIL, 0] % 2)
    assert_same(chosen, FITS["select"](ALL))
    assert reloaded(po.normal([], 2, "normal(0,1)"), tmp_path).posterior == po.Normal(0, 1)


@pytest.mark.parametrize(
    ("mistake", "reason"),
    [
        (lambda: po.binomial(1, 2).merge(po.poisson(1)), "binomial cannot be merged with one of"),
        (lambda: po.binomial(1, 2).merge(po.binomial(1, 2, "jeffreys")), "prior= is 'uniform'"),
        (lambda: po.binomial([1, 1], 2).merge(po.binomial([1, 1, 1], 2)), "shape"),
        (lambda: po.normal([1, 2], 1, "jeffreys").merge(po.normal([1, 2])), "cannot be merged"),
        (lambda: po.multinomial([1, 2]).merge(po.multinomial([1, 2, 3])), "different categories"),
        (lambda: po.custom(lambda x: -x * x, "flat").save("unused.json"), "is a function"),
        (lambda: po.binomial(1, 2, priors="jeffreys"), "Did you mean prior="),
        (lambda: po.elicit("beta", means=0.2, n=3), "Did you mean mean="),
    ],
)
def test_what_cannot_be_done_is_refused(mistake, reason):
    with pytest.raises(po.InputError, match=reason):
        mistake()
