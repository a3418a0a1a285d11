"""`average`: inclusion probabilities and mean coefficients, against BMS's enumeration."""

import io
import time
from collections.abc import Iterator
from functools import cache, partial
from itertools import combinations
from math import comb

import numpy as np
from scipy import special

import posterity as po
from benchmarks.harness import TOLERANCE, Case, Outcome, peak_megabytes, race, run_r

# Rows, the size of the five true weights, and the correlation between any two columns.
SHAPES = {"typical": (200, 0.4, 0.3), "no signal": (60, 0.0, 0.0), "strong": (5000, 3.0, 0.9)}
ROWS = [(18, "typical"), (19, "no signal"), (20, "strong")]
MEGABYTES = 1000

BMS = """
suppressMessages(library(BMS))
d <- read.table(file("stdin"))
seconds <- system.time(fit <- bms(d, mcmc = "enumerate", user.int = FALSE))[["elapsed"]]
cat(seconds, coef(fit, order.by.pip = FALSE)[, 1:2])
"""


def cases() -> Iterator[Case]:
    for terms, shape in ROWS:
        for prior in ("zs", "g", "hyper-g", "bic"):
            name = f"average {terms} terms, {shape}, {prior} (BMS)"
            yield Case(name, partial(row, terms, shape, prior))
    yield Case("average 30 terms, memory", memory)


def data(terms: int, shape: str):
    rows, size, correlation = SHAPES[shape]
    rng = np.random.default_rng(terms)
    x = rng.normal(size=(rows, terms)) * np.sqrt(1 - correlation)
    x += rng.normal(size=(rows, 1)) * np.sqrt(correlation)
    return x, size * x[:, 2:17:3] @ [1, -1, 1, 1, -1] + rng.normal(size=rows)


def summaries(x, y, prior):
    r = po.average(x, y, prior=prior)
    return r.inclusion, r.coefficients.mean()


def row(terms: int, shape: str, prior: str) -> Outcome:
    x, y = data(terms, shape)
    seconds, theirs = bms(terms, shape)

    def check(ours) -> bool:
        # BMS's default prior is "g". Brute force checks the others, on the first ten terms.
        if prior != "g":
            ours = summaries(x[:, :10], y, prior)
        expected = theirs if prior == "g" else brute_force(x[:, :10], y, prior)
        return np.allclose(ours, expected, rtol=0, atol=TOLERANCE)

    return race(partial(summaries, x, y, prior), seconds, 200, check)


@cache
def bms(terms: int, shape: str):
    x, y = data(terms, shape)
    np.savetxt(rows := io.StringIO(), np.column_stack([y, x]))
    seconds, *answers = map(float, run_r(BMS, rows.getvalue()).split())
    return seconds, np.reshape(answers, (2, terms))


def brute_force(x, y, prior):
    (n, p), x, y = x.shape, x - x.mean(axis=0), y - y.mean()
    g = np.exp(np.arange(-40, 60, 0.1))
    density = -0.5 * np.log(g) - n / (2 * g) if prior == "zs" else np.log(g) - 1.5 * np.log1p(g)
    logs, answers = [], []
    for model in (list(model) for k in range(p + 1) for model in combinations(range(p), k)):
        k, weights = len(model), np.zeros(p)
        weights[model] = np.linalg.lstsq(x[:, model], y)[0]
        left = np.square(y - x @ weights).sum() / (y @ y)
        given = density + (n - 1 - k) / 2 * np.log1p(g) - (n - 1) / 2 * np.log1p(g * left)
        log_bf, shrinkage = special.logsumexp(given), special.softmax(given) @ (g / (1 + g))
        if prior == "bic":
            log_bf, shrinkage = -n / 2 * np.log(left) - k / 2 * np.log(n), 1.0
        logs.append(log_bf - np.log(comb(p, k)))
        answers.append([np.isin(range(p), model), shrinkage * weights])
    return np.tensordot(special.softmax(logs), answers, 1)


def every_model():
    start = time.perf_counter()
    described = po.average(*data(30, "typical")).to_dict()
    return time.perf_counter() - start, described


def memory() -> Outcome:
    megabytes, (seconds, described) = peak_megabytes(every_model)
    search = po.average(*data(30, "typical"), method="search")
    inclusion = [term["inclusion"] for term in described["tables"]["terms"]]
    agree = np.allclose(inclusion, search.inclusion, rtol=0, atol=2 * search.error)
    figures = f"{seconds:.0f} s", "", f"{megabytes:.0f} MB", f"{MEGABYTES} MB"
    return Outcome(*figures, megabytes < MEGABYTES, agree and described["model_count"] == 2**30)
