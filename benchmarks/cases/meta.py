"""`meta`: full Bayes with every interval, against metafor's plug-in `rma` and `blup`."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, race, run_r

GOALS = {10: 2, 1_000: 30}
SPREADS = {"typical": 0.3, "no spread": 0.0, "wide spread": 3.0}

METAFOR = """
suppressMessages(library(metafor))
d <- read.table(file("stdin"))
times <- c()
while (sum(times) < (if (length(times) >= 5) 1 else 2.5)) {
  start <- Sys.time()
  blup(rma(d$V1, sei = d$V2))
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}
cat(min(times))
"""


def cases() -> Iterator[Case]:
    for studies in GOALS:
        for shape, tau in SPREADS.items():
            yield Case(f"meta {studies} studies, {shape} (metafor)", partial(row, studies, tau))


def row(studies: int, tau: float) -> Outcome:
    from benchmarks.references.studies import Studies

    rng = np.random.default_rng(studies)
    se = rng.lognormal(-1.3, 0.5, studies)
    y = rng.normal(0.4, np.hypot(se, tau))
    ours = partial(every_interval, y, se)
    return race(ours, metafor_seconds(y, se), GOALS[studies], lambda a: Studies(y, se).matches(*a))


def every_interval(y, se):
    r = po.meta(estimate=y, se=se)
    return r.posterior.mean(), *(d.interval() for d in (r.posterior, r.mu, r.new_group, r.tau))


def metafor_seconds(y, se) -> float:
    rows = "".join(f"{a} {b}\n" for a, b in zip(y, se, strict=True))
    return float(run_r(METAFOR, rows))
