"""A progress bar on standard error, for work that turns out to be long."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 1.0
_INTERVAL = 0.2
_WIDTH = 30


def on_terminal() -> bool:
    """Whether someone may be watching standard error."""
    return sys.stderr is not None and sys.stderr.isatty()


@contextmanager
def progress_bar(label: str, shown: bool | None = None) -> Iterator[Callable[[float], None]]:
    """Give a function to call with the share of the work that is done.

    By default the bar appears only in a terminal, and only after a second. It is erased at the end.
    """
    stream, start = sys.stderr, time.monotonic()
    visible = on_terminal() if shown is None else shown and stream is not None
    due, longest = start + (0 if shown else _PATIENCE), 0

    def advance(done: float) -> None:
        nonlocal due, longest
        if visible and (now := time.monotonic()) >= due:
            left = f", {(now - start) * (1 - done) / done:,.0f} s left" if done > 0.01 else ""
            line = f"{label} [{'#' * int(done * _WIDTH):-<{_WIDTH}}] {done:.0%}{left}"
            due, longest = now + _INTERVAL, max(longest, len(line))
            stream.write(f"\r{line:{longest}}")
            stream.flush()

    try:
        yield advance
    finally:
        if longest:
            stream.write(f"\r{'':{longest}}\r")
