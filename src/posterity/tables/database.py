"""A DuckDB of our own, which stays off the network and out of the user's folder."""

import signal
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb

from posterity.render.progress import on_terminal, progress_bar

_SETTINGS: dict[str, str | bool] = {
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
    """A connection that spills into `scratch`, shows long reads on a terminal and heeds Ctrl-C."""
    with duckdb.connect(config={**_SETTINGS, "temp_directory": str(scratch / "spill")}) as engine:
        # DuckDB's own bar would print among the results.
        engine.execute(
            f"SET enable_progress_bar_print = false; SET enable_progress_bar = {on_terminal()}"
        )
        try:
            with _watched(engine):
                yield engine
        except RuntimeError as error:
            if str(error) != _INTERRUPTED:
                raise
            raise KeyboardInterrupt from None


@contextmanager
def _watched(engine: duckdb.DuckDBPyConnection) -> Iterator[None]:
    """While DuckDB waits for its threads it misses signals, so another thread is told of them."""
    inbox, outbox = socket.socketpair()
    watcher = threading.Thread(target=_watch, args=(engine, inbox), daemon=True)
    with inbox, outbox:
        outbox.setblocking(False)
        listening = False
        try:
            watcher.start()
            with suppress(ValueError):  # only the main thread gets signals
                previous = signal.set_wakeup_fd(outbox.fileno())
                listening = previous == -1
                if not listening:  # an event loop depends on it
                    signal.set_wakeup_fd(previous)
            yield
        finally:
            if listening:
                signal.set_wakeup_fd(-1)
            outbox.shutdown(socket.SHUT_WR)
            if watcher.is_alive():
                watcher.join()


def _watch(engine: duckdb.DuckDBPyConnection, inbox: socket.socket) -> None:
    inbox.settimeout(_GLANCE)
    with progress_bar("Reading") as advance:
        while True:
            try:
                if not (signals := inbox.recv(16)):
                    return
                if signal.default_int_handler in map(signal.getsignal, signals):
                    engine.interrupt()
            except TimeoutError:
                if (percent := engine.query_progress()) >= 0:
                    advance(percent / 100)
