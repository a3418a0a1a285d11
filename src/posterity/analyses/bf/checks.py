"""Does a Bayes factor rest on its prior, and is that prior at odds with the data?"""

import numpy as np
from scipy import special

from posterity.analyses.bf.describe import MODERATE, factor_words
from posterity.analyses.bf.effect import Measure
from posterity.analyses.bf.hypotheses import Hypotheses, Test
from posterity.errors import option
from posterity.numerics.arrays import Floats
from posterity.render.check import FALSE_ALARMS, Check
from posterity.render.words import number, plural, tail_percent

_USUAL_REVERSALS = 0.05
_NOISE = np.linspace(-6, 6, 97)
_NOISE_WEIGHTS = np.exp(-0.5 * _NOISE**2) / np.exp(-0.5 * _NOISE**2).sum()
_MOST_EXAMINED = 8


def reversal(log_bf: Floats, other: Floats) -> str | None:
    """How another prior changes the finding: it points the other way, and one is not weak."""
    turns = (np.sign(log_bf) * np.sign(other) < 0) & (
        np.maximum(abs(log_bf), abs(other)) > MODERATE
    )
    turned, count = int(turns.sum()), len(turns)
    if count == 1:
        side = "H1" if other[0] > 0 else "H0"
        return f"the data favour {side}, with BF10 = {factor_words(other[0])}" if turned else None
    if special.bdtrc(turned - 1, count, _USUAL_REVERSALS) > FALSE_ALARMS:
        return None
    return f"the evidence is reversed in {turned:,} of {count:,} tests"


def prior_conflict(test: Test, hypotheses: Hypotheses) -> Check:
    """Flag an estimate that neither hypothesis predicted. A factor only says which did better."""
    if (measure := test.effect.measure()) is None:
        return Check("prior conflict", "skipped", "There is no estimate to compare with the prior.")
    ends = hypotheses.covered(test.effect)
    chance, estimate = _least_expected(measure, *ends)
    count = measure.estimate.size
    chance = min(chance * count, 1.0)
    if chance > FALSE_ALARMS:
        finding = (
            f"The estimate{'s are' if count > 1 else ' is'} within what a hypothesis predicts."
        )
        return Check("prior conflict", "ok", finding)
    among = f", allowing for {plural(count, 'estimate')}" * (count > 1)
    finding = (
        f"Neither hypothesis predicts an estimate as far out as {number(estimate)} (probability "
        f"{tail_percent(chance)}{among}), so the factor compares two poor models."
    )
    remedy = f"Check the data, or choose a wider prior with {width_option(test)}."
    if not ends[0] <= estimate <= ends[1]:
        remedy = f"The effect has the other direction. Leave out {option('alternative')}."
    return Check("prior conflict", "flag", finding, remedy)


def width_option(test: Test) -> str:
    """The keyword that sets the prior's width. A Beta's is set as a whole."""
    name = test.width[0]
    return option("prior" if name == "concentration" and "proportion" in test.title else name)


def _least_expected(measure: Measure, low: float, high: float) -> tuple[float, float]:
    """The least tail probability under the better hypothesis, and the estimate that has it."""
    prior, link = measure.prior, measure.link
    centres, sds, nulls = (np.ravel(a) for a in np.broadcast_arrays(*measure[1:4]))
    below, above = prior.cdf(low), prior.sf(high)

    def tails(z: Floats) -> Floats:
        x = link.from_real(z)
        return np.array([prior.cdf(x) - below, prior.sf(x) - above], float).clip(0)

    # Only the estimates that lie furthest out, even after their noise, can be the least expected.
    median = link.to_real(prior.median())
    gaps = np.sign(centres - median) * np.maximum(abs(centres - median) - 3 * sds, 0)
    order, half = np.argsort(gaps), _MOST_EXAMINED // 2
    chosen = np.union1d(order[:half], order[-half:])
    centres, sds, nulls = centres[chosen], sds[chosen], nulls[chosen]
    mass = 1 - below - above
    predicted = 2 * (tails(centres[:, None] + sds[:, None] * _NOISE) @ _NOISE_WEIGHTS).min(axis=0)
    estimates = link.from_real(centres)
    # Near the end of a flat prior a tail is small, yet nothing is more probable than what was seen.
    is_level = prior.pdf(estimates) > 0.5 * prior.pdf(prior.median())
    is_level &= (low <= estimates) & (estimates <= high)
    under_null = 2 * special.ndtr(-abs(centres - nulls) / sds)
    chances = np.where(is_level, 1.0, np.fmax(predicted / mass, under_null))
    return float(chances.min()), float(estimates[chances.argmin()])
