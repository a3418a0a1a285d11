"""P(best), loss, difference and lift for random arms, against a much finer rule on SciPy's laws."""

from functools import partial

import numpy as np
from scipy import special, stats

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.references.panels import panel_rule
from benchmarks.trials import log_uniform

LEVELS = special.ndtr(np.linspace(-7.5, 7.5, 61))
BLUR = 2e-9  # SciPy's densities at counts of 1e12


def problem(rng):
    """Arms that overlap, from one observation to 1e12, of like or very unlike sizes."""
    arms = rng.integers(2, 7)
    n = np.ceil(log_uniform(rng, 1, 1e9) * log_uniform(rng, 1e-3, 1e3, arms) ** rng.integers(2))
    kind, rate = rng.integers(3), log_uniform(rng, 1e-7, 0.9)
    if kind == 0:
        y = rng.binomial(n.astype(np.int64), rate)
        return {"successes": y, "trials": n}, (stats.beta, y + 1, n - y + 1)
    if kind == 1:
        y = rng.poisson(n * rate)
        return {"events": y, "exposure": n}, (stats.gamma, y + 0.5, 0 * n, 1 / n)
    n, sd = n + 2, log_uniform(rng, 0.1, 10, arms)
    se = sd / np.sqrt(n)
    mean = rng.normal(30 * se.max(), se)
    return {"mean": mean, "sd": sd, "n": n}, (stats.t, n - 1, mean, se)


def rule_between(marks):
    """Panels between the marks, none of which spans more than a factor of two if positive."""
    marks = marks[np.isfinite(marks)]
    if marks.min() > 0:
        count = int(np.log2(marks.max() / marks.min())) + 2
        marks = np.concatenate([marks, np.geomspace(marks.min(), marks.max(), count)])
    return panel_rule(marks)


def ranking(loss, rng):
    keywords, (law, *parameters) = problem(rng)
    lower = bool(rng.integers(2))
    result = po.compare(**keywords, lower_is_better=lower)
    x, weights = rule_between(law.ppf(LEVELS[:, None], *parameters).ravel())
    beaten = (law.sf if lower else law.cdf)(x[:, None], *parameters)
    if loss:
        exact = weights @ (beaten - beaten.prod(axis=1, keepdims=True))
        true = abs(result.expected_loss - exact).max() / exact.max()
        return Errors(1e-6, true, BLUR)
    others = np.stack([np.delete(beaten, i, 1).prod(1) for i in range(beaten.shape[1])], axis=1)
    density = law.pdf(x[:, None], *parameters)
    exact = weights @ (density * others) / (weights @ density)
    return Errors(result.to_dict()["error"], abs(result.prob_best - exact).max(), BLUR)


def contrast(name, rng):
    """The true probability below each end of the reported interval, and below its median."""
    keywords, (law, *parameters) = problem(rng)
    control, arm = ([p[i] for p in parameters] for i in (0, 1))
    described = po.compare(**{k: v[:2] for k, v in keywords.items()}, control=0).to_dict()
    (row,) = described["tables"]["contrasts"]
    if row[name] is None:
        return Errors(described["error"], 0.0)
    ends = [row[name + end] for end in ("_low", "", "_high")]
    assert ends == sorted(ends)
    errors = []
    for level, end in zip((0.025, 0.5, 0.975), ends, strict=True):
        scale, shift = (1 + end, 0) if name == "lift" else (1, end)
        own, theirs = law.ppf(LEVELS, *control), (law.ppf(LEVELS, *arm) - shift) / scale
        x, weights = rule_between(np.concatenate([own, np.append(theirs, 0).clip(own[0], own[-1])]))
        below, weights = law.cdf(x * scale + shift, *arm), weights * law.pdf(x, *control)
        below = np.where((x < 0) & (name == "lift"), 1 - below, below)
        errors.append(abs(weights @ below / weights.sum() - level))
    return Errors(described["error"], max(errors), BLUR)


def routines():
    yield Routine("compare: P(best)", partial(ranking, False), quick=10)
    yield Routine("compare: expected loss, relative", partial(ranking, True), quick=10)
    for name in ("difference", "lift"):
        yield Routine(f"compare: {name}", partial(contrast, name), quick=10)
