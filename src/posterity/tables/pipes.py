"""Standard input and pipes, which can be read only once, as files that can be read again."""

import os
import shutil
import sys
from collections.abc import Hashable
from pathlib import Path
from typing import BinaryIO

from posterity.errors import InputError
from posterity.tables.scratch import Scratch

# One verb may open its data several times, so a copy lasts until Python exits.
_copies: dict[Hashable, Scratch] = {}


def copy_of_input() -> Path:
    """A file of all that standard input holds."""
    if not hasattr(sys.stdin, "buffer") or sys.stdin.isatty():
        raise InputError("'-' reads standard input, but nothing is piped in. Give a file's name.")
    return _copy(sys.stdin, sys.stdin.buffer, "standard input")


def copy_of_pipe(path: Path) -> Path:
    """A file of all that a pipe holds."""
    key = path, path.stat().st_ino
    # Opening waits for a writer, and a pipe that has been read may never have another.
    descriptor = os.open(path, os.O_RDONLY | (os.O_NONBLOCK if key in _copies else 0))
    with os.fdopen(descriptor, "rb") as pipe:
        os.set_blocking(descriptor, True)
        return _copy(key, pipe, f"'{path}'")


def _copy(key: Hashable, stream: BinaryIO, name: str) -> Path:
    """Keep what the stream has to give. If it is spent, what it gave before stands."""
    if first := stream.read(1):
        _copies.pop(key, None)
        scratch = Scratch()
        with (scratch.path / "input").open("wb") as copy:
            copy.write(first)
            shutil.copyfileobj(stream, copy)
        _copies[key] = scratch
    if key not in _copies:
        raise InputError(f"Nothing came from {name}. Check the command that feeds it.")
    return _copies[key].path / "input"
