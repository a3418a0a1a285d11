"""How often `compare` is wrong on simulated experiments: `python -m benchmarks.false_winners`.

In each experiment the arms' true values are equal, so any winner is false, and the interval of the
difference should hold zero. The tables are those of docs/experiments.md.
"""

import numpy as np

import posterity as po

EXPERIMENTS, BATCH, USERS = 4_000, 250, 2_000
SEGMENTED, SEGMENTS = 1_000, 12


def conversions(rng, shape):
    return {"successes": rng.binomial(1, 0.05, shape)}


def counts(rng, shape):
    days = rng.integers(1, 8, shape)
    return {"events": rng.poisson(0.02 * days), "exposure": days}


def unequal_variances(rng, shape):
    return {"value": rng.normal(10, [[1], [5]], shape)}


def revenue(rng, shape):
    """One user in ten buys. Orders have a mean of 1: lognormal in A, gamma in B."""
    orders = [rng.lognormal(-0.5, 1, shape[::2]), rng.gamma(0.7, 1 / 0.7, shape[::2])]
    return {"value": np.stack(orders, axis=1) * (rng.random(shape) < 0.1)}


def uneven_revenue(rng, shape):
    """B gets one user for every ten of A's; the rest of its rows are empty."""
    values = revenue(rng, shape)["value"]
    values[:, 1, shape[2] // 10 :] = np.nan
    return {"value": values}


def clicks_per_view(rng, shape):
    views = rng.geometric(0.1, shape)
    return {"value": rng.binomial(views, rng.beta(1, 4, shape)), "per": views}


def clicks_as_trials(rng, shape):
    clicks, views = clicks_per_view(rng, shape).values()
    return {"successes": clicks, "trials": views}


def with_covariate(rng, shape):
    before = rng.gamma(2, 10, shape)
    return {"value": before * rng.gamma(10, 0.1, shape), "covariate": before}


METRICS = {
    "Conversions, 5%": (conversions, USERS),
    "Events over 1 to 7 days": (counts, USERS),
    "Means, sd 1 against 5, 20 users": (unequal_variances, 20),
    "Revenue, 90% zeros, lognormal against gamma, 10,000 users": (revenue, 5 * USERS),
    "The same, 1,000 users": (revenue, 1_000),
    "The same, 200 users": (revenue, 200),
    "The same, 10,000 users against 1,000": (uneven_revenue, 5 * USERS),
    "Clicks per view, as `value=` and `per=`": (clicks_per_view, USERS),
    "The same, as `successes=` and `trials=`": (clicks_as_trials, USERS),
    "Means with a covariate": (with_covariate, USERS),
}


def run_batch(rng, draw, users):
    """Whether each of a batch of experiments ships, keeps, covers zero, and fails a check."""
    shape = (BATCH, 2, users)
    experiment, arm, _ = np.indices(shape).reshape(3, -1)
    outcome = {keyword: values.reshape(-1) for keyword, values in draw(rng, shape).items()}
    result = po.compare(experiment=experiment, by=arm, control=0, **outcome)
    low, high = result.difference(1).interval()
    covered = (low < 0) & (high > 0)
    return result.decision == "ship", result.decision == "keep", covered, result.doubted


def segments(rng, keyword):
    """How often any of twelve segments ships a challenger that is no better."""
    rates = rng.uniform(0.03, 0.15, (SEGMENTED, SEGMENTS, 1))
    successes = rng.binomial(USERS, rates, (SEGMENTED, SEGMENTS, 2))
    labels = {keyword: np.arange(SEGMENTS)}
    results = (po.compare(successes=y, trials=USERS, control=0, **labels) for y in successes)
    return np.mean(["ship" in result.decision for result in results])


def main():
    rng = np.random.default_rng(0)
    print("| Metric | Ship | Keep | Coverage | Failed a check |\n|---|---|---|---|---|")
    for name, (draw, users) in METRICS.items():
        batches = [run_batch(rng, draw, users) for _ in range(EXPERIMENTS // BATCH)]
        print(f"| {name} |", " | ".join(f"{x:.1%}" for x in np.mean(batches, axis=(0, 2))), "|")
    print("\n| Twelve segments | Any ships |\n|---|---|")
    for keyword in ("experiment", "within"):
        print(f"| `{keyword}=` | {segments(rng, keyword):.1%} |")


if __name__ == "__main__":
    main()
