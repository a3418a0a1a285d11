"""`meta`, `rank` and `borrow`, and what follows each."""

from functools import partial

import numpy as np
import pandas as pd
from scipy import special

import posterity as po
from benchmarks.trials import log_uniform
from benchmarks.wide import Job, command

ESTIMATES = {"estimate": "y", "se": "se"}
RATES = {"successes": "a", "trials": "n"}
COUNTS = RATES | {"control_successes": "c", "control_trials": "m"}
MEANS = {"mean": "y", "sd": "se", "n": "n"}
MEANS |= {"control_mean": "x", "control_sd": "se", "control_n": "m"}

# Each fit, with its usual number of studies or groups.
FITS = {
    "meta, estimates": (partial(po.meta, **ESTIMATES), 10_000),
    "meta, risk ratios": (partial(po.meta, **COUNTS, measure="rr"), 10_000),
    "meta, standardised means": (partial(po.meta, **MEANS, measure="smd"), 10_000),
    "meta, regression": (partial(po.meta, **ESTIMATES, covariates="x"), 1_000),
    "meta, leave one out": (partial(po.meta, **ESTIMATES, leave_one_out=True), 50),
    "meta, exact proportions": (partial(po.meta, **RATES), 50),
    "meta, exact odds ratios": (partial(po.meta, **COUNTS), 50),
    "meta, exact regression": (partial(po.meta, **COUNTS, covariates="x"), 50),
    "rank, estimates": (partial(po.rank, **ESTIMATES, top=3, above=0), 10_000),
    "rank, rates": (partial(po.rank, **RATES, top=3), 10_000),
    "rank, covariates": (partial(po.rank, **ESTIMATES, covariates="x"), 1_000),
    "borrow, rates": (partial(po.borrow, **RATES), 1_000),
    "borrow, estimates": (partial(po.borrow, **ESTIMATES), 1_000),
}
FOLLOWED = ("meta, estimates", "meta, exact odds ratios", "rank, estimates", "borrow, rates")
FOLLOW_UPS = {
    "check": lambda result, _: result.check(),
    "plot": lambda result, folder: result.plot(path=folder / "plot.png"),
    "report": lambda result, folder: result.report(folder / "report.html"),
    "100 draws": lambda result, _: result.sample(100, 0),
    "save": lambda result, folder: result.save(folder / "saved.json"),
}


def table(size, rng):
    """All-distinct studies, from sparse counts to huge ones."""
    n, m = log_uniform(rng, 10, 1e6, (2, size)).astype(int)
    effects, se = rng.normal(0.3, 0.3, size), rng.lognormal(-1.3, 0.6, size)
    a, c = rng.binomial([n, m], special.expit([effects - 3, np.full(size, -3)]))
    x, y = rng.normal(size=size), rng.normal(effects, se)
    return {"y": y, "se": se, "x": x, "a": a, "n": n, "c": c, "m": m}


def fitting(fit, size, rng, _folder):
    frame = pd.DataFrame(table(size, rng))
    return lambda: fit(frame).describe()


def following(fit, follow_up, size, rng, folder):
    result = fit(table(size, rng))
    result.describe()
    return partial(follow_up, result, folder)


def from_a_file(verb, size, rng, folder):
    pd.DataFrame(table(size, rng)).to_csv(folder / "rows.csv", index=False)
    return command(verb, folder / "rows.csv", "--estimate", "y", "--se", "se", "--json")


def jobs():
    for name, (fit, usual) in FITS.items():
        yield Job(name, partial(fitting, fit), 8, usual, "groups")
    for name in FOLLOWED:
        fit, usual = FITS[name]
        for after, follow_up in FOLLOW_UPS.items():
            yield Job(f"{name}, {after}", partial(following, fit, follow_up), 8, usual, "groups")
    for verb in ("meta", "rank", "borrow"):
        yield Job(f"posterity {verb}, JSON", partial(from_a_file, verb), 8, 1_000, "groups")
