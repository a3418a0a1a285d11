"""Every value that the format allows comes back exactly."""

import datetime as dt
import json
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra import numpy as npst

import posterity as po
from posterity.api.saving.values import decode, encode
from posterity.families.priors import KINDS


def again(value):
    return decode(json.loads(json.dumps(encode(value, "x"), allow_nan=False)), "x", 0)


LABELS = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(st.characters()),
    st.just("$"),
    st.binary(),
    st.dates(),
    (st.datetimes(timezones=st.sampled_from([None, dt.UTC])) | st.times()).map(
        lambda moment: moment.replace(fold=0)  # which is no part of its value
    ),
    st.timedeltas(),
    st.sampled_from([Decimal("1.10"), np.datetime64("2020-01-02")]),
)
NESTED = st.recursive(
    LABELS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(LABELS, inner),
    max_leaves=6,
)


@given(NESTED)
def test_labels_and_containers_keep_their_type_and_value(value):
    assert repr(again(value)) == repr(value)


@given(
    npst.arrays(
        st.sampled_from(["f8", "f4", "i8", "u8", "i1", "?", "M8[D]", "M8[ns]", "m8[s]"]),
        npst.array_shapes(min_dims=0, min_side=0, max_side=3),
    )
)
def test_arrays_keep_every_bit(array):
    back = again(array)
    assert (back.dtype, back.shape) == (array.dtype, array.shape)
    assert repr(back.tolist()) == repr(array.tolist())


DISTRIBUTIONS = [
    po.Beta([0.1, 1 / 3], 2),
    po.BetaBinomial(5, 1, 2),
    po.Binomial(5, 0.3),
    po.Dirichlet([[1, 2, 3], [4, 5, 6]]),
    po.Exponential(2),
    po.Gamma(2, 3),
    po.HalfCauchy(2),
    po.HalfNormal(3),
    po.InverseGamma(2, 3),
    po.InverseWishart(4, np.eye(2)),
    po.Lomax(2, 3),
    po.MvNormal([1, 2], np.eye(2)),
    po.MvStudentT(3, [1, 2], np.eye(2)),
    po.NegativeBinomial(2, 3),
    po.Normal(1, 2),
    po.NormalInverseGamma(1, 2, 3, 4),
    po.NormalInverseWishart([1, 2], 3, 4, np.eye(2)),
    po.Point(0.5),
    po.Poisson(2),
    po.StudentT(3, 1, 2),
    po.Uniform(1, 2),
]


def test_every_named_distribution_is_restored():
    assert sorted(type(d).__name__ for d in DISTRIBUTIONS) == sorted(KINDS)
    assert [again(d) for d in DISTRIBUTIONS] == DISTRIBUTIONS


@pytest.mark.parametrize(
    "fit",
    [
        po.binomial([3, 4000], [9, 5000], "0.3*point(0.1) + 0.3*beta(2,2) + 0.4*uniform(0.2,0.9)"),
        po.binomial(3, 9, "uniform(0.2,0.9)"),
        po.multinomial([3, 4], "0.5*point([0.5,0.5]) + 0.5*dirichlet([1,1])"),
        po.normal([3, 4], prior="0.5*point([3,1]) + 0.5*normalinversegamma(0,1,2,2)"),
    ],
)
def test_a_posterior_that_is_mixed_or_truncated_can_be_a_saved_prior(fit):
    back = again(fit.posterior)
    assert encode(back, "") == encode(fit.posterior, "")
    assert np.array_equal(back.mean(), fit.posterior.mean())


def test_a_borrowed_prior_is_saved_as_its_mixture():
    borrowed = po.borrow(po.Beta(6, 24))
    assert repr(again(borrowed)) == repr(borrowed.prior)


@pytest.mark.parametrize(
    ("value", "reason"),
    [
        ({"transform": np.sqrt}, "x.transform is a function"),
        ([{1, 2}], r"x\[0\] is a set"),
        (po.poisson(1).prior, "improper"),
        (po.Beta(1, 2).transform("logit"), "no parameters to save"),
    ],
)
def test_what_is_not_data_is_refused_by_name(value, reason):
    with pytest.raises(po.InputError, match=reason):
        encode(value, "x")
