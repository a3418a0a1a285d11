"""Rows of counts that vary too much do not make false effects."""

import numpy as np
import pytest
from scipy import special, stats

import posterity as po
from keeping import assert_grows

RNG = np.random.default_rng(0)
ROWS = {
    "arm": np.arange(60) % 2,
    "y": RNG.negative_binomial(2, 0.2, 60),
    "won": RNG.binomial(40, RNG.beta(2, 5, 60)),
}


def widened(rows, variances):
    """The groups' mean variance over the model's, allowing for its own error."""
    ratio = np.mean(rows.var(axis=0, ddof=1) / variances)
    return ratio * (stats.t.ppf(0.995, rows.size - rows.shape[1]) / stats.norm.ppf(0.995)) ** 2


def test_rates_are_tested_on_counts_divided_by_their_dispersion():
    rows = ROWS["y"].reshape(-1, 2)
    first, second = rows.sum(axis=0) / widened(rows, rows.mean(axis=0))
    result = po.bf.rates(ROWS, events="y", by="arm")
    expected = special.betaln(first + 1, second + 1) + (first + second) * np.log(2)
    assert result.log_bf == pytest.approx(expected, abs=1e-6)
    assert result.posterior.cdf(1.2) == pytest.approx(
        stats.betaprime.cdf(1.2, first + 1, second + 1)
    )
    assert result.by_rows()[1][-1] == pytest.approx(expected, abs=1e-6)
    assert result.by_width([1]) == pytest.approx(expected, abs=1e-6)
    assert f"{rows.sum()}" in repr(result)


def test_so_are_proportions():
    rows = ROWS["won"][:, None]
    rate = rows.mean() / 40
    wins, losses = np.array([rate, 1 - rate]) * 2400 / widened(rows, 40 * rate * (1 - rate))
    expected = special.betaln(wins + 1, losses + 1) + (wins + losses) * np.log(2)
    assert po.bf.proportion("won", 40, data=ROWS).log_bf == pytest.approx(expected)


def test_a_given_dispersion_divides_any_counts():
    totals = ROWS["y"].reshape(-1, 2).sum(axis=0)
    as_they_are = po.bf.rates(ROWS, events="y", by="arm", dispersion=1)
    assert as_they_are.log_bf == pytest.approx(po.bf.rates(totals).log_bf)
    halved = po.bf.proportions([40, 60], [200, 180], dispersion=2)
    assert halved.log_bf == pytest.approx(po.bf.proportions([20, 30], [100, 90]).log_bf)
    with pytest.raises(po.InputError, match="below 1"):
        po.bf.rates(totals, dispersion=0.5)


def test_true_nulls_seldom_give_strong_evidence():
    rng, (tests, rows) = np.random.default_rng(1), np.divmod(np.arange(30_000), 60)
    spread = po.bf.rates(rng.negative_binomial(1.25, 0.2, 30_000), by=rows % 2, within=tests)
    assert np.mean(spread.bf > 10) < 0.015
    counts = rng.poisson(5, 30_000)
    default, plain = (
        po.bf.rates(counts, by=rows % 2, within=tests, dispersion=d) for d in (None, 1)
    )
    assert np.mean(default.log_bf != plain.log_bf) < 0.025


def test_dispersion_survives_saving_and_updates(tmp_path):
    assert_grows(lambda d: po.bf.rates(d, events="y", by="arm"), ROWS, 2, tmp_path, 1e-8)
    assert_grows(lambda d: po.bf.proportions("won", 40, data=d, by="arm"), ROWS, 7, tmp_path, 1e-8)


def test_typed_totals_take_further_rows():
    typed, rows = po.bf.proportion(5, 9), po.bf.proportion("y", "n", data={"y": [2], "n": [3]})
    for both in (typed.merge(rows), rows.merge(typed)):
        assert both.log_bf == pytest.approx(po.bf.proportion(7, 12).log_bf)


def test_the_sentence_owns_to_the_discount_and_the_note_points_to_compare():
    result = po.bf.rates(ROWS, events="y", by="arm")
    assert "for overdispersion" in result.sentence
    assert "use compare" in " ".join(result.describe().notes)
    assert "overdispersion" not in po.bf.rates(ROWS, events="y", by="arm", dispersion=1).sentence
    assert "use compare" not in " ".join(po.bf.proportion("won", 40, data=ROWS).describe().notes)
    with pytest.raises(po.InputError, match="below 1"):
        po.bf.rates([3, 4], dispersion=0)
