"""From a file of raw 0/1 rows to a result, against a bare DuckDB group-by."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np

import posterity as po
from benchmarks.harness import Case, Outcome, best_time, peak_megabytes, race

ROWS = 5_000_000
GOAL = 0.5  # at most twice DuckDB's time
MOST_GROWTH = 1.25  # in peak memory, for four times the rows


def cases() -> Iterator[Case]:
    for suffix in ("csv", "parquet"):
        yield Case(f"file of {ROWS} rows, {suffix} (DuckDB)", partial(speed, suffix))
        yield Case(f"file of 4 times the rows, {suffix}, memory", partial(memory, suffix))


def speed(suffix: str) -> Outcome:
    with visits(ROWS, suffix) as path:
        seconds = best_time(partial(group_by, path))
        return race(partial(compare_file, path), seconds, GOAL, partial(check, path))


def memory(suffix: str) -> Outcome:
    peaks, correct = [], True
    for rows in (ROWS, 4 * ROWS):
        with visits(rows, suffix) as path:
            peak, answer = peak_megabytes(partial(compare_file, path))
            peaks.append(peak)
            correct &= check(path, answer)
    growth = peaks[1] / peaks[0]
    figures = f"{peaks[1]:.0f} MB", "", f"{growth - 1:+.0%}", f"{MOST_GROWTH - 1:+.0%}"
    return Outcome(*figures, met=growth <= MOST_GROWTH, correct=correct)


@contextmanager
def visits(rows: int, suffix: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder, duckdb.connect() as engine:
        path = Path(folder, f"visits.{suffix}")
        engine.execute("set enable_progress_bar = false")
        engine.sql(
            f"""copy (select i as visitor, ['A', 'B', 'C'][(hash(i) % 3)::int + 1] as variant,
                             (hash(i + {rows}) % 100 < 5)::int as ordered
                      from range({rows}) as visitors(i)) to '{path}'"""
        )
        yield path


def compare_file(path: Path):
    result = po.compare(path, by="variant", successes="ordered")
    return result.prob_best, result.expected_loss, *result.posterior.interval(0.95)


def group_by(path: Path):
    with duckdb.connect() as engine:
        query = f"select sum(ordered), count(*) from '{path}' group by variant order by variant"
        return engine.sql(query).fetchall()


def check(path: Path, answer) -> bool:
    # Imported late, to keep scipy.stats out of the process whose memory is measured.
    from scipy import stats

    from benchmarks.references.arms import matches

    successes, trials = np.transpose(group_by(path))
    return matches(stats.beta(successes + 1, trials - successes + 1), *answer)
