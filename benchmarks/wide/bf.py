"""Every Bayes-factor test, through arrays, frames, files and the command line, and what follows."""

from functools import partial

import numpy as np
import polars as pl

import posterity as po
from benchmarks.trials import log_uniform
from benchmarks.wide import Job, command


def table(size, rng):
    row, (x, z, noise) = np.arange(size), rng.normal(size=(3, size))
    columns = {
        "x": x,
        "z": z,
        "y": 0.1 * x + noise,
        "id": row // 2,
        "won": rng.integers(2, size=size),
    }
    labels = {"arm": row % 2, "b": row // 2 % 3, "c": row // 6 % 2, "site": row // 20}
    return pl.DataFrame(columns | labels)


ON_ROWS = {
    "t by group": lambda d: po.bf.ttest(d, "y", by="arm"),
    "t by subject": lambda d: po.bf.ttest(d, "y", by="arm", subject="id", paired=True),
    "t within labels": lambda d: po.bf.ttest(d, "y", by="arm", within="site"),
    "correlation": lambda d: po.bf.correlation(d, "x", "y"),
    "every pair": lambda d: po.bf.correlation(d, ["x", "y", "z", "won"]),
    "proportions": lambda d: po.bf.proportions(d, "won", by="arm"),
    "contingency": lambda d: po.bf.contingency(d, rows="b", columns="won"),
    "ANOVA, two factors": lambda d: po.bf.anova(d, "y ~ arm * b").table(),
    "ANOVA, three factors": lambda d: po.bf.anova(d, "y ~ arm * b * c").table(),
    "ANOVA, repeated": lambda d: po.bf.anova(d, "y ~ arm", subject="id"),
    "regression": lambda d: po.bf.regression(d, "y ~ x + z + C(b)", "x"),
}
BATCHES = {
    "t, one-sided": lambda t, n: po.bf.ttest(t=t, n=n, alternative="greater"),
    "t, interval null": lambda t, n: po.bf.ttest(t=t, n=n, null_interval=(-0.1, 0.1)),
    "t, either variance": lambda t, n: po.bf.ttest(
        mean=t / n**0.5, sd=1, n=n, mean2=0, sd2=2, n2=n
    ),
    "correlation": lambda t, n: po.bf.correlation(r=t / np.sqrt(n + t * t), n=n),
    "proportion": lambda t, n: po.bf.proportion(n // 2, n),
    "rates": lambda t, n: po.bf.rates(np.column_stack([n, n + 1])),
    "2 × 2 tables": lambda t, n: po.bf.contingency(n[:, None, None] + np.eye(2)),
}
FOLLOWING = {
    "JSON": lambda result, _: result.to_dict(),
    "checks": lambda result, _: result.check(),
    "evidence over time": lambda result, _: result.by_rows(),
    "draws": lambda result, _: result.sample(),
    "save and load": lambda result, folder: (result.save(folder / "r"), po.load(folder / "r")),
    "report": lambda result, folder: result.report(folder / "report.html"),
}


def of_frame(test, size, rng, _folder):
    return partial(test, table(size, rng))


def of_file(test, size, rng, folder):
    table(size, rng).write_csv(folder / "rows.csv")
    return partial(test, folder / "rows.csv")


def of_command(size, rng, folder):
    table(size, rng).write_csv(folder / "rows.csv")
    return command("bf", "ttest", folder / "rows.csv", "--x", "y", "--by", "arm")


def of_batch(test, size, rng, _folder):
    return partial(test, rng.normal(0, 2, size), log_uniform(rng, 3, 1e9, size).round())


def following(test, step, size, rng, folder):
    return partial(step, test(table(size, rng)), folder)


def many_levels(size, rng, _folder):
    rows = {"y": rng.normal(size=10 * size), "a": np.arange(10 * size) % size}
    return lambda: po.bf.anova(rows, "y ~ a").to_dict()


def jobs():
    for name, test in ON_ROWS.items():
        yield Job(f"bf {name}, frame", partial(of_frame, test), 120, 20_000)
    for name in ("t by subject", "every pair", "ANOVA, two factors"):
        yield Job(f"bf {name}, CSV", partial(of_file, ON_ROWS[name]), 120, 20_000)
    yield Job("bf t, command", of_command, 120, 20_000)
    for name, test in BATCHES.items():
        yield Job(f"bf batch of {name}", partial(of_batch, test), 10, 100, "tests")
    tests = {"t": ON_ROWS["t by group"], "ANOVA": lambda d: po.bf.anova(d, "y ~ arm * b")}
    for name, test in tests.items():
        for job, step in FOLLOWING.items():
            yield Job(f"bf {name}: {job}", partial(following, test, step), 120, 20_000)
    yield Job("bf ANOVA of many levels: JSON", many_levels, 3, 20, "levels")
