"""The slow routes to a plan: ask `compare` about every pair of counts, or about simulated data."""

import numpy as np
from scipy import signal, stats

import posterity as po

WORDS = ("ship", "keep", "equivalent", "not yet known")


def decide(plan, **data):
    """The challenger's decision in each experiment, from arrays shaped (experiments, 2)."""
    return np.asarray(po.compare(**data, control=0, **plan.keywords).decision)


def enumerated(plan, rates):
    """Each decision's chance and the expected size, by convolving the whole lattice of counts."""
    chances, running, before, expected = dict.fromkeys(WORDS, 0.0), np.ones((1, 1)), 0, 0.0
    for sizes in plan.sizes:
        added = sizes - before
        steps = [stats.binom.pmf(np.arange(m + 1), m, p) for m, p in zip(added, rates, strict=True)]
        expected += added[0] * running.sum()
        running, before = signal.convolve(running, np.outer(*steps)), sizes
        cells = np.argwhere(running > 1e-13)
        words = decide(plan, successes=cells, trials=np.broadcast_to(sizes, cells.shape))
        for word in WORDS[:-1]:
            stopped = tuple(cells[words == word].T)
            chances[word] += running[stopped].sum()
            running[stopped] = 0
    return [*(chances[word] for word in WORDS[:-1]), running.sum()], expected


def simulated(plan, looks):
    """The share of experiments that end in each decision, given each look's keywords."""
    ends = None
    for data in looks:
        if ends is None:
            ends = decide(plan, **data).astype(object)
        elif (running := ends == WORDS[-1]).any():
            ends[running] = decide(plan, **{name: rows[running] for name, rows in data.items()})
    return np.array([np.mean(ends == word) for word in WORDS])


def binomial_looks(plan, rates, rng):
    """`rates` is shaped (experiments, 2)."""
    successes = 0
    for sizes, added in zip(plan.sizes, np.diff(plan.sizes, axis=0, prepend=0), strict=True):
        successes = successes + rng.binomial(added, rates)
        yield {"successes": successes, "trials": np.broadcast_to(sizes, rates.shape)}


def normal_looks(plan, means, sds, rng):
    """`means` is shaped (experiments, 2)."""
    total = squares = 0
    for sizes, added in zip(plan.sizes, np.diff(plan.sizes, axis=0, prepend=0), strict=True):
        batch = rng.normal(means, sds / np.sqrt(added))
        within = np.square(sds) * 2 * rng.gamma((added - 1) / 2, size=means.shape)
        total, squares = total + added * batch, squares + within + added * batch**2
        sd = np.sqrt((squares - total**2 / sizes) / (sizes - 1))
        yield {"mean": total / sizes, "sd": sd, "n": np.broadcast_to(sizes, means.shape)}


def informed_prob_better(prior, mean, sd, n):
    """P(challenger > control) on a grid, with Student likelihoods and a prior on the control."""
    grid = np.linspace(-3, 4, 281)
    scores = (grid - mean[..., None]) * (np.sqrt(n) / sd)[..., None]
    densities = (1 + scores**2 / (n[..., None] - 1)) ** (-n[..., None] / 2)
    densities[:, 0] *= prior.pdf(grid)
    control, challenger = np.moveaxis(densities / densities.sum(axis=2, keepdims=True), 1, 0)
    return ((control.cumsum(axis=1) - control / 2) * challenger).sum(axis=1)
