"""`meta` of counts against much finer rules, `rank` against those and exact ranks, and `borrow`."""

from contextlib import ExitStack, contextmanager
from functools import partial
from unittest.mock import patch

import numpy as np
from numpy.polynomial import hermite_e
from scipy import special

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform

LEVELS = np.array([0.025, 0.5, 0.975])
FINER_COUNTS = {
    "numerics.tilting": {"_STEP_IN_SDS": 0.45, "_MAX_STEP": 0.3, "_SDS_COVERED": 8.0},
    "numerics.surface": {"_CLOSENESS": (0.7, 0.4)},
    "analyses.meta.likelihoods": {"_KNOT_STEP": 1 / 64},
    "analyses.meta.binomial": {"_MANY_STUDIES": np.inf},
    "analyses.hierarchy.nodes": {"_WORTH_THINNING": np.inf},
}
FINER_EXACT_RANKS = {
    "analyses.ranks.exact": {"_TOLERANCE": 1e-8},
    "analyses.ranks.ranks": {"_MOST_EXACT_WORK": np.inf},
    "analyses.ranks.scenarios": dict(
        zip(("_SCORES", "_SCORE_WEIGHTS"), hermite_e.hermegauss(25), strict=True)
    ),
}
APPROXIMATE_RANKS = {"analyses.ranks.ranks": {"MOST_EXACT_GROUPS": 0}}


@contextmanager
def settings(modules):
    with ExitStack() as stack:
        for module, values in modules.items():
            stack.enter_context(patch.multiple(f"posterity.{module}", **values))
        yield


def sizes(rng, count):
    spread = rng.lognormal(0, rng.uniform(0, 2), count)
    return np.clip(log_uniform(rng, 1, 1e9 if rng.random() < 0.4 else 300) * spread, 1, 1e9) // 1


def counts(arms, rng):
    """Often with no events at all, or with studies far more unlike than the prior expects."""
    count = int(log_uniform(rng, 1, 60 if rng.random() < 0.1 else 8))
    logits = rng.normal(rng.normal(-1, 4), log_uniform(rng, 1e-3, 3), (arms, count))
    logits[0] += rng.normal()
    n = np.array([sizes(rng, count) for _ in range(arms)], int)
    names = "successes", "trials", "control_successes", "control_trials"
    cells = np.stack([rng.binomial(n, special.expit(logits)), n], axis=1).reshape(-1, count)
    data = dict(zip(names, cells, strict=False))
    data["prior"] = rng.choice(
        [None, "mu=normal(0,10)", "tau=half-cauchy(0.5)"], p=[0.8, 0.17, 0.03]
    )
    parts = [lambda r: r.posterior, lambda r: r.new_group]
    if rng.random() < 0.25:  # these take most of the time
        parts += [lambda r: r.mu, lambda r: r.tau]

    r = po.meta(**data)
    quantiles = [part(r)._quantiles(LEVELS) for part in parts]
    assert all((np.diff(q, axis=0) >= 0).all() for q in quantiles)
    with settings(FINER_COUNTS):
        finer = po.meta(**data)
        # Both are read at the same doubles, since those near a proportion of 1 are far apart.
        gaps = [
            part(finer).cdf(q) - part(r).cdf(q) for part, q in zip(parts, quantiles, strict=True)
        ]
    return Errors(r.error, max(abs(gap).max() for gap in gaps), blur=1e-7)


def groups(rng, count):
    """A fit of any outcome, from groups that are all but alike to those known all but exactly."""
    n, kind = sizes(rng, count), rng.integers(3)
    effects = rng.normal(rng.normal(-1, 2), log_uniform(rng, 1e-3, 2), count)
    if kind == 0:
        return {"estimate": rng.normal(effects, n**-0.5), "se": n**-0.5}
    if kind == 1:
        return {"successes": rng.binomial(n.astype(int), special.expit(effects)), "trials": n}
    y = rng.poisson(n * np.exp(effects))
    return {"events": y + (not y.any()), "exposure": n}


def exact_ranks(rng):
    data = groups(rng, int(log_uniform(rng, 2, 8)))
    r = po.rank(**data, method=["full", "full", "separate"][rng.integers(3)])
    with settings(FINER_EXACT_RANKS):
        finer = po.rank(r.fit).probabilities
    assert (r.interval[0] <= r.interval[1]).all()
    # Comparing pairs is another route altogether.
    beaten = sum(r.fit.prob_greater(other, 0) for other in r.groups[1:])
    by_pairs = abs(r.expected_rank[0] - 1 - beaten) / (len(r.groups) - 1)
    return Errors(r.error, max(abs(r.prob_top - finer[:, 0]).max(), by_pairs), blur=1e-7)


def gap_between(r, expected, prob_top, ends):
    """In probability, and in ranks as a share of the groups beyond the one place allowed."""
    assert (r.interval[0] <= r.interval[1]).all()
    places = max(abs(r.expected_rank - expected).max(), abs(np.subtract(r.interval, ends)).max())
    return max(abs(r.prob_top - prob_top).max(), (places - 1) / len(expected))


def approximate_ranks(rng):
    count = int(log_uniform(rng, 10, 30))
    fit, top = po.shrink(**groups(rng, count)), int(log_uniform(rng, 1, count))
    with settings({"analyses.ranks.ranks": {"_MOST_EXACT_WORK": np.inf}}):
        exact = po.rank(fit, top=top)
        truth = exact.expected_rank, exact.prob_top
    with settings(APPROXIMATE_RANKS):
        r = po.rank(fit, top=top)
        return Errors(r.error, gap_between(r, *truth, exact.interval))


def many_ranks(rng, draws=4_000):
    """Against joint draws, for the groups whose top place is most in doubt, and a few more."""
    count = int(log_uniform(rng, 101, 3_000))
    r = po.rank(**groups(rng, count), top=int(log_uniform(rng, 1, count)))
    watched = np.append(
        abs(r.prob_top - 0.5).argsort()[:3], r.expected_rank.argsort()[:: count // 3]
    )
    values = r.fit.sample(draws, rng)["groups"]
    ranks = np.array([1 + (values > values[:, [i]]).sum(axis=1) for i in watched])
    assert (r.interval[0] <= r.interval[1]).all()
    places = abs(ranks.mean(axis=1) - r.expected_rank[watched]).max()
    gap = max(abs((ranks <= r.top).mean(axis=1) - r.prob_top[watched]).max(), (places - 1) / count)
    return Errors(r.error, gap, blur=2 / np.sqrt(draws))


def borrowing(rng):
    fit = po.shrink(**groups(rng, int(log_uniform(rng, 2, 100))))
    b = po.borrow(fit)
    assert 0 <= b.ess < np.inf
    x = b.informative.ppf(special.ndtr(np.linspace(-4.5, 4.5, 400)))
    return Errors(b.distance, abs(b.informative.cdf(x) - fit.new_group.cdf(x)).max(), blur=1e-5)


def routines():
    yield Routine("meta: proportions", partial(counts, 1), quick=2)
    yield Routine("meta: odds ratios", partial(counts, 2), quick=2)
    yield Routine("rank: exact", exact_ranks, quick=2)
    yield Routine(
        "rank: approximate, few groups", approximate_ranks, stated=0.03, quick=1, share=0.2
    )
    yield Routine("rank: approximate, many groups", many_ranks, stated=0.01, quick=1, share=0.2)
    yield Routine("borrow: distance", borrowing, stated=0.005, quick=2)
