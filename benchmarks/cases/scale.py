"""Ten times the rows take about ten times as long, in the same memory."""

import time
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, peak_megabytes

ROWS = 10_000_000
TIMES = 10
SHOPS = 1_000
MOST_SLOWING = 12.5  # for ten times the rows
MOST_GROWTH = 1.25  # in peak memory


def cases() -> Iterator[Case]:
    sizes = f"{ROWS:,} to {TIMES * ROWS:,} rows"
    for verb in (shrink, compare, regress):
        yield Case(f"scale: {verb.__name__}, {sizes}, time", partial(slowing, verb))
        yield Case(f"scale: {verb.__name__}, {sizes}, memory", partial(growth, verb))


def slowing(verb: Callable) -> Outcome:
    (short, long), _, correct = measured(verb)
    figures = f"{long:.2f} s", f"{short:.2f} s", f"{long / short:.3g}x", f"{MOST_SLOWING}x"
    return Outcome(*figures, met=long / short <= MOST_SLOWING, correct=correct)


def growth(verb: Callable) -> Outcome:
    _, (low, high), correct = measured(verb)
    figures = f"{high:.0f} MB", f"{low:.0f} MB", f"{high / low - 1:+.0%}", f"{MOST_GROWTH - 1:+.0%}"
    return Outcome(*figures, met=high / low <= MOST_GROWTH, correct=correct)


@cache
def measured(verb: Callable) -> tuple[list[float], list[float], bool]:
    """Seconds and megabytes at each size, and whether the answers are those of plain SQL."""
    times, peaks, correct = [], [], True
    for rows in (ROWS, TIMES * ROWS):
        path = visits(rows)
        peak, (seconds, answer) = peak_megabytes(partial(timed, verb, path))
        times.append(seconds)
        peaks.append(peak)
        expected = query(REFERENCES[verb].format(f"'{path}'"))
        correct &= np.allclose(answer, np.transpose(expected), rtol=1e-6, atol=0)
    return times, peaks, correct


def timed(verb: Callable, path: Path) -> tuple[float, object]:
    """The better of two runs, since the first also imports."""
    times = []
    for _ in range(2):
        start = time.perf_counter()
        answer = verb(path)
        times.append(time.perf_counter() - start)
    return min(times), answer


def shrink(path: Path):
    table = po.shrink(path, by="shop", successes="ordered").table()
    return np.array([table["successes"], table["trials"]])


def compare(path: Path):
    return po.compare(path, by="variant", successes="ordered").posterior.mean()


def regress(path: Path):
    return np.array(po.regress(path, "spent ~ minutes").table()["mean"][:2])


REFERENCES = {
    shrink: "select sum(ordered), count(*) from {} group by shop order by shop",
    compare: "select (sum(ordered) + 1) / (count(*) + 2) from {} group by variant order by variant",
    regress: "select unnest([regr_intercept(spent, minutes), regr_slope(spent, minutes)]) from {}",
}


@cache
def folder() -> TemporaryDirectory:
    """One folder for all the rows, which is removed at exit."""
    return TemporaryDirectory()


@cache
def visits(rows: int) -> Path:
    path = Path(folder().name, f"{rows}.parquet")
    query(
        f"""copy (select (h % {SHOPS})::smallint as shop,
                         ['A', 'B', 'C'][((h >> 10) % 3)::int + 1] as variant,
                         ((h >> 20) % 1000 < 40 + shop % 20)::tinyint as ordered,
                         ((h >> 32) % 60)::tinyint as minutes,
                         (5 + 2 * minutes::int + ((h >> 44) % 50)::int)::smallint as spent
                  from (select hash(i) as h from range({rows}) as visitors(i))) to '{path}'"""
    )
    return path


def query(sql: str) -> list[tuple]:
    with duckdb.connect() as engine:
        engine.execute("set enable_progress_bar = false")
        return engine.execute(sql).fetchall()
