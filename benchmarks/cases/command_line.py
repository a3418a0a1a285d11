"""A whole small run of the command, against merely importing scipy.stats."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Case, Outcome, best_time, race

SELLERS = Path(__file__).parents[2] / "examples" / "sellers.csv"
COLUMNS = ["--by", "seller", "--successes", "positive", "--trials", "reviews"]
PROB_FIRST_IS_BETTER = 4991 / 7004


def cases() -> Iterator[Case]:
    yield Case("command line, small run (import scipy.stats)", small_run)


def small_run() -> Outcome:
    return race(
        lambda: python("-m", "posterity", "compare", str(SELLERS), *COLUMNS),
        best_time(lambda: python("-c", "import scipy.stats")),
        goal=1,
        check=lambda printed: f"{PROB_FIRST_IS_BETTER:.1%}" in printed,
    )


def python(*arguments: str) -> str:
    return subprocess.check_output([sys.executable, *arguments], text=True)
