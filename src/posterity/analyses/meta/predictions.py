"""How surprising each study's counts are, given the other studies.

Given its logit θ, a count is at least y just when logit Beta(y, n - y + 1) < θ. A table of two arms
is treated likewise, with a difference of two such logits, which at θ = 0 is Fisher's exact test.
Either way a tail is the chance that a sum of signed log-gamma variables is below a normal θ.
"""

import numpy as np
from scipy import special

from posterity.analyses.hierarchy.posterior import HyperPosterior
from posterity.analyses.hierarchy.predictions import Predictions, mixed_tails
from posterity.analyses.meta.binomial import BinomialModel
from posterity.distributions.tilted import Tilted
from posterity.numerics.arrays import Floats, Indices, in_chunks, quiet
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import (
    log_rising_factorial,
    rough_trigamma,
    saddle_point_score,
)
from posterity.statistics import Trials

_MOST_PAIRS = 20_000
_CHUNK = 8192


@quiet
def predict_counts(nodes: HyperPosterior) -> Predictions:
    """Mix over the nodes, weighted as they would be without the study's own likelihood."""
    model = nodes.model
    assert isinstance(model, BinomialModel)
    affordable = _MOST_PAIRS // model.members
    t, s, log_weights = nodes.joint if len(nodes.joint.s) <= affordable else nodes.marginal
    cells = _cells(model)

    def of_chunk(rows: slice) -> Floats:
        given = model.components(np.arange(rows.start, rows.stop), t, s)
        assert isinstance(given, Tilted)
        logs = log_weights - given.tilt.log_total
        loc, sd = given.products.loc[given.rows], given.products.sd[given.rows]
        rising, falling = cells[:, :, rows, None]
        below, above = _less_than(rising, falling, loc, sd), _less_than(falling, rising, -loc, sd)
        return mixed_tails(logs, below, above)

    tails = in_chunks(of_chunk, model.members, _CHUNK // len(s))
    return Predictions(*tails.T.take(model.member_of, axis=1))


def _cells(model: BinomialModel) -> Floats:
    """The counts that rise with the effect, and those that fall, shaped (2, arms, members)."""
    if isinstance(studies := model.studies, Trials):
        return np.array([[studies.successes], [studies.failures]])
    a, b = studies.treated, studies.control
    return np.array([[a.successes, b.failures], [a.failures, b.successes]])


def _less_than(rising: Floats, falling: Floats, loc: Floats, sd: Floats) -> Floats:
    """The chance of a lesser count than that seen, by a saddle point, if θ is N(loc, sd²)."""
    up, down = (
        np.broadcast_to(shapes, (len(shapes), *loc.shape)).reshape(len(shapes), -1)
        for shapes in (np.maximum(rising, 1), falling + 1)
    )
    mean, variance = loc.reshape(-1), sd.reshape(-1) ** 2

    def equation(rows: Indices, u: Floats) -> tuple[Floats, Floats]:
        a, b = up[:, rows] + u, down[:, rows] - u
        first = (special.digamma(a) - special.digamma(b)).sum(axis=0) + variance[rows] * u
        width = np.sqrt((rough_trigamma(a) + rough_trigamma(b)).sum(axis=0) + variance[rows])
        return (first - mean[rows]) / width, width

    low, high = -(1 - 1e-12) * up.min(axis=0), (1 - 1e-12) * down.min(axis=0)
    u = solve_increasing(equation, np.zeros(len(mean)), low=low, high=high)
    width = np.sqrt((special.zeta(2, up + u) + special.zeta(2, down - u)).sum(axis=0) + variance)
    drop = u * (mean - variance * u / 2)
    drop -= (log_rising_factorial(up, u) + log_rising_factorial(down, -u)).sum(axis=0)
    skew = ((down - 0.35) ** -2 - (up - 0.35) ** -2).sum(axis=0) / width**3
    score = saddle_point_score(np.maximum(drop, 0), u * width, skew)
    return np.asarray(special.ndtr(-score).reshape(loc.shape) * rising.all(axis=0))
