"""Tests of one proportion, of two, of several shares, and of two Poisson rates."""

from functools import partial

import numpy as np
from scipy import special

from posterity.analyses.bf.counts import (
    bic_of,
    gain_over_independence,
    gain_over_shares,
    log_occam,
    rough_shares,
)
from posterity.analyses.bf.effect import Conjugate, Effect
from posterity.analyses.bf.hypotheses import Test
from posterity.analyses.bf.log_odds import LogOddsRatio, Proportion, RateRatio
from posterity.distributions.beta import Beta
from posterity.distributions.dirichlet import Dirichlet
from posterity.distributions.pairs import difference
from posterity.numerics.arrays import Floats
from posterity.statistics import Events, Trials

_TAIL_ERROR = 1e-7


def _width(prior: Beta | float) -> tuple[str, float]:
    """A Beta's concentration is (a + b) / 2, so that it is 1 for the uniform prior."""
    if isinstance(prior, Beta):
        return "concentration", float(prior.a + prior.b) / 2
    return "scale", prior


def _widened(prior: Beta | float, width: float) -> Beta | float:
    if isinstance(prior, Beta):
        return Beta(*(value * width / _width(prior)[1] for value in prior._values))
    return width


def proportion(p: float, prior: Beta | float, data: Trials) -> Test:
    """A rate of `p`, against a Beta prior or a logistic one of this scale on the log odds."""
    counts = np.stack([data.successes, data.failures], axis=1)
    gain = gain_over_shares(counts, np.array([p, 1 - p]))
    effect: Effect
    if isinstance(prior, Beta):
        a, b = prior._values

        def estimates() -> tuple[Floats, Floats, float]:
            shares, sds = rough_shares(counts)
            return shares[:, 0], sds[:, 0], p

        effect = Conjugate(
            gain + log_occam(counts, np.array([a, b])),
            lambda: (prior, Beta._of(a + data.successes, b + data.failures)),
            "the proportion",
            p,
            (0.0, 1.0),
            estimates=estimates,
        )
        words = repr(prior)
    else:
        effect = Proportion(counts, p, prior)
        words = f"log odds ~ Logistic({special.logit(p):.4g}, {prior:.4g})"
    return Test(
        title="test of a proportion",
        likelihood="binomial",
        prior=words,
        effect=effect,
        statistics=data.fields,
        log_bf_bic=lambda: bic_of(gain, 1, data.trials),
        width=_width(prior),
        with_width=lambda width: proportion(p, _widened(prior, width), data),
    )


def two_proportions(prior: Beta | float, data: Trials) -> Test:
    """One shared rate, against independent Betas or a normal log odds ratio of this sd."""
    tables = np.stack([data.successes, data.failures], axis=2)
    gain = gain_over_independence(tables)
    effect: Effect
    if isinstance(prior, Beta):
        alpha = np.array(prior._values)
        occam = log_occam(tables, alpha).sum(axis=1) - log_occam(tables.sum(axis=1), alpha)

        def beliefs() -> tuple[object, object]:
            first, second = (Beta._of(*(alpha + tables[:, k]).T) for k in (0, 1))
            return difference(prior, prior), difference(first, second)

        def estimates() -> tuple[Floats, Floats, float]:
            shares, sds = (values[..., 0].T for values in rough_shares(tables))
            return shares[0] - shares[1], np.hypot(*sds), 0.0

        name, ends = "the difference", (-1.0, 1.0)
        effect = Conjugate(gain + occam, beliefs, name, 0.0, ends, _TAIL_ERROR, estimates)
        words = f"{prior!r} on each rate; the same on the shared rate"
    else:
        effect = LogOddsRatio(tables, prior)
        words = f"log odds ratio ~ Normal(0, {prior:.4g}); Normal(0, 1) on the mean log odds"
    rates = data.successes / data.trials
    return Test(
        title="test of two proportions",
        likelihood="two independent binomials",
        prior=words,
        effect=effect,
        statistics={"rate1": rates[:, 0], "rate2": rates[:, 1], "n": data.trials.sum(axis=1)},
        log_bf_bic=lambda: bic_of(gain, 1, data.trials.sum(axis=1)),
        width=_width(prior),
        with_width=lambda width: two_proportions(_widened(prior, width), data),
    )


def two_rates(scale: float, data: Events) -> Test:
    """Equal rates, against a logistic log ratio. Given their total, the counts are binomial.

    At a scale of one, the first rate's share of the two is uniform. Nothing depends on the units.
    """
    shares = data.exposure / data.exposure.sum(axis=1, keepdims=True)
    rates, total = data.events / data.exposure, data.events.sum(axis=1)
    return Test(
        title="test of two rates",
        likelihood="two independent Poisson counts, given their total",
        prior=f"log rate ratio ~ Logistic(0, {scale:.4g})",
        effect=RateRatio(data.events, shares, scale),
        statistics={"rate1": rates[:, 0], "rate2": rates[:, 1], "events": total},
        log_bf_bic=lambda: bic_of(gain_over_shares(data.events, shares), 1, total),
        width=("scale", scale),
        with_width=partial(two_rates, data=data),
    )


def multinomial(shares: Floats, concentration: float, counts: Floats) -> Test:
    """Given shares, against a symmetric Dirichlet."""
    gain, total = gain_over_shares(counts, shares), counts.sum(axis=1)
    others = concentration * (len(shares) - 1)
    effect = Conjugate(
        gain + log_occam(counts, concentration),
        lambda: (Beta(concentration, others), Dirichlet._of(counts + concentration)),
        estimates=lambda: (*rough_shares(counts), shares),
    )
    return Test(
        title="multinomial test",
        likelihood=f"multinomial, with {len(shares):,} categories",
        prior=f"Dirichlet({concentration:.4g}, ...)",
        effect=effect,
        statistics={"n": total},
        log_bf_bic=lambda: bic_of(gain, len(shares) - 1, total),
        width=("concentration", concentration),
        with_width=partial(multinomial, shares, counts=counts),
        claims=("the given shares" if np.ptp(shares) else "equal shares", "other shares"),
    )
