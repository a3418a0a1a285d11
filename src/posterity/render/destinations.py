"""Refuse a file name that holds the data, or that promises another kind of contents."""

from collections.abc import Iterable
from contextlib import suppress
from os import PathLike
from os.path import expanduser
from pathlib import Path

from posterity.errors import InputError, option

_KINDS = {
    "output": ("the table", ".csv", ".tsv", ".parquet", ".xlsx", ".xls"),
    "plot": ("a figure", ".png", ".svg", ".pdf", ".jpg"),
    "report": ("a page", ".html", ".htm"),
}
_METHODS = {"output": ".write(path)", "plot": ".plot(path=...)", "report": ".report(path)"}


def destination(path: object, sources: Iterable[str], example: str) -> Path:
    """The file that a user named, unless it is one that the data came from."""
    if not isinstance(path, str | PathLike):
        raise InputError(f"path is {path!r}, but it must name a file, such as '{example}'.")
    target = Path(expanduser(path))  # noqa: PTH111  (Path's raises for "~$book.csv")
    for source in sources:
        with suppress(OSError):
            if target.samefile(expanduser(source)):  # noqa: PTH111
                raise InputError(f"'{path}' holds the data. Choose another path to write to.")
    return target


def require_page(path: str | PathLike[str]) -> None:
    """A report's name ends in .html, or has no extension."""
    if Path(path).suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"Cannot write a report to '{path}'. End its name in .html: it is a web page, "
            "which a browser can print to PDF."
        )


def require_saved(path: str | PathLike[str]) -> None:
    """A saved result takes any name but that of a table, a picture or a page."""
    for flag, (contents, *extensions) in _KINDS.items():
        if Path(path).suffix.lower() in extensions:
            raise InputError(
                f"Cannot save to '{path}', since a saved result is JSON. End its name in .json, "
                f"or write {contents} with {_spelled(flag)}."
            )


def _spelled(flag: str) -> str:
    """The flag in a shell, and its method in Python."""
    spelled = option(flag)
    return spelled if spelled.startswith("--") else _METHODS[flag]
