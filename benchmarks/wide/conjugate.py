"""The conjugate fits, `estimate`, `select` and `custom`, and saving their results."""

from functools import partial

import numpy as np
import pandas as pd

import posterity as po
from benchmarks.trials import log_uniform
from benchmarks.wide import Job, command

MIXTURE = "0.5*beta(2,20) + 0.3*beta(9,9) + 0.2*point(0.5)"
RATES = {"by": "group", "successes": "y", "trials": "n"}


def table(size, rng):
    """All-distinct groups, from sparse to huge counts."""
    n = log_uniform(rng, 1, 1e9, size).astype(np.int64)
    y, x = rng.binomial(n, rng.random(size)), rng.normal(size=size)
    group = np.strings.add("g", rng.permutation(size).astype(str)).astype(object)
    return {"group": group, "y": y, "n": n, "x": x, "wait": abs(x), "kind": y % 7}


FITS = {
    "binomial": lambda t: po.binomial(t["y"], t["n"]),
    "binomial, mixture prior": lambda t: po.binomial(t["y"], t["n"], MIXTURE),
    "binomial, pooled": lambda t: po.binomial(t["y"], t["n"], axis=0),
    "bernoulli": lambda t: po.bernoulli(t["y"] % 2),
    "categorical": lambda t: po.categorical(t["kind"]),
    "multinomial": lambda t: po.multinomial(np.c_[t["y"], t["n"], t["kind"]]),
    "poisson": lambda t: po.poisson(t["y"], t["n"], "gamma(1,1)"),
    "exponential": lambda t: po.exponential(t["wait"]),
    "normal": lambda t: po.normal(t["x"]),
    "normal, known sd": lambda t: po.normal(t["x"], 1),
    "mvnormal": lambda t: po.mvnormal(np.c_[t["x"], t["wait"]]),
    "estimate, rates": lambda t: po.estimate(t, **RATES),
    "estimate, means of a frame": lambda t: po.estimate(
        pd.DataFrame(t), by="group", estimate="x", se="n", prior="normal(0,1)"
    ),
    "select": lambda t: po.select([po.binomial(t["y"], t["n"], p) for p in (None, MIXTURE)]),
}

FOLLOW_UPS = {
    "check": lambda fit, _: fit.check(),
    "plot": lambda fit, folder: fit.plot(path=folder / "plot.png", region="hpd"),
    "report": lambda fit, folder: fit.report(folder / "report.html"),
    "10 draws": lambda fit, _: fit.sample(10, 0),
    "save": lambda fit, folder: fit.save(folder / "saved.json"),
    "merge": lambda fit, _: fit.merge(fit),
}


def fitting(fit, size, rng, _folder):
    rows = table(size, rng)
    return lambda: fit(rows).table()


def following(follow_up, size, rng, folder):
    return partial(follow_up, po.estimate(table(size, rng), **RATES), folder)


def saved(size, rng, folder):
    po.estimate(table(size, rng), **RATES).save(folder / "saved.json")
    return folder / "saved.json"


def updating(size, rng, folder):
    path = saved(size, rng, folder)
    pd.DataFrame(table(size, rng)).to_csv(folder / "new.csv", index=False)
    return command("update", path, folder / "new.csv", "--save", path)


def many_updates(size, rng, _folder):
    def work():
        fit = po.binomial(0, 0)
        for y in rng.binomial(9, 0.3, size).tolist():
            fit = fit.update(y, 9)
        return fit.log_evidence

    return work


def logistic(size, rng, _folder):
    signed = rng.normal(0.3, 1, (2, size))

    def log_likelihood(*slopes):
        return -np.logaddexp(0, -np.stack(slopes, axis=-1) @ signed).sum(axis=-1)

    return lambda: po.custom(log_likelihood, [po.Normal(0, 5)] * 2).table()


def jobs():
    for name, fit in FITS.items():
        yield Job(f"{name}, table", partial(fitting, fit), 10, 10_000)
    for name, follow_up in FOLLOW_UPS.items():
        yield Job(f"estimate, {name}", partial(following, follow_up), 10, 100_000, "groups")
    yield Job(
        "estimate, load", lambda *given: partial(po.load, saved(*given)), 10, 100_000, "groups"
    )
    yield Job("posterity update", updating, 10, 10_000, "groups")
    yield Job("binomial, updates, evidence", many_updates, 10, 300, "updates")
    yield Job("custom, two parameters, table", logistic, 10, 100)
