"""Central intervals and HPD regions, against scipy.stats and conjugate-models.

Neither peer has an HPD region, so theirs is the usual recipe: minimise the width of an interval
between two of their quantiles. Its loop over a million is timed on a sample.
"""

from collections.abc import Iterator
from functools import partial

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

LEVEL = 0.95
MILLION = 1_000_000
SAMPLE = 20
GOAL = 2


def cases() -> Iterator[Case]:
    for family in ("Beta", "Gamma"):
        for summary in ("interval", "hpd"):
            for peer in ("scipy.stats", "conjugate-models"):
                for size in (1, MILLION):
                    name = f"{family} {summary}, {size:,}, {peer}"
                    yield Case(name, partial(measure, family, summary, peer, size))


def measure(family: str, summary: str, peer: str, size: int) -> Outcome:
    """Single calls are timed over several parameters, and include building the distribution."""
    a, b = 1 + np.rint(10 ** np.random.default_rng(size).uniform(0, 4, (2, max(size, SAMPLE))))
    pairs = list(zip(a[:SAMPLE].tolist(), b[:SAMPLE].tolist(), strict=True))
    theirs = partial(peer_quantiles, family, peer)

    def ends(a, b):
        d = getattr(po, family)(a, b)
        if summary == "interval":
            return d.interval(LEVEL)
        region = d.hpd(LEVEL)
        return region.low, region.high

    def ours():
        return ends(a, b) if size > 1 else [*zip(*(ends(*pair) for pair in pairs), strict=True)]

    if summary == "hpd":
        seconds = best_time(lambda: [shortest(theirs(*p)) for p in pairs]) * len(a) / SAMPLE
    elif size > 1:
        seconds = best_time(lambda: central(theirs(a, b), 2))
    else:
        seconds = best_time(lambda: [central(theirs(*pair), 1) for pair in pairs])
    return race(ours, seconds, GOAL, partial(check, family, summary, a[:5000], b[:5000]))


def peer_quantiles(family: str, peer: str, a, b):
    """The peer's quantile function. SciPy's is not frozen, since freezing is slow."""
    if peer == "conjugate-models":
        from conjugate import distributions

        return getattr(distributions, family)(a, b).dist.ppf
    from scipy import stats

    if family == "Beta":
        return lambda p: stats.beta.ppf(p, a, b)
    return lambda p: stats.gamma.ppf(p, a, scale=1 / b)


def central(ppf, dimensions: int):
    return ppf(np.array([1 - LEVEL, 1 + LEVEL], ndmin=dimensions).T / 2)


def shortest(ppf):
    from scipy import optimize

    def width(below):
        low, high = ppf([below, below + LEVEL])
        return high - low

    below = optimize.minimize_scalar(width, bounds=(0, 1 - LEVEL)).x
    return ppf([below, below + LEVEL])


def check(family: str, summary: str, a, b, answer) -> bool:
    from scipy import stats

    exact = stats.beta(a, b) if family == "Beta" else stats.gamma(a, scale=1 / b)
    ends = np.array(answer)[:, : len(a)]
    below, upto = exact.cdf(ends)
    balance = below + upto - 1 if summary == "interval" else np.diff(exact.logpdf(ends), axis=0)
    return bool(abs(upto - below - LEVEL).max() < 1e-9 and abs(balance).max() < 1e-7)
