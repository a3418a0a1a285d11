"""A DuckDB of our own, which stays off the network and out of the user's folder."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from posterity.render.progress import on_terminal, progress_bar

_SETTINGS = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # This would lift slow parsing out of its rare CASE branch and run it on every cell.
    "disabled_optimizers": "common_subexpressions",
    "enable_external_file_cache": False,  # it would keep what it has read
}
_INTERRUPTED = "Query interrupted"  # how DuckDB answers Ctrl-C
_GLANCE = 0.1


@contextmanager
def connected(scratch: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A connection that spills into `scratch`, and shows a terminal how long reads are going."""
    with duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch / "spill")}) as engine:
        watched = on_terminal()
        # DuckDB's own bar would print among the results.
        engine.execute(
            f"SET enable_progress_bar_print = false; SET enable_progress_bar = {watched}"
        )
        finished = threading.Event()
        watcher = threading.Thread(target=_watch, args=(engine, finished), daemon=True)
        try:
            if watched:
                watcher.start()
            yield engine
        except RuntimeError as error:
            if str(error) != _INTERRUPTED:
                raise
            raise KeyboardInterrupt from None
        finally:
            finished.set()
            if watcher.is_alive():
                watcher.join()


def _watch(engine: duckdb.DuckDBPyConnection, finished: threading.Event) -> None:
    with progress_bar("Reading") as advance:
        while not finished.wait(_GLANCE):
            if (percent := engine.query_progress()) >= 0:
                advance(percent / 100)
