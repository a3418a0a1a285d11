"""`shrink`: every outcome, method and interface, and what follows a fit."""

import json
from functools import partial

import numpy as np
import pandas as pd

import posterity as po
from benchmarks.data import SHAPES, counts
from benchmarks.wide import Job, command

OPTIONS = {
    "ml2": {"method": "ml2"},
    "every method": {"method": "all"},
    "arcsine": {"transform": "arcsine"},
    "one peak": {"shape": "peak"},
    "free shape": {"shape": "free"},
}
FOLLOW_UPS = {
    "hpd": lambda r, _: r.posterior.hpd(),
    "prob_greater": lambda r, _: r.prob_greater(0, 1),
    "check": lambda r, _: r.check(),
    "100 draws": lambda r, _: r.sample(100, 0),
    "plot": lambda r, folder: r.plot(path=folder / "plot.png"),
    "report": lambda r, folder: r.report(folder / "report.html"),
    "JSON": lambda r, _: json.dumps(r.to_dict()),
    "save and load": lambda r, folder: (r.save(folder / "r.json"), po.load(folder / "r.json")),
}


def simulate(outcome, groups, rng):
    if outcome in SHAPES:
        return dict(zip(("successes", "trials"), counts(outcome, groups), strict=True))
    n = rng.lognormal(4, 1, groups)
    huge, y = rng.integers(10**8, 10**9, groups), rng.normal(5, np.hypot(0.2, n**-0.5))
    return {
        "huge and alike": {"successes": rng.binomial(huge, 0.2), "trials": huge},
        "no successes": {"successes": 0 * huge, "trials": np.ceil(n)},
        "counts": {"events": rng.poisson(rng.gamma(3, 0.03 * n)), "exposure": n},
        "estimates": {"estimate": y, "se": n**-0.5},
        "means": {"mean": y, "sd": np.ones(groups), "n": np.ceil(n)},
    }[outcome]


def table(outcome, options, groups, rng, _folder):
    data = simulate(outcome, groups, rng)
    return lambda: po.shrink(**data, **options).table()


def with_covariates(outcome, groups, rng, folder):
    covariates = {"x": rng.normal(size=groups), "kind": np.arange(groups).astype(str).astype("U1")}
    return table(outcome, {"covariates": covariates}, groups, rng, folder)


def with_levels(outcome, verb, levels, rng, _folder):
    data, kind = simulate(outcome, 20_000, rng), (np.arange(20_000) % levels).astype(str)
    return lambda: verb(**data, covariates={"kind": kind}).table()


def follow_up(outcome, work, groups, rng, folder):
    return partial(work, po.shrink(**simulate(outcome, groups, rng)), folder)


def from_table(interface, groups, rng, folder):
    frame = pd.DataFrame({"id": np.arange(groups).astype(str), **simulate("typical", groups, rng)})
    if interface == "pandas":
        return lambda: po.shrink(frame, by="id", successes="successes", trials="trials").table()
    frame.to_csv(path := folder / "rates.csv", index=False)
    return command("shrink", path, "--by", "id", "--successes", "successes", "--trials", "trials")


def jobs():
    job = partial(Job, small=20, usual=10_000, unit="groups")
    for outcome in (*SHAPES, "huge and alike", "no successes", "counts", "estimates", "means"):
        yield job(f"shrink, {outcome}", partial(table, outcome, {}))
    for name, options in OPTIONS.items():
        yield job(f"shrink, {name}", partial(table, "typical", options))
    for outcome in ("typical", "counts", "estimates"):
        yield job(f"shrink, {outcome}, covariates", partial(with_covariates, outcome))
    for outcome, verb in (("typical", po.shrink), ("estimates", po.shrink), ("estimates", po.rank)):
        work = partial(with_levels, outcome, verb)
        yield Job(f"{verb.__name__}, {outcome}, by levels", work, 2, 5, "levels")
    for interface in ("pandas", "command line"):
        yield job(f"shrink, {interface}", partial(from_table, interface))
    for name, work in FOLLOW_UPS.items():
        yield job(f"shrink, then {name}", partial(follow_up, "typical", work))
    for outcome in ("no spread", "counts", "estimates"):
        for name in ("hpd", "check"):
            work = partial(follow_up, outcome, FOLLOW_UPS[name])
            yield job(f"shrink, {outcome}, then {name}", work)
