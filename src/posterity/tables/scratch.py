"""Temporary folders that nobody has to remember to remove."""

import os
import shutil
import tempfile
import weakref
from pathlib import Path


class Scratch:
    """A private folder, which goes when it is closed or dropped, or when Python exits."""

    def __init__(self) -> None:
        self.path = Path(tempfile.gettempdir(), f"posterity-{os.urandom(8).hex()}")
        self.close = weakref.finalize(self, _remove, self.path, os.getpid())
        self.path.mkdir(0o700)  # last, so that Ctrl-C finds no folder without its remover


def _remove(path: Path, owner: int) -> None:
    if os.getpid() == owner:  # a forked child leaves its parent's files alone
        shutil.rmtree(path, ignore_errors=True)
