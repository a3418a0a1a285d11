"""Bayes-factor tests against their twins in R's BayesFactor, and a batch against pingouin.

R times itself, so its start-up does not count. Each pair has the same data and the same prior.
`python -m benchmarks.cases.bf` prints both programs' answers, as the manual's table has them.
"""

import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, race

BATCH = 50_000
TIMED = """
suppressMessages(library(BayesFactor))
x <- c({x}); y <- c({y}); small <- matrix(c({small}), 2); large <- matrix(c({large}), 3)
work <- function() suppressMessages({call})
answer <- work()@bayesFactor$bf[1]
seconds <- min(replicate(800, {{ start <- Sys.time(); work(); as.numeric(Sys.time() - start) }}))
cat(format(c(answer, seconds), digits = 15))
"""

_rng = np.random.default_rng(7)
X = _rng.normal(0.4, 1, 60)
Y = 0.3 * X + _rng.normal(0, 1, 60)
SMALL, LARGE = _rng.poisson([[30, 15], [20, 28]]), _rng.poisson(25, (3, 4))


class Twin(NamedTuple):
    """One test in both programs, the ratio of times to reach, and how closely they must agree."""

    ours: Callable[[], Any]
    call: str
    goal: float = 2
    tolerance: float = 1e-6


TWINS = {
    "t, one sample": Twin(lambda: po.bf.ttest(X), "ttestBF(x)", 10),
    "t, paired": Twin(lambda: po.bf.ttest(X, Y, True), "ttestBF(x, y, paired = TRUE)", 10),
    "t, equal variances": Twin(lambda: po.bf.ttest(X, Y, equal_var=True), "ttestBF(x, y)", 10),
    "t, one-sided": Twin(
        lambda: po.bf.ttest(X, alternative="less"), "ttestBF(x, nullInterval = c(-Inf, 0))"
    ),
    "t, interval null": Twin(
        lambda: po.bf.ttest(X, null_interval=(-0.1, 0.1)),
        "{b <- ttestBF(x, nullInterval = c(-0.1, 0.1)); b[2] / b[1]}",
    ),
    "correlation": Twin(lambda: po.bf.correlation(X, Y, kappa=1 / 3), "correlationBF(x, y)"),
    "correlation, one-sided": Twin(
        lambda: po.bf.correlation(X, Y, "greater", kappa=1 / 3),
        "correlationBF(x, y, nullInterval = c(0, 1))",
        tolerance=1e-2,  # R's one-sided factor is approximate
    ),
    "proportion": Twin(
        lambda: po.bf.proportion(115, 200, scale=0.5), "proportionBF(115, 200, 0.5)"
    ),
    "two proportions": Twin(
        lambda: po.bf.proportions(SMALL[:, 0], SMALL.sum(axis=1)),
        "contingencyTableBF(small, 'indepMulti', 'rows')",
    ),
    **{
        f"table, {plan}": Twin(
            partial(po.bf.contingency, table, plan), f"contingencyTableBF({arguments})"
        )
        for plan, table, arguments in [
            ("poisson", LARGE, "large, 'poisson'"),
            ("joint", LARGE, "large, 'jointMulti'"),
            ("rows", LARGE, "large, 'indepMulti', 'rows'"),
            ("columns", LARGE, "large, 'indepMulti', 'cols'"),
            ("hypergeometric", SMALL, "small, 'hypergeom'"),
        ]
    },
}


def cases() -> Iterator[Case]:
    for name, twin in TWINS.items():
        yield Case(f"bf {name}", partial(against_r, twin))
    yield Case("bf t, both variance models, against R's one", averaged)
    yield Case(f"bf t, {BATCH:,} in a call", batch)


def in_r(call: str) -> tuple[float, float]:
    """R's log Bayes factor, and its best time."""
    data = {"x": X, "y": Y, "small": SMALL.T, "large": LARGE.T}
    script = TIMED.format(call=call, **{k: ",".join(map(str, v.flat)) for k, v in data.items()})
    done = subprocess.run(
        ["Rscript", "-"], input=script, capture_output=True, text=True, check=True
    )
    answer, seconds = map(float, done.stdout.split())
    return answer, seconds


def against_r(twin: Twin) -> Outcome:
    answer, seconds = in_r(twin.call)
    return race(twin.ours, seconds, twin.goal, lambda r: abs(r.log_bf - answer) < twin.tolerance)


def averaged() -> Outcome:
    """R has no such model, so the answer is checked by integrating over δ instead of over g."""
    other = po.bf.ttest(X, Y, prior=po.StudentT(1, 1e-300, 0.5**0.5)).log_bf
    ours = partial(po.bf.ttest, X, Y)
    return race(ours, in_r("ttestBF(x, y)")[1], 10, lambda r: abs(r.log_bf - other) < 1e-6)


def batch() -> Outcome:
    from pingouin import bayesfactor_ttest

    rng, tried = np.random.default_rng(BATCH), 1000
    t, n = 2 * rng.normal(size=BATCH), rng.integers(5, 500, BATCH)
    pairs = list(zip(t[:tried].tolist(), n[:tried].tolist(), strict=True))

    def peer() -> list[float]:
        return [bayesfactor_ttest(*pair, r=0.5**0.5) for pair in pairs]

    def check(result: Any) -> bool:
        return np.allclose(result.log_bf[:tried], np.log(peer()), rtol=0, atol=1e-6)

    return race(lambda: po.bf.ttest(t=t, n=n), best_time(peer) * BATCH / tried, 30, check)


if __name__ == "__main__":
    for name, twin in TWINS.items():
        ours, theirs = twin.ours().log_bf, in_r(twin.call)[0]
        print(f"| {name} | {ours:.7f} | {theirs:.7f} | {abs(ours - theirs):.0e} |")
