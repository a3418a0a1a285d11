"""`compare(within=)`, whose pooled effects have normal errors, against binomial counts."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy import special

import posterity as po
from benchmarks.distances import Distances, Problem, long_run

# Each segment's trials in each arm, at a rate of about 5%.
DESIGNS = {
    "2 arms, 100 successes each": [2000, 2000],
    "2 arms, 15 successes each": [300, 300],
    "2 arms, 48 against 12": [960, 240],
    "3 arms, 100 successes each": [2000] * 3,
    "5 arms, 25 to 100": [2000, 1000, 1000, 500, 500],
}
SEGMENTS = 8


def problems() -> Iterator[Problem]:
    for seed, (name, trials) in enumerate(DESIGNS.items()):
        yield Problem(f"compare segments, {name}", partial(measure, trials, seed))


def measure(trials, seed) -> Distances:
    """The largest gaps in P(better), P(best) and the mass below an end of a lift's interval."""
    rng = np.random.default_rng(seed)
    logits = rng.normal(-3, 0.1, (SEGMENTS, 1)) + rng.normal(0, 0.1, (SEGMENTS, len(trials)))
    successes = rng.binomial(trials, special.expit(logits))
    result = po.compare(successes=successes, trials=trials, within=np.arange(SEGMENTS))
    variances = 1 / (successes + 0.5) + 1 / (trials - successes + 0.5)
    scale = np.mean(0.5 / variances.mean(axis=1)) ** -0.5
    draws = exact_draws(successes, trials, scale)
    better = (draws > draws[..., :1]).mean(axis=0) - result.prob_beats_control
    best = (draws == draws.max(axis=2, keepdims=True)).mean(axis=0) - result.prob_best
    lifts, ends = draws[..., 1] / draws[..., 0] - 1, np.array(result.lift(1).interval())
    below = (lifts[:, None] < ends).mean(axis=0) - [[0.025], [0.975]]
    gaps = {"P(better)": better, "P(best)": best, "lift's interval": below}
    true = {part: np.nanmax(abs(gap)) for part, gap in gaps.items()}
    return Distances(result.to_dict()["error"], true)


def exact_draws(successes, trials, scale):
    import nutpie
    import pymc as pm

    with pm.Model() as model:
        share = pm.Uniform("share")
        rows, arms = pm.Normal("rows", 0, 30, shape=(SEGMENTS, 1)), len(trials)
        pattern = pm.ZeroSumNormal("pattern", 30, shape=arms)
        noise = pm.ZeroSumNormal("noise", shape=(SEGMENTS, arms)) * scale * share / (1 - share)
        rates = pm.Deterministic("rates", pm.math.sigmoid(rows + pattern + noise / np.sqrt(2)))
        pm.Binomial("successes", trials, rates, observed=successes)
    trace = long_run(nutpie.compile_pymc_model(model), 50_000, chains=2, target_accept=0.9)
    return trace["rates"].values.reshape(-1, SEGMENTS, arms)
