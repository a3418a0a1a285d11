"""A plan's chances: against every pair of counts put to `compare`, and against finer nodes."""

import numpy as np
from scipy import stats

import posterity as po
from benchmarks.honesty import Errors, Routine
from benchmarks.trials import log_uniform


def rule(rng, se):
    keywords = {"threshold": 1 - log_uniform(rng, 1e-4, 0.3), "lower_is_better": rng.random() < 0.3}
    if rng.random() < 0.3:
        keywords["margin"] = min(se * log_uniform(rng, 0.5, 6), 0.5)
    if rng.random() < 0.3:
        keywords["max_loss"] = min(se * log_uniform(rng, 0.003, 0.3), 0.5)
    return keywords


def rates(rng, most, looks):
    n, baseline = int(log_uniform(rng, 20, most)), log_uniform(rng, 1e-4, 0.9)
    se = np.sqrt(2 * baseline * (1 - baseline) / n)
    keywords = {
        "baseline": baseline,
        "n": n,
        "looks": looks,
        "split": [1, log_uniform(rng, 0.3, 3)],
    }
    keywords["difference"] = np.clip(rng.normal(0, 3 * se), -baseline, 1 - baseline)
    if rng.random() < 0.3:
        worth = log_uniform(rng, 0.1, 3) * n
        history = po.Beta(1 + baseline * worth, 1 + (1 - baseline) * worth)
        keywords["control_prior"] = po.Mixture([history, po.Beta(1, 1)], [0.8, 0.2])
    return keywords | rule(rng, se)


def means(rng):
    n, sd = int(log_uniform(rng, 20, 1e7)), log_uniform(rng, 1e-3, 1e3)
    se = sd * np.sqrt(2 / n)
    keywords = {"baseline": 0, "sd": sd, "known_sd": True, "n": n, "looks": rng.integers(1, 4)}
    if rng.random() < 0.3:
        history = po.Normal(rng.normal(0, se), se * log_uniform(rng, 0.2, 3))
        keywords["control_prior"] = po.Mixture([history, po.Normal(0, sd)], [0.8, 0.2])
    return keywords | {"difference": rng.normal(0, 3 * se)} | rule(rng, se)


def enumerated(rng):
    keywords = rates(rng, most=30, looks=1)
    plan, truths = po.plan(**keywords), keywords["baseline"] + np.array([0, keywords["difference"]])
    counts = np.indices(plan.sizes[0] + 1).reshape(2, -1).T
    chances = stats.binom.pmf(counts, plan.sizes[0], truths.clip(0, 1)).prod(axis=1)
    counts, chances = counts[chances > 1e-12], chances[chances > 1e-12]
    decided = po.compare(successes=counts, trials=plan.sizes, control=0, **plan.keywords).decision
    true = max(abs(chances[decided == word].sum() - ours[1]) for word, ours in plan.chances.items())
    return Errors(plan.error, true, blur=1e-9)


def refined(keywords):
    plan = po.plan(**keywords)
    design, (outcome,), forecast = plan._report.design, plan._report.outcomes, plan._report.forecast
    fineness = 1.35 if plan.error < 2e-7 else 2.9  # such a plan may itself have been refined
    finer = design.overall(design.by_look(outcome, forecast.differences[0], fineness))
    return Errors(plan.error, abs(finer - forecast.overall[0]).max(), blur=1e-9)


def routines():
    yield Routine("plan: few counts", enumerated)
    yield Routine("plan: rates", lambda rng: refined(rates(rng, 1e6, rng.integers(1, 4))), quick=3)
    yield Routine("plan: means", lambda rng: refined(means(rng)), quick=3)
