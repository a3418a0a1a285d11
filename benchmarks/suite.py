"""What the suites share: finding their entries, and choosing among them by word."""

import argparse
import importlib
import pkgutil
from collections.abc import Sequence
from typing import Any


def discover(package: str, maker: str) -> list[Any]:
    """Everything that the function called `maker` yields, in each module of a package."""
    folder = importlib.import_module(package).__path__
    names = [found.name for found in pkgutil.iter_modules(folder) if found.name != "__main__"]
    modules = [importlib.import_module(f"{package}.{name}") for name in names]
    return [entry for module in modules for entry in getattr(module, maker, tuple)()]


def choose(entries: Sequence[Any], about: str, **counts: int) -> tuple[list[Any], Any]:
    """The entries named on the command line, and its flags: one for each of `counts`."""
    parser = argparse.ArgumentParser(description=about)
    parser.add_argument("words", nargs="*", help="run only the rows whose names hold every word")
    for flag, default in counts.items():
        parser.add_argument(f"--{flag}", type=int, default=default, help=f"default: {default}")
    flags = parser.parse_args()
    chosen = [entry for entry in entries if all(word in entry.name for word in flags.words)]
    if not chosen:
        parser.error("no row's name holds all of those words")
    return chosen, flags
