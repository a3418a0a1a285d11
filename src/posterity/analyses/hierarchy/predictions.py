"""How surprising each group's data are, given all the other groups."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy import special

from posterity.distributions.base import Distribution
from posterity.distributions.beta import Beta
from posterity.distributions.binomial import beta_binomial_logpmf
from posterity.distributions.gamma import Gamma
from posterity.distributions.normal import Normal
from posterity.distributions.poisson import negative_binomial_logpmf
from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.special import rough_trigamma, weighted_log_ratio
from posterity.statistics import Estimates, Events, Statistic, Trials

_CHUNK = 16384
_LEAST_SHARE = 1e-15

HeldOut = tuple[Distribution, Statistic]
"""Members' true values given only the other groups (members, nodes), and their own data."""


class Predictions(NamedTuple):
    """The chance that each group's data would have been `below` what was seen, and `above` it.

    For counts, the rest is the chance of the very count that was seen.
    """

    below: Floats
    above: Floats

    @property
    def tail(self) -> Floats:
        """The two-sided probability of data at least as far out."""
        return np.asarray(np.clip(2 * (1 - np.maximum(self.below, self.above)), 0.0, 1.0))


@quiet
def predict(
    held_out: Callable[[Indices], HeldOut],
    member_of: Indices,
    log_weights: Floats,
    *,
    weights_saw_all: bool = True,
) -> Predictions:
    """Mix each member's prediction over the nodes.

    If the weights were learned from all the groups, dividing by a group's own likelihood takes it
    out of them again (Gelfand, Dey and Chang 1992). The nodes leave out what a far outlier rules
    out, so its surprise is understated.
    """

    def of_chunk(rows: slice) -> Floats:
        log_mass, below, above = _tails(*held_out(np.arange(rows.start, rows.stop)))
        logs = log_weights - np.maximum(log_mass, -1e300) * weights_saw_all
        return mixed_tails(logs, below, above)

    tails = in_chunks(of_chunk, int(member_of.max()) + 1, _CHUNK // len(log_weights))
    return Predictions(*tails.T.take(member_of, axis=1))


def mixed_tails(logs: Floats, below: Floats, above: Floats) -> Floats:
    """Both tails (members, 2), from those at each node and the nodes' unnormalised log weights."""
    weights = special.softmax(logs, axis=-1)
    return np.stack([np.vecdot(weights, below), np.vecdot(weights, above)], axis=1)


@quiet
def predict_pooled(statistics: Statistic, common: Distribution) -> Predictions:
    """Predict each group from the `common` value's posterior, less the group's own data."""

    def held_out(members: Indices) -> HeldOut:
        own = statistics[members[:, None]]
        if isinstance(own, Estimates):
            total = statistics.total()
            assert isinstance(total, Estimates)
            rest = np.maximum(total.precision - own.precision, _LEAST_SHARE * total.precision)
            mean = total.estimate + (total.estimate - own.estimate) * own.precision / rest
            return Normal._of(mean, rest**-0.5), own
        added = (own.successes, own.failures) if isinstance(own, Trials) else own.fields.values()
        assert isinstance(common, Beta | Gamma)
        left = (
            np.maximum(x - y, _LEAST_SHARE * x) for x, y in zip(common._values, added, strict=True)
        )
        return common._of(*left), own

    return predict(held_out, np.arange(statistics.batch_shape[0]), np.zeros(1))


def _tails(truth: Distribution, data: Statistic) -> tuple[Floats, Floats, Floats]:
    """The log probability of the data, up to a constant, and the chances of less and of more."""
    if isinstance(data, Trials):
        assert isinstance(truth, Beta)
        return _of_rates(*np.broadcast_arrays(data.successes, data.trials, truth.a, truth.b))
    if isinstance(data, Events):
        assert isinstance(truth, Gamma)
        return _of_counts(data.events, truth.shape, truth.rate / np.maximum(data.exposure, 1e-200))
    assert isinstance(data, Estimates)
    variance = truth._var() + data.se * data.se
    z = (data.estimate - truth._mean()) / np.sqrt(variance)
    below = special.ndtr(z)
    return -0.5 * (z * z + np.log(variance)), below, 1 - below


def _of_counts(y: Floats, shape: Floats, rate: Floats) -> tuple[Floats, Floats, Floats]:
    rate = np.minimum(rate, 1e200)
    log_mass = negative_binomial_logpmf(y, shape, rate)
    above = Beta._of(shape, y + 1)._link_tail(np.log(rate), upper=True)
    return log_mass, np.maximum(1 - above - np.exp(log_mass), 0.0), above


def _of_rates(y: Floats, n: Floats, a: Floats, b: Floats) -> tuple[Floats, Floats, Floats]:
    """A beta-binomial's tail is a long sum, but also the chance that one Beta exceeds another."""
    log_mass = beta_binomial_logpmf(y, n, a, b)
    low = (y == 0) | ((y < n) & (y * (a + b) < n * a))
    near, far = np.where(low, y, n - y), np.where(low, n - y, y)
    beyond = _exceeds(np.maximum(near, 1), far + 1, np.where(low, a, b), np.where(low, b, a))
    rest = -np.expm1(log_mass)
    beyond = np.clip(beyond * (near > 0), 0.0, rest)
    return log_mass, np.where(low, beyond, rest - beyond), np.where(low, rest - beyond, beyond)


def _exceeds(u: Floats, v: Floats, a: Floats, b: Floats) -> Floats:
    """P(Beta(u, v) > Beta(a, b)) to about 0.01, by Barndorff-Nielsen's r* for a 2 × 2 table."""
    first, second = u + v, a + b
    p, q = (u + a) / (first + second), (v + b) / (first + second)
    gap = (u * b - a * v) / (first + second)
    cells = (u, first * p, -gap), (v, first * q, gap), (a, second * p, gap), (b, second * q, -gap)
    root = np.sign(gap) * np.sqrt(np.maximum(-2 * sum(weighted_log_ratio(*c) for c in cells), 0))
    slope = gap * np.sqrt((first + second) * p * q / (u * v / first) / (a * b / second))
    chance: Floats = special.ndtr(root + np.log(slope / root) / root)
    # The formula is 0 / 0 at the centre, and fails for a parameter below one.
    if (unfit := (np.minimum(a, b) < 1) | ~(abs(root) > 0.01)).any():
        chance[unfit] = _by_cumulants(np.array([a[unfit], v[unfit], u[unfit], b[unfit]]))
    return chance


def _by_cumulants(shapes: Floats) -> Floats:
    """P(G₀G₁ < G₂G₃) for gamma variables, from the Beta whose logit has the same skew."""
    total = (1 / shapes).sum(axis=0)
    skew = np.array([1, 1, -1, -1]) @ shapes**-2.0 / total
    a, b = 2 / np.maximum([total + skew, total - skew], 1e-12 * total)

    stretch = np.sqrt((rough_trigamma(a) + rough_trigamma(b)) / rough_trigamma(shapes).sum(axis=0))
    mean = np.array([1, 1, -1, -1]) @ special.digamma(shapes)
    z = special.digamma(a) - special.digamma(b) - mean * stretch
    return Beta._of(a, b)._link_tail(z, upper=False)
