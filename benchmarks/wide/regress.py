"""Regressions and averages: each family, prior and interface, and what follows a fit."""

from functools import partial

import numpy as np

import posterity as po
from benchmarks.wide import Job, command

FORMULA = "y ~ a + b + g"
FOLLOW_UPS = {
    "JSON": lambda r, _t, _f: r.to_dict(),
    "hpd": lambda r, _t, _f: r.coefficients.hpd(),
    "draws": lambda r, _t, _f: r.sample(),
    "check": lambda r, _t, _f: r.check(),
    "report": lambda r, _t, folder: r.report(folder / "report.html"),
    "update": lambda r, rows, _f: r.update(rows),
    "save and load": lambda r, _t, folder: (r.save(folder / "r.json"), po.load(folder / "r.json")),
}


def table(size, rng, family="normal", levels=5):
    a, b, noise = rng.normal(size=(3, size))
    g = rng.permutation(size) % levels
    eta = 0.5 * a + 0.3 * np.sin(g)
    y = {"normal": eta + noise, "logistic": eta > noise, "poisson": rng.poisson(np.exp(eta))}
    return {"a": a, "b": b, "g": np.char.add("g", g.astype(str)), "y": 1.0 * y[family]}


def fit(verb, formula, options, size, rng, _folder):
    rows = table(size, rng, options.get("family", "normal"))
    return lambda: verb(rows, formula, **options).to_dict()


def levels(family, size, rng, _folder):
    rows = table(100 * size, rng, family, size)
    return lambda: po.regress(rows, FORMULA, family=family).to_dict()


def columns(verb, options, size, rng, _folder):
    x = rng.normal(size=(2_000, size))
    y = x[:, :3].sum(axis=1) + rng.normal(size=2_000)
    return lambda: verb(x, y > 0 if "family" in options else y, **options).to_dict()


def afterwards(verb, options, work, size, rng, folder):
    rows = table(size, rng, options.get("family", "normal"))
    return partial(work, verb(rows, FORMULA, **options), rows, folder)


def after_levels(work, size, rng, folder):
    rows = table(100 * size, rng, levels=size)
    return partial(work, po.regress(rows, FORMULA), rows, folder)


def predictions(verb, options, size, rng, _folder):
    result = verb(table(200, rng, options.get("family", "normal")), FORMULA, **options)
    return partial(result.predictions, table(size, rng))


def through(interface, size, rng, folder):
    import pandas as pd

    frame, path = pd.DataFrame(table(size, rng)), folder / "rows.csv"
    if interface == "frame":
        return lambda: po.regress(frame, FORMULA).table()
    frame.to_csv(path, index=False)
    return command("regress", path, FORMULA)


def jobs():
    models = {family: (po.regress, {"family": family}) for family in ("logistic", "poisson")}
    models = {"regress": (po.regress, {}), **models, "average": (po.average, {})}
    for name, (verb, options) in models.items():
        yield Job(f"{name}, fit", partial(fit, verb, FORMULA, options), 50, 50_000)
        yield Job(f"{name}, predictions", partial(predictions, verb, options), 10, 1_000)
        for follow_up, work in FOLLOW_UPS.items() if name != "poisson" else ():
            yield Job(f"{name}, {follow_up}", partial(afterwards, verb, options, work), 50, 20_000)
        if verb is po.regress:
            loo = partial(afterwards, verb, options, lambda r, _t, _f: r.loo())
            yield Job(f"{name}, loo", loo, 50, 10_000)
    yield Job(
        "regress, poly * factor", partial(fit, po.regress, "y ~ poly(a, 3) * g", {}), 50, 50_000
    )
    for verb in (po.evidence_by_degree, po.evidence_by_strength):
        yield Job(verb.__name__, partial(fit, verb, FORMULA, {}), 50, 50_000)
    for interface in ("frame", "command"):
        yield Job(f"regress, {interface}", partial(through, interface), 50, 20_000)
    yield Job("regress, levels", partial(levels, "normal"), 3, 100, "levels")
    yield Job("logistic, levels", partial(levels, "logistic"), 3, 30, "levels")
    for follow_up, work in FOLLOW_UPS.items():
        yield Job(f"regress, levels, {follow_up}", partial(after_levels, work), 3, 30, "levels")
    for prior in ("ridge", "flat", "zs", "normal(0, 1)", "ard", "point(0) + normal(0, 1)"):
        work = partial(columns, po.regress, {"prior": prior})
        yield Job(f"regress, columns, {prior}", work, 3, 30, "columns")
    yield Job("logistic, columns", partial(columns, *models["logistic"]), 3, 30, "columns")
    yield Job("average, columns", partial(columns, po.average, {}), 3, 4, "columns")
