"""`shrink` for rates: every group's mean and interval, in full Bayes."""

import importlib
from collections.abc import Iterator
from functools import cache, partial

import numpy as np

import posterity as po
from benchmarks.data import SHAPES, counts
from benchmarks.harness import Case, Outcome, best_time, peak_megabytes, race

MILLION = 1_000_000
GOALS = {80: 50, 1_000: 500, MILLION: 15}
MOST_MEGABYTES = 500


def cases() -> Iterator[Case]:
    for groups in GOALS:
        peer = "plug-in" if groups == MILLION else "nutpie"
        for shape in SHAPES:
            name = f"shrink {groups} groups, {shape}"
            yield Case(f"{name} ({peer})", partial(from_arrays, shape, groups))
    for shape in SHAPES:
        yield Case(f"shrink {MILLION} groups, {shape}, memory", partial(memory, shape))
    for outcome in ("counts", "estimates", "means"):
        name = f"shrink {MILLION} groups of {outcome} (our own rates)"
        yield Case(name, partial(against_rates, outcome))
    for groups in GOALS:
        for library in ("pandas", "polars"):
            name = f"shrink {groups} groups, typical, {library} frame"
            yield Case(name, partial(from_frame, library, groups))


def against_rates(outcome: str) -> Outcome:
    """A million groups of another outcome, no two alike, may take 3x a million rates."""
    rng = np.random.default_rng(5)
    sizes = rng.lognormal(4, 1, MILLION)
    truths = rng.gamma(3, 0.03, MILLION) if outcome == "counts" else rng.normal(5, 0.2, MILLION)
    n = np.ceil(sizes)
    noisy = rng.normal(truths, n**-0.5)
    data = {
        "counts": {"events": rng.poisson(truths.clip(0) * sizes), "exposure": sizes},
        "estimates": {"estimate": rng.normal(truths, sizes**-0.5), "se": sizes**-0.5},
        "means": {"mean": noisy, "sd": np.sqrt(rng.chisquare(n) / n), "n": n},
    }[outcome]

    def ours():
        posterior = po.shrink(**data).posterior
        return posterior.mean(), *posterior.interval(0.95)

    def covers(answer) -> bool:
        return bool(abs(np.mean((answer[1] < truths) & (truths < answer[2])) - 0.95) < 1e-3)

    rates = best_time(partial(shrink_arrays, *counts("typical", MILLION)))
    return race(ours, rates, 1 / 3, covers)


def from_arrays(shape: str, groups: int) -> Outcome:
    ours = partial(shrink_arrays, *counts(shape, groups))
    return race(ours, peer_seconds(shape, groups), GOALS[groups], partial(check, shape, groups))


def from_frame(library: str, groups: int) -> Outcome:
    y, n = counts("typical", groups)
    frame = importlib.import_module(library).DataFrame({"id": np.arange(groups), "y": y, "n": n})

    def ours():
        table = po.shrink(frame, by="id", successes="y", trials="n").table()
        return [table[name].to_numpy() for name in ("mean", "low", "high")]

    seconds = peer_seconds("typical", groups)
    return race(ours, seconds, GOALS[groups], partial(check, "typical", groups))


def memory(shape: str) -> Outcome:
    peak, answer = peak_megabytes(partial(shrink_arrays, *counts(shape, MILLION)))
    figures = "", "", f"{peak:.0f} MB", f"{MOST_MEGABYTES} MB"
    return Outcome(*figures, met=peak < MOST_MEGABYTES, correct=check(shape, MILLION, answer))


def shrink_arrays(successes, trials):
    posterior = po.shrink(successes=successes, trials=trials).posterior
    return posterior.mean(), *posterior.interval(0.95)


def check(shape: str, groups: int, answer) -> bool:
    return bool(np.isfinite(answer).all()) and reference(shape, groups).matches(*answer)


@cache
def reference(shape: str, groups: int):
    # Imported late, to keep SciPy's optimisers out of the process whose memory is measured.
    from benchmarks.references.hierarchy import Hierarchy

    return Hierarchy(*counts(shape, groups))


@cache
def peer_seconds(shape: str, groups: int) -> float:
    y, n = counts(shape, groups)
    if groups == MILLION:
        return best_time(partial(plug_in, y, n))
    import nutpie

    model = compiled_model(groups).with_data(y=y, n=n)
    quietly = {"progress_bar": False, "return_raw_trace": True}
    return best_time(lambda: nutpie.sample(model, chains=4, draws=1000, seed=1, **quietly))


@cache
def compiled_model(groups: int):
    """The same model and hyperprior in PyMC."""
    import nutpie
    import pymc as pm

    y, n = counts("typical", groups)
    with pm.Model() as model:
        mean = pm.Uniform("mean", 0, 1)
        concentration = pm.Uniform("spread", 0, 1) ** -2 - 1
        rate = pm.Beta("rate", mean * concentration, (1 - mean) * concentration, shape=groups)
        pm.Binomial("successes", pm.Data("n", n), rate, observed=pm.Data("y", y))
    return nutpie.compile_pymc_model(model)


def plug_in(y, n):
    """Empirical Bayes as it is usually written, started from the pooled rate."""
    from scipy import optimize, special, stats

    def loss(log_ab):
        a, b = np.exp(log_ab)
        return special.betaln(a, b) - special.betaln(a + y, b + n - y).mean()

    pooled = y.sum() / n.sum()
    a, b = np.exp(optimize.minimize(loss, np.log([10 * pooled, 10 * (1 - pooled)])).x)
    return [stats.beta.ppf(p, a + y, b + n - y) for p in (0.025, 0.975)]
