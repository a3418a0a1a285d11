"""Calls far past each limit, by the row of docs/limits.md. As a script, it prints each refusal."""

import json
import sys
from pathlib import Path

import numpy as np

import posterity as po

ROWS = 200_000
index = np.arange(ROWS)
normal = np.random.default_rng(0).normal
table = {"id": index, "x": normal(size=ROWS), "y": normal(size=ROWS), "won": index % 3 // 2}
table |= {f"m{levels}": index % levels for levels in (2, 3, 5, 7, 31, 37, 900, 901, 99_991)}
table |= {"half": index // 2, "ten": np.full(ROWS, 10)}
counts = {"successes": "won", "trials": "ten", "control_successes": "m3", "control_trials": "ten"}


def wide(columns, rows=20):
    return {f"x{i}": column for i, column in enumerate(normal(size=(columns, rows)))}


def file(text):
    Path("table.csv").write_text(text)
    return "table.csv"


CALLS = {
    "groups": lambda: po.shrink({"id": np.arange(5_000_001)}, by="id", events=1),
    "groups × categories": lambda: po.estimate(table, by="id", category="m99991"),
    "coefficients of covariates": lambda: po.shrink(
        table, by="id", events="won", covariates=["C(m99991)"]
    ),
    "arms": lambda: po.compare(table, by="id", successes="won"),
    "experiments × arms": lambda: po.compare(table, by="m901", experiment="id", successes="won"),
    "segments": lambda: po.compare(table, by="m2", within="m99991", successes="won"),
    "dates": lambda: po.compare(table, by="m2", date="half", successes="won"),
    "studies of counts": lambda: po.meta(table, **counts, measure="odds-ratio"),
    "characters of a formula": lambda: po.regress(table, "y ~ x" + " + x" * 10**6),
    "terms of a formula": lambda: po.regress(
        wide(41), "x40 ~ " + " * ".join(f"x{i}" for i in range(40))
    ),
    "columns of a design": lambda: po.regress(table, "y ~ factor(m900) * factor(m901)"),
    "levels of a factor": lambda: po.regress(table, "y ~ factor(id)"),
    "degree of a polynomial": lambda: po.regress(table, "y ~ poly(x, 1000000)"),
    "columns with a prior each": lambda: po.regress(wide(1_200), "x0 ~ .", prior="ard"),
    "terms enumerated": lambda: po.average(wide(80, 200), "x0 ~ .", method="enumerate"),
    "columns searched": lambda: po.average(wide(1_200), "x0 ~ ."),
    "factors of an ANOVA": lambda: po.bf.anova(table, "y ~ m2 + m3 + m5 + m7"),
    "contrasts of an ANOVA": lambda: po.bf.anova(table, "y ~ m31 * m37"),
    "cells of a table of counts": lambda: po.bf.contingency(data=table, rows="id", columns="half"),
    "columns correlated": lambda: po.bf.correlation(normal(size=(20, 20_000))),
    "looks": lambda: po.plan(baseline=0.1, lift=0.1, looks=10**9),
    "numbers drawn": lambda: po.estimate(successes=1, trials=2).sample(10**12),
    "columns of a text file": lambda: po.estimate(file("a," * 50_000 + "\n"), value="a"),
    "bytes in a line": lambda: po.estimate(file("a\n" + "1" * 20_000_000), value="a"),
}

if __name__ == "__main__":
    import resource

    resource.setrlimit(resource.RLIMIT_DATA, (2**30, 2**30))
    refusals = {}
    for name in sys.argv[1:] or CALLS:
        try:
            CALLS[name]()
        except Exception as error:
            refusals[name] = f"{type(error).__name__}: {error}"
    json.dump(refusals, sys.stdout)
