"""Where a result goes: the terminal, and the files that were asked for."""

import glob
import io
import os
import shlex
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import click

from posterity.cli.failures import ARGUMENTS
from posterity.errors import InputError, option
from posterity.render.destinations import require_page, require_saved

if TYPE_CHECKING:
    from posterity.api.result import Result
    from posterity.render.check import Check
    from posterity.render.description import Description

_WIDEST = 120


@dataclass(frozen=True)
class Outputs:
    """The flags of `options.writing`."""

    as_json: bool = False
    check: bool = False
    output: Path | None = None
    plot: Path | None = None
    figure: str | None = None
    report: Path | None = None
    save: Path | None = None

    @classmethod
    def taken_from(cls, flags: dict[str, Any]) -> Self:
        """Remove these flags from a command's, which leaves the library's keywords."""
        return cls(**{field.name: flags.pop(field.name) for field in fields(cls)})

    def require_safe(self, inputs: Iterable[str]) -> None:
        """Refuse a useless or harmful destination before the work is done."""
        if self.figure is not None and self.plot is None:
            raise InputError(f"{option('figure')} needs a file to draw in. Add {option('plot')}.")
        given = {"output": self.output, "plot": self.plot, "report": self.report, "save": self.save}
        paths = {flag: path for flag, path in given.items() if path is not None}
        sources = [path for pattern in inputs for path in _matches(pattern)] if paths else []
        for flag, path in paths.items():
            _require_safe(flag, path, sources)
            first = next(other for other in paths if _is_same(paths[other], path))
            if first != flag:
                raise InputError(
                    f"{option(first)} and {option(flag)} would both write '{path}'. "
                    "Give each a file of its own."
                )
        if self.output is not None:
            from posterity.tables.writing import extension_of

            extension_of(self.output)
        if self.plot is not None:
            from posterity.render.plots import format_of

            format_of(self.plot)
        if self.report is not None:
            require_page(self.report)
        if self.save is not None:
            require_saved(self.save)

    def deliver(self, result: "Result", *, as_typed: bool = False, **drawing: Any) -> None:
        """Write each file, then print. With `as_typed`, a report quotes the running command."""
        description = result.describe()
        checks = tuple(result.check()) if self.check else None
        if self.plot is not None:  # first, so that an unknown figure leaves nothing written
            result.plot(self.figure, path=self.plot, **drawing)
        if self.output is not None:
            result.write(self.output)
        if self.save is not None:
            result.save(self.save)
        if self.report is not None:
            from posterity.api.reporting import write_report

            write_report(result, self.report, checks, _typed() if as_typed else None)
        _print(description, checks, self.as_json)


def _typed() -> str:
    """The running command, without its passwords or the files that it writes."""
    from posterity.tables.addresses import without_passwords

    arguments = click.get_current_context().meta[ARGUMENTS]
    words, kept = iter(arguments), ["posterity"]
    for word in words:
        flag, _, value = word.partition("=")
        if word == "--ratios":
            continue
        if flag not in ("--output", "--plot", "--figure", "--report", "--save"):
            kept.append(word)
        elif not value:
            next(words, None)
    return shlex.join(without_passwords(word, [word]).replace(":***@", "@") for word in kept)


def _matches(pattern: str) -> list[Path]:
    path = Path(os.path.expanduser(pattern))  # noqa: PTH111  (Path's raises for "~$book.csv")
    return [path, *map(Path, glob.glob(str(path), recursive=True))]  # noqa: PTH207


def _is_same(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:  # one of them is yet to be written
        return first.resolve() == second.resolve()


def _require_safe(flag: str, path: Path, sources: list[Path]) -> None:
    try:
        with suppress(FileNotFoundError, NotADirectoryError):
            path.stat()  # from Python 3.14, `exists` hides every error
        problem = _problem(path, sources)
    except (OSError, RuntimeError) as error:  # a name that is too long, or a loop of links
        problem = f"Cannot write '{path}': {getattr(error, 'strerror', error)}"
    if problem:
        raise InputError(f"{problem}. Choose another path with {option(flag)}.")


def _problem(path: Path, sources: list[Path]) -> str | None:
    target = path.resolve()
    if not target.parent.is_dir():
        return f"there is no folder '{path.parent}' to write '{path.name}' in"
    places = [target, *target.parents]  # a folder stands for the files in it
    if target.exists() and any(_is_same(place, source) for place in places for source in sources):
        return f"'{path}' is the input file, and writing to it would destroy the data"
    if target.exists() and not target.is_file():
        return f"'{path}' is not an ordinary file"
    if not os.access(target.parent, os.W_OK):
        return f"You may not write in the folder '{target.parent}'"
    return None


def _print(description: "Description", checks: "tuple[Check, ...] | None", as_json: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot encode is no reason to lose the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    if as_json:
        from posterity.render.json import json_pieces

        sys.stdout.writelines(json_pieces(description, checks))
    else:
        from posterity.render.text import checks_to_text, to_text

        width = min(shutil.get_terminal_size(fallback=(100, 24)).columns, _WIDEST)
        sys.stdout.write(to_text(description, width=width))
        if checks is not None:
            sys.stdout.write(f"\n\n{checks_to_text(checks, width)}")
    sys.stdout.write("\n")
    sys.stdout.flush()  # meet a closed pipe here, where Click handles it, and not at exit
