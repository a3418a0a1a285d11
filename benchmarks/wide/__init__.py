"""Time and memory of every verb and interface: `python -m benchmarks.wide [WORD ...]`.

There is no peer here. Each job runs in a new process at a small size, a usual one and ten times
that, which shows what is slow and what grows faster than its input. Each module's `jobs()` yields
a `Job` for each row; `distributions.py` is an example. The largest size should take under a second
or so, and a module under half a minute.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np


@dataclass(frozen=True)
class Job:
    """One kind of work.

    Attributes:
        prepare: Given a size, a generator and a scratch folder, makes fresh input, untimed, and
            gives the work to time. The work runs once, so it may use a result's cached values.
        unit: What the sizes count.
    """

    name: str
    prepare: Callable[[int, np.random.Generator, Path], Callable[[], object]]
    small: int
    usual: int
    unit: str = "rows"

    @property
    def sizes(self) -> tuple[int, int, int]:
        return self.small, self.usual, 10 * self.usual


def command(*arguments: object) -> Callable[[], None]:
    """A run of the command line in this process, so without Python's start-up."""
    from click.testing import CliRunner

    from posterity.cli import main

    def work() -> None:
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        if result.exit_code:
            raise RuntimeError(result.stderr)

    return work
