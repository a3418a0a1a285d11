"""`compare` for each outcome, option and interface, and what follows a fit."""

from functools import partial

import numpy as np
import pandas as pd

import posterity as po
from benchmarks.trials import log_uniform
from benchmarks.wide import Job, command

ROW_OUTCOMES = {
    "0/1 rows": {"successes": "ordered"},
    "counts by user": {"successes": "clicks", "trials": "views"},
    "events by date": {"events": "clicks", "exposure": "views", "date": "day"},
    "CUPED": {"value": "spend", "covariate": "before"},
    "ratio and guardrail": {"value": "clicks", "per": "views", "guardrails": "value=spend"},
}
TRIALS = {
    "typical": lambda rng, shape: (np.full(shape, 5_000), 0.1),
    "sparse": lambda rng, shape: (np.full(shape, 1_000), 0.002),
    "huge": lambda rng, shape: (np.full(shape, 10**12), 0.1),
    "unbalanced": lambda rng, shape: (log_uniform(rng, 10, 1e8, shape).astype(np.int64), 0.2),
}
FOLLOW_UPS = {
    "check": lambda result, _: result.check(),
    "draws": lambda result, _: result.sample(1_000, 0),
    "report": lambda result, folder: result.report(folder / "page.html"),
    "save and load": lambda r, folder: (r.save(folder / "r.json"), po.load(folder / "r.json")),
}


def counts(kind, rng, shape):
    trials, rate = TRIALS[kind](rng, shape)
    return {"successes": rng.binomial(trials, rate), "trials": trials}


def users(size, rng):
    views, before = rng.integers(1, 30, size), rng.normal(size=size)
    columns = {"arm": rng.choice(["A", "B", "C"], size), "day": rng.integers(14, size=size)}
    columns |= {"views": views, "clicks": rng.binomial(views, 0.1), "before": before}
    columns |= {"ordered": rng.binomial(1, 0.1, size), "spend": rng.normal(20 + before)}
    return pd.DataFrame(columns)


def from_frame(keywords, size, rng, _folder):
    frame = users(size, rng)
    return lambda: po.compare(frame, by="arm", control="A", **keywords).to_dict()


def from_file(suffix, size, rng, folder):
    path = folder / f"users.{suffix}"
    getattr(users(size, rng), f"to_{suffix}")(path, index=False)
    flags = "--by arm --successes clicks --trials views --control A --json"
    return command("compare", path, *flags.split())


def experiments(kind, keywords, size, rng, _folder):
    data = counts(kind, rng, (size, 2))
    return lambda: po.compare(**data, control=0, **keywords).table()


def means(keywords, size, rng, _folder):
    mean = rng.normal(20, 0.5, (size, 2))
    return lambda: po.compare(mean=mean, sd=5, n=100, control=0, **keywords).table()


def arms(kind, size, rng, _folder):
    data = counts(kind, rng, size)
    return lambda: po.compare(**data, control=0).table()


def segments(count, size, rng, _folder):
    data = counts("typical", rng, (size, count))
    return lambda: po.compare(**data, within=np.arange(size)).table()


def after(follow_up, size, rng, folder):
    return partial(follow_up, po.compare(**counts("typical", rng, (size, 2)), control=0), folder)


def jobs():
    for name, keywords in ROW_OUTCOMES.items():
        yield Job(f"compare, frame, {name}", partial(from_frame, keywords), 1_000, 100_000)
    for suffix in ("csv", "parquet"):
        yield Job(f"compare, command, {suffix}", partial(from_file, suffix), 1_000, 100_000)
    for kind in TRIALS:
        yield Job(f"compare, {kind} lifts", partial(experiments, kind, {}), 1, 200, "experiments")
        yield Job(f"compare, {kind} arms", partial(arms, kind), 5, 100, "arms")
    options = {
        "margin": 0.01,
        "control_prior": "0.8*beta(10,90)+0.2*beta(1,1)",
        "past": "normal(0,0.1)",
    }
    for keyword, given in options.items():
        job = partial(experiments, "typical", {keyword: given})
        yield Job(f"compare, {keyword}", job, 1, 100, "experiments")
    for name, keywords in (("means", {}), ("means with a prior", {"prior": "normal(20,2)"})):
        yield Job(f"compare, {name}", partial(means, keywords), 1, 50, "experiments")
    for count in (2, 5):
        yield Job(f"compare, segments of {count} arms", partial(segments, count), 3, 30, "segments")
    for name, follow_up in FOLLOW_UPS.items():
        yield Job(f"compare, {name}", partial(after, follow_up), 1, 200, "experiments")
