"""Two normal samples whose variances may differ.

Write the variances as 2wσ² and 2(1 - w)σ², so that σ² is their mean and δ is the difference of
means over σ. Given w, weighting the samples gives an ordinary t-test. The Bayes factor is then that
test's, averaged over the posterior of w under the null. Equal variances are a point mass at w = ½.
"""

from collections.abc import Callable

import numpy as np

from posterity.analyses.bf.student import T
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import Estimate, log_integrals
from posterity.numerics.special import log_beta

SHARE_PRIOR = 1.5

_MOST_STEPS = 150
_LOG_BETA = float(log_beta(np.array(SHARE_PRIOR), np.array(SHARE_PRIOR)))


class TwoSamples:
    """A flat batch of pairs of samples, with `gap` between their means.

    `count` and `squares` are shaped (2, tests).
    """

    def __init__(self, count: Floats, squares: Floats, gap: Floats, may_be_equal: bool) -> None:
        self.may_be_equal = may_be_equal
        # The model is symmetric, and with the smaller sample first nothing large cancels.
        fields = np.array([count, squares / (total := squares[0] + squares[1])])
        fields = np.where(count[0] > count[1], fields[:, ::-1], fields)
        self._data = np.concatenate([*fields, (gap / np.sqrt(total))[None]])

    def pooled(self) -> T:
        """The t statistics under equal variances."""
        n1, n2, *_, gap = self._data
        size, df = n1 * n2 / (n1 + n2), n1 + n2 - 2
        return T(gap * np.sqrt(size * df), size, df)

    def average(self, rows: Indices, given: Callable[[Indices, T], Estimate]) -> Estimate:
        """Average a log ratio over w. `given` takes positions in `rows`, and the test at each."""
        data, count = self._data[:, rows], len(rows)
        equal = np.empty((2, count))
        errors = []

        # Integrals 2i and 2i + 1 are row i's evidence under the alternative and under the null.
        def logs(integrals: Indices, v: Floats) -> Floats:
            places, of_null = integrals >> 1, integrals & 1
            with_equal = np.concatenate([v, np.zeros((len(v), 1))], axis=1)
            tests, values = _given_ratio(data[:, places, None], with_equal)
            if (chosen := np.flatnonzero(of_null == 0)).size:
                width = values.shape[1]
                t, n, df = (field[chosen] for field in tests)
                flat = T(t.reshape(-1), n.reshape(-1), df.repeat(width))
                ratio, error = given(places[chosen].repeat(width), flat)
                values[chosen] += ratio.reshape(-1, width)
                errors.append(error)
            equal[of_null, places] = values[:, -1]
            return np.asarray(values[:, :-1] + SHARE_PRIOR * (v - 2 * np.logaddexp(0, v)))

        totals, error = log_integrals(logs, *_range(data).repeat(2, axis=1))
        evidence = totals.reshape(count, 2).T - _LOG_BETA
        if self.may_be_equal:
            evidence = np.logaddexp(evidence, equal)
        return Estimate(evidence[0] - evidence[1], 2 * error + max(errors))


def _given_ratio(data: Floats, v: Floats) -> tuple[T, Floats]:
    """The weighted test and the null's log evidence, at the log ratio of variances v = logit w."""
    n1, n2, squares1, squares2, gap = data
    odds = np.exp(v)
    weight2 = 0.5 + 0.5 * odds  # 1 / 2(1 - w)
    size, count = weight2 / (odds / n1 + 1 / n2), n1 + n2
    squares = squares1 / odds + squares2
    explained = gap * gap * size / weight2
    t = gap * np.sqrt(size * (count - 2) / (weight2 * squares))
    move = v - np.log(squares1 * n2 / (squares2 * n1))  # from the ratio of the samples' variances
    growth = (n1 * np.expm1(-move) + n2 * explained / squares2) / count
    log_null = n1 * move + np.log(n1 / odds + n2) + (count - 1) * np.log1p(growth)
    return T(t, size, count - 2), -0.5 * log_null


def _range(data: Floats) -> Floats:
    """Ends and a step in v. The null can charge the gap between the means to either variance."""
    n1, n2, squares1, squares2, gap = data
    first, second, square = squares1 / n1, squares2 / n2, gap * gap
    low, high = np.log(first / (second + square)), np.log((first + square) / second)
    shape1, shape2 = 0.5 * n1 + 1, 0.5 * n2 + 1
    variance = 1 / shape1 + 1 / shape2
    reach = 5.9 * np.sqrt(variance)
    # In a small sample the prior can outweigh the data, and pull the ratio back toward one.
    low = np.where(n2 < 8, np.minimum(low, 0), low) - reach - 9 / shape2
    high = np.where(n1 < 8, np.maximum(high, 0), high) + reach + 9 / shape1
    # In huge samples the peaks are needles, which a coarse look finds and the rule then refines.
    return np.array(
        [low, high, np.maximum((2.2 / variance + 3) ** -0.5, (high - low) / _MOST_STEPS)]
    )
