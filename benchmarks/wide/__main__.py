"""List the time and the added peak memory of every job, at three sizes. It needs Linux."""

import ctypes
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from benchmarks.harness import duration, resident_megabytes
from benchmarks.suite import choose, discover
from benchmarks.trials import generator, side_by_side
from benchmarks.wide import Job

LINE = "{:<58}{:>34}{:>10}{:>10}{:>10}{:>8}  {}"
STEEP = 20  # times as long, for ten times the size


def measure(job: Job, size: int, seed: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        work = job.prepare(size, generator(job.name, seed), Path(folder))
        ctypes.CDLL(None).malloc_trim(0)  # or the work would reuse freed memory unseen
        Path("/proc/self/clear_refs").write_text("5")  # start the peak afresh
        before, start = resident_megabytes(), time.perf_counter()
        work()
        return time.perf_counter() - start, resident_megabytes() - before


def row(job: Job) -> tuple[str, bool]:
    try:
        measure(job, job.small, 0)  # imports
        runs = [measure(job, size, 1) for size in job.sizes]
    except Exception as error:  # one broken row should not hide the rest
        return LINE.format(job.name, "", "", "", "", "", f"FAILED: {error!r}"), False
    times = [seconds for seconds, _ in runs]
    sizes = " / ".join(f"{size:,}" for size in job.sizes) + f" {job.unit}"
    remark = "steep" if times[2] > max(STEEP * times[1], 0.05) else ""
    return LINE.format(job.name, sizes, *map(duration, times), f"{runs[2][1]:.0f}", remark), True


def main() -> int:
    jobs, _ = choose(discover("benchmarks.wide", "jobs"), __doc__)
    print(LINE.format("work", "sizes", "small", "usual", "10 times", "MB", "").rstrip())
    failed = 0
    for job in jobs:
        [(line, ran)] = side_by_side([partial(row, job)], workers=1)
        print(line.rstrip(), flush=True)
        failed += not ran
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
