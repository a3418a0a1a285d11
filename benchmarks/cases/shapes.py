"""A learned shape with a point mass, against ashr on 100,000 estimates.

ashr is timed at its defaults and with normal components, and the faster counts. The second is the
same model as ours, so it is also the reference. `ASHR_RSCRIPT` names an Rscript that has ashr.
"""

import io
import os
from collections.abc import Iterator
from functools import partial

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, race, run_r

ESTIMATES = 100_000
GOAL = 2
# The likelihood is nearly flat between similar components, so two searches end a little apart.
AGREEMENT = 1e-3
EFFECTS = {
    "mostly null": lambda rng, n: rng.normal(0, 3, n) * (rng.random(n) < 0.2),
    "heavy tails": lambda rng, n: rng.standard_t(2, n) * (rng.random(n) < 0.7),
}

ASHR = """
d <- read.table(file("stdin"))
invisible(ashr::ash(d$V1[1:100], d$V2[1:100]))
default <- system.time(ashr::ash(d$V1, d$V2))[["elapsed"]]
normal <- system.time(fit <- ashr::ash(d$V1, d$V2, mixcompdist = "normal"))[["elapsed"]]
cat(min(default, normal), "\\n")
found <- fit$result[c("PosteriorMean", "PosteriorSD", "lfdr", "lfsr", "qvalue")]
write.table(found, row.names = FALSE, col.names = FALSE)
"""


def cases() -> Iterator[Case]:
    for name in EFFECTS:
        yield Case(f"shape, 100,000 estimates, {name} (ashr)", partial(row, name))


def row(name: str) -> Outcome:
    rng = np.random.default_rng(len(name))
    se = rng.lognormal(0, 0.4, ESTIMATES)
    y = rng.normal(EFFECTS[name](rng, ESTIMATES), se)
    seconds, expected = ashr(y, se)
    return race(partial(summaries, y, se), seconds, GOAL, partial(agree, expected))


def summaries(y, se):
    r = po.shrink(estimate=y, se=se, null=0)
    return r.posterior.mean(), r.posterior.std(), r.prob_null, r.prob_wrong_sign, r.q_value


def agree(expected, found) -> bool:
    return np.allclose(found, expected, rtol=0, atol=AGREEMENT)


def ashr(y, se):
    rows = "".join(f"{a} {b}\n" for a, b in zip(y, se, strict=True))
    answer = run_r(ASHR, rows, os.environ.get("ASHR_RSCRIPT", "Rscript"))
    seconds, _, table = answer.partition("\n")
    return float(seconds), np.loadtxt(io.StringIO(table)).T
