"""`bf.anova` and `bf.regression` against BayesFactor's `anovaBF` and `lmBF`.

R times itself, so its start-up does not count. Both programs weigh every model, under the same
priors. `python -m benchmarks.cases.anova` prints the manual's table of their answers.
"""

from collections.abc import Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import posterity as po
from benchmarks.harness import Case, Outcome, race, run_r

SCRIPT = """
suppressMessages(library(BayesFactor)); set.seed(1)
d <- read.csv(file("stdin"))
for (name in c({factors})) d[[name]] <- factor(d[[name]])
times <- c()
while (sum(times) < {seconds} || !length(times)) {{
  start <- Sys.time()
  found <- suppressMessages({call})@bayesFactor
  times <- c(times, as.numeric(Sys.time() - start, units = "secs"))
}}
cat(min(times), sprintf("%s,%.12g,%g", rownames(found), found$bf, found$error), sep = "\\n")
"""


class Twin(NamedTuple):
    """One analysis, whose table has the response first."""

    table: pd.DataFrame
    formula: str
    subject: str | None = None
    goal: float = 2
    is_anova: bool = True

    def ours(self) -> dict[str, float]:
        if not self.is_anova:
            return {"full": po.bf.regression(self.table, self.formula).log_bf}
        result = po.bf.anova(self.table, self.formula, subject=self.subject)
        assert result.log_inclusion_bf
        return result.log_bf_models

    def in_r(self, seconds: float, draws: int = 10_000) -> tuple[float, dict]:
        """R's best time, and each model's log Bayes factor with its standard error."""
        random = f" + {self.subject}, whichRandom = '{self.subject}'" if self.subject else ""
        verb = "anovaBF" if self.is_anova else "lmBF"
        call = f"{verb}({self.formula}{random}, data = d, progress = FALSE, iterations = {draws})"
        factors = [repr(name) for name in self.table.columns[1:] if self.is_anova]
        script = SCRIPT.format(factors=", ".join(factors), seconds=seconds, call=call)
        time, *lines = run_r(script, self.table.to_csv(index=False)).splitlines()
        cells = (line.split(",") for line in lines)
        found = {name if self.is_anova else "full": (float(a), float(b)) for name, a, b in cells}
        return float(time), found


def key(model: str) -> frozenset[frozenset[str]]:
    return frozenset(frozenset(term.split(":")) for term in model.split(" + "))


def factorial(levels, repeats, *, kept=1.0, between=False) -> pd.DataFrame:
    rng = np.random.default_rng([*levels, repeats])
    table = pd.DataFrame(product(range(repeats), *map(range, levels))).rename(
        columns=dict(enumerate("sabc"))
    )
    table["s"] += between * repeats * table.a
    y = (
        0.5 * table.a
        + 0.2 * table.a * table.b
        + 0.5 * np.sin(table.s)
        + rng.normal(size=len(table))
    )
    table.insert(0, "y", y)
    return table.sample(frac=kept, random_state=0)


def measurements(rows, columns) -> Twin:
    rng = np.random.default_rng(rows)
    table = pd.DataFrame(rng.normal(size=(rows, columns))).add_prefix("x")
    formula = "y ~ " + " + ".join(table.columns)
    table.insert(0, "y", 0.3 * table.x0 + rng.normal(size=rows))
    return Twin(table, formula, is_anova=False)


def example(name: str) -> pd.DataFrame:
    return pd.read_csv(Path(__file__).parents[2] / "examples" / f"{name}.csv")


TWINS = {
    "2 x 3, tooth growth": lambda: Twin(example("toothgrowth"), "len ~ supp * dose", goal=3),
    "2 x 2": lambda: Twin(factorial((2, 2), 25), "y ~ a * b", goal=3),
    "3 x 4, unbalanced": lambda: Twin(factorial((3, 4), 20, kept=0.7), "y ~ a * b", goal=3),
    "6 x 5, unbalanced": lambda: Twin(factorial((6, 5), 20, kept=0.7), "y ~ a * b", goal=3),
    "one factor, warp breaks": lambda: Twin(example("warpbreaks"), "breaks ~ tension"),
    "2 x 3 x 2": lambda: Twin(factorial((2, 3, 2), 10), "y ~ a * b * c"),
    "2 x 3 x 3, unbalanced": lambda: Twin(factorial((2, 3, 3), 12, kept=0.7), "y ~ a * b * c"),
    "repeated, sleep": lambda: Twin(example("sleep"), "extra ~ group", "ID"),
    "repeated, 2 x 3": lambda: Twin(factorial((2, 3), 30), "y ~ a * b", "s"),
    "mixed, 2 x 3, gaps": lambda: Twin(
        factorial((2, 3), 20, kept=0.9, between=True), "y ~ a * b", "s"
    ),
    "repeated, 2 x 2 x 2": lambda: Twin(factorial((2, 2, 2), 20), "y ~ a * b * c", "s"),
    "Hald's cement": lambda: Twin(example("hald"), "Y ~ X1 + X2 + X3 + X4", is_anova=False),
    "10,000 x 20": partial(measurements, 10_000, 20),
}


def cases() -> Iterator[Case]:
    for name in TWINS:
        verb = "regression" if name in ("Hald's cement", "10,000 x 20") else "anova"
        yield Case(f"bf {verb}, {name}", partial(row, name))


def gaps(ours: dict[str, float], theirs: dict) -> np.ndarray:
    """For each of R's models, our distance from its answer, and its standard error."""
    by_terms = {key(model): log_bf for model, log_bf in ours.items()}
    return np.array([(abs(by_terms[key(m)] - log_bf), se) for m, (log_bf, se) in theirs.items()]).T


def exact(twin: Twin, models: dict) -> dict:
    """The same models of a balanced design, by the tests' reference."""
    from tests.anova_reference import balanced_log_bf

    table = {name: column.to_numpy() for name, column in twin.table.items()}
    of = partial(balanced_log_bf, table, subject=twin.subject)
    return {model: (of(model.split(" + ")[:-1]) - of([]), 0) for model in models}


def row(name: str) -> Outcome:
    """R samples wherever a model has two variances, so the check allows for its error.

    With eight variances R understates that error, and an exact reference takes its place.
    """
    twin = TWINS[name]()
    seconds, theirs = twin.in_r(1.5)

    def check(ours: dict[str, float]) -> bool:
        gap, error = gaps(ours, exact(twin, theirs) if name == "repeated, 2 x 2 x 2" else theirs)
        return bool((gap < 2e-6 + 6 * error).all())

    return race(twin.ours, seconds, twin.goal, check)


if __name__ == "__main__":
    for name, make in TWINS.items():
        ours, (_, theirs) = make().ours(), make().in_r(0, 50_000)
        (gap, error), (log_bf, se) = gaps(ours, theirs), list(theirs.values())[-1]
        figures = f"{list(ours.values())[-1]:.6f} | {log_bf:.6f} | {se:.0e} | {gap.max():.0e}"
        print(f"| {name} | {len(gap)} | {figures} | {(gap / np.maximum(error, 1e-6)).max():.1f} |")
