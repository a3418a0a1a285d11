"""`shrink`'s intervals, from no successes to 1e12 trials and from no spread to no pooling.

The true error is how far the reference's probability below a reported quantile is from its level.
"""

from functools import partial

import numpy as np
from scipy.special import expit, ndtr, softmax

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform

LEVELS = np.array([0.025, 0.5, 0.975])
POINTS, WEIGHTS = np.polynomial.legendre.leggauss(8)
CROWD = np.outer([-1, 1], [0, 1.5, 3, 5, 8]).ravel()  # edges around a step, in its sds


def sizes(rng, most_groups):
    groups = int(log_uniform(rng, 1, most_groups))
    spread = rng.lognormal(0, rng.uniform(0, 3), groups)
    return np.clip(log_uniform(rng, 1, 1e10) * spread, 1, 1e12).astype(int)


def one_quantile(result, rng):
    """A group, a level and that quantile, once the whole table has been seen to be in order."""
    columns = {column.name: column.values for column in result.describe().tables[0].columns}
    ends = np.array([columns[name] for name in ("low", "median", "high")])
    assert (np.diff(ends, axis=0) >= 0).all()
    assert result.error <= 1e-6
    group = rng.choice([0, ends[1].argmin(), ends[1].argmax(), columns["shrinkage"].argmax()])
    level = rng.integers(3)
    return group, LEVELS[level], ends[level, group]


def counted(outcome, rng):
    n, concentration = sizes(rng, 3_000), log_uniform(rng, 0.05, 1e12)
    mean = expit(rng.normal(-2, 4))
    if outcome == "rates":
        y = rng.binomial(n, rng.beta(concentration * mean, concentration * (1 - mean), len(n)))
        result = po.shrink(successes=y, trials=n)
    else:
        y = rng.poisson(n * rng.gamma(concentration, mean / concentration, len(n)))
        result = po.shrink(events=y, exposure=n * log_uniform(rng, 1e-6, 1e6))
    group, level, x = one_quantile(result, rng)
    nodes = result.posterior._nodes
    member, distribution = nodes.member_of[[group]], result[group]
    if (other := rng.integers(4)) < 2:  # a new group, or else the population's mean
        member = np.array([nodes.model.members]) if other else None
        distribution = result.new_group if other else result.hyper["mean"]
        x = distribution.ppf(level)
    if x < 1e-300 or (outcome == "rates" and x > 1 - 1e-9):  # rounded to an end of the range
        return Errors(result.error, 0.0)
    with np.errstate(all="ignore"):
        below = finer_cdf(nodes, member, nodes.link.to_real(np.array(x)))
    return Errors(result.error, abs(below - level), 1e-9 + 4 * np.spacing(x) * distribution.pdf(x))


def finer_cdf(nodes, member, z):
    """Closer rows over a wider range, each with panels that crowd around a needle's step."""
    model, surface, rows = nodes.model, nodes.surface, nodes.integral.rows
    first, last = surface._unstretch(rows.s[[0, -1]])
    step = (last - first) / (len(rows.s) - 1)
    s, log_slope = surface._stretch(np.arange(first - 2 * step, last + step, step / 1.5))
    low, high = (np.interp(s, rows.s, rows.t[:, end]) for end in (0, -1))
    even = np.linspace(1.1 * low - 0.1 * high, 1.1 * high - 0.1 * low, 25, axis=1)
    crowd = z + np.outer(model.width(np.full(len(s), z), s), CROWD)
    edges = np.sort(np.hstack([even, crowd.clip(even[:, :1], even[:, -1:])]))
    half = np.diff(edges)[..., None] / 2
    t = (edges[:, :-1, None] + half * (POINTS + 1)).reshape(len(s), -1)
    logs = np.vstack([surface.log_density(t[[i]], s[[i], None]) for i in range(len(s))])
    weights = softmax(logs + log_slope[:, None] + np.log(half * WEIGHTS).reshape(t.shape))
    if member is None:
        return weights[t < z].sum()
    row, column = np.nonzero(weights > 1e-14)
    given = model.components(member, t[row, column], s[row])
    return given._link_tail(z, upper=False)[0] @ weights[row, column]


def normal(outcome, rng):
    n, unit = sizes(rng, 3_000 if outcome == "estimates" else 100), log_uniform(rng, 1e-9, 1e9)
    n[0] += outcome == "means"
    tails = rng.standard_t(rng.choice([1, 30]), len(n))
    y = unit * (rng.normal(0, 100) + rng.normal(log_uniform(rng, 1e-7, 100) * tails, n**-0.5))
    log_variances, log_weights = np.array([2 * np.log(unit)]), np.zeros(1)
    scale = rng.choice([None, np.ptp(y) + unit * log_uniform(rng, 1e-4, 1e4)])
    prior = scale and {"tau": po.HalfNormal(scale)}
    if outcome == "estimates":
        result = po.shrink(estimate=y, se=unit / np.sqrt(n), prior=prior)
    else:
        result = po.shrink(mean=y, sd=np.full(len(n), unit), n=n, prior=prior)
        degrees = (n - 1).sum()
        scores = np.sinh(np.linspace(-3.5, 3.5 + 1.5 * (degrees < 30), 81 + 60 * (degrees < 300)))
        offsets = 0.5 * scores * np.sqrt(2 / degrees)
        log_variances = log_variances + offsets
        log_weights = np.log1p(scores**2) / 2 - degrees / 2 * (offsets + np.expm1(-offsets))
    group, level, x = one_quantile(result, rng)
    with np.errstate(all="ignore"):
        below = normal_cdf(y - y[group], n, log_variances, log_weights, scale, group, x - y[group])
    blur = 1e-9 + 4 * np.spacing(abs(y).max()) * result[group].pdf(x)
    return Errors(result.error, abs(below - level), blur)


def normal_cdf(y, n, log_variances, log_weights, half_normal, group, x):
    """By the textbook formulas on a fine grid in log tau. The prior is DuMouchel's by default."""
    step, logs, tails = min(0.15, 0.5 / np.sqrt(len(n))), [], []
    typical = np.exp(log_variances.mean() / 2) / np.sqrt(n.mean())
    top = np.log(max(np.ptp(y), typical * np.sqrt(n.mean()), half_normal or 0)) + 24 / len(n) + 2
    tau = np.exp(np.arange(np.log(typical) - 25, top, step))[:, None]
    for variance, log_weight in zip(np.exp(log_variances), log_weights, strict=True):
        weights, scale = 1 / (variance / n + tau**2), np.sqrt(variance / n.mean())
        total = weights.sum(axis=1)
        mu = weights @ y / total
        misfit = np.log(total) - np.log(weights).sum(1) + np.vecdot(weights, (y - mu[:, None]) ** 2)
        prior = np.log(scale * tau[:, 0]) - 2 * np.log(scale + tau[:, 0])
        if half_normal:
            prior = np.log(tau[:, 0]) - (tau[:, 0] / half_normal) ** 2 / 2
        logs.append(log_weight + prior - misfit / 2)
        pull = weights[:, group] * variance / n[group]
        tails.append(ndtr((x - pull * mu) / np.sqrt(pull * tau[:, 0] ** 2 + pull**2 / total)))
    return np.sum(softmax(logs) * tails)


def routines():
    trials = {"rates": counted, "counts": counted, "estimates": normal, "means": normal}
    for outcome, trial in trials.items():
        yield Routine(f"shrink: {outcome}", partial(trial, outcome), quick=4)
