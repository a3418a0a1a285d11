"""A small seeded run of every calibration study, and proof that a wrong posterior is caught."""

import numpy as np
import pytest
from scipy import stats

from benchmarks.calibration import all_studies, controls, judge, rank_among


@pytest.mark.parametrize("study", all_studies(), ids=lambda study: study.name)
def test_quantiles_are_uniform_unless_the_posterior_is_wrong(study):
    verdict = judge(study, study.quick)
    assert verdict.failures == []
    assert verdict.uniform != study.wrong, verdict


def test_only_the_log_likelihood_catches_the_prior():
    rng, prior = np.random.default_rng(0), controls.POSTERIORS["the prior returned"]
    trials = [controls.trial(prior, rng) for _ in range(300)]
    assert stats.kstest([t["rate"] for t in trials], "uniform").pvalue > 0.01
    assert stats.kstest([t["log likelihood"] for t in trials], "uniform").pvalue < 1e-20


def test_ranks_are_uniform_among_few_tied_draws():
    rng = np.random.default_rng(0)
    ranks = [rank_among(rng.integers(3, size=4), rng.integers(3), rng) for _ in range(3_000)]
    assert stats.kstest(ranks, "uniform").pvalue > 0.01
