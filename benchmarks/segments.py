"""How far `compare(within=)` is from the exact binomial hierarchy: `python -m benchmarks.segments`.

The pooled effects are taken to have normal errors. PyMC samples the same model with binomial
counts instead, for 100,000 draws, so that its own error in a probability is about 0.003.
"""

import numpy as np
import nutpie
import pymc as pm
from scipy import special

import posterity as po

# Each segment's trials in each arm, at a rate of about 5%.
DESIGNS = {
    "2 arms, 100 successes each": [2000, 2000],
    "2 arms, 15 successes each": [300, 300],
    "2 arms, 48 against 12": [960, 240],
    "3 arms, 100 successes each": [2000] * 3,
    "5 arms, 25 to 100": [2000, 1000, 1000, 500, 500],
}
SEGMENTS = 8


def exact_draws(successes, trials, scale):
    with pm.Model() as model:
        share = pm.Uniform("share")
        rows, arms = pm.Normal("rows", 0, 30, shape=(SEGMENTS, 1)), len(trials)
        pattern = pm.ZeroSumNormal("pattern", 30, shape=arms)
        noise = pm.ZeroSumNormal("noise", shape=(SEGMENTS, arms)) * scale * share / (1 - share)
        rates = pm.Deterministic("rates", pm.math.sigmoid(rows + pattern + noise / np.sqrt(2)))
        pm.Binomial("successes", trials, rates, observed=successes)
    compiled = nutpie.compile_pymc_model(model)
    run = nutpie.sample(
        compiled, draws=50_000, chains=2, seed=1, target_accept=0.9, progress_bar=False
    )
    return run.posterior["rates"].values.reshape(-1, SEGMENTS, arms)


def distances(trials, rng):
    """The largest gaps in P(better), P(best) and the mass below an end of a lift's interval."""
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
    return [np.nanmax(abs(gaps)) for gaps in (better, best, below)] + [result.to_dict()["error"]]


if __name__ == "__main__":
    print("| Eight segments | P(better) | P(best) | Lift's interval | Reported `error` |")
    print("|---|---|---|---|---|")
    for seed, (name, trials) in enumerate(DESIGNS.items()):
        found = distances(trials, np.random.default_rng(seed))
        print(f"| {name} |", " | ".join(f"{gap:.3f}" for gap in found), "|", flush=True)
