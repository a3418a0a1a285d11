"""`posterity show`, `update` and `merge`: the commands that start from a saved result."""

import os
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from pathlib import Path
from typing import Any

import click

import posterity
from posterity.cli import options, predicting
from posterity.cli.outputs import Outputs
from posterity.cli.sources import opened
from posterity.errors import InputError, option

_again = click.option(
    "--again", is_flag=True, help="Add rows that look like, or come from a file of, earlier ones."
)
_no_save = click.option("--no-save", is_flag=True, help="Only show what the result would be.")


@click.command(short_help="Print, plot or report a saved result.")
@click.argument("saved")
@click.option("--data", metavar="FILE", help="The same rows again, for checks that read rows.")
@predicting.flag
@options.writing
def show(saved: str, data: str | None, predict: str | None, **flags: Any) -> None:
    """Give the result that --save wrote to SAVED, without its data.

    \b
    Example:
      posterity show rates.json --report rates.html
    """
    outputs = Outputs.taken_from(flags)
    outputs.require_safe([saved, *filter(None, [data, predict])])
    result = posterity.load(saved, data)
    outputs.deliver(predicting.with_predictions(result, predict, result._recipe.columns))


@click.command(short_help="Add a file's rows to a saved result.")
@click.argument("saved")
@options.reading
@_again
@_no_save
@options.writing
def update(
    saved: str, file: str, table: str | None, scheduler: str | None, no_save: bool, **flags: Any
) -> None:
    """Give the fit to the rows in SAVED and those in FILE, which has the same columns.

    Say where the result goes with --save, which may name SAVED itself. FILE is read as the first
    file was, unless flags say otherwise. All its rows are added, so it should hold only new ones.

    \b
    Example:
      posterity update rates.json tuesday.csv --save rates.json
    """
    outputs = Outputs.taken_from(flags)
    _require_destination(outputs, [saved], no_save)
    keywords = {name: v for name, v in flags.items() if v is not None and v is not False}
    with opened(file, table, scheduler) as data:
        outputs.require_safe([file])
        before = _state(outputs.save)
        result = posterity.load(saved).update(data, **keywords)
        _require_unchanged(outputs.save, before)
        outputs.deliver(result)


@click.command(short_help="Join saved results of the same analysis.")
@click.argument("saved", nargs=-1, required=True)
@_again
@_no_save
@options.writing
def merge(saved: tuple[str, ...], again: bool, no_save: bool, **flags: Any) -> None:
    """Give the fit to all the rows in two or more SAVED results with one model and prior.

    \b
    Example:
      posterity merge north.json south.json --save all.json
    """
    if len(saved) < 2:
        raise InputError("Give two or more saved results. To add a file's rows, use update.")
    outputs = Outputs.taken_from(flags)
    _require_destination(outputs, saved, no_save)
    before = _state(outputs.save)
    first, *others = map(posterity.load, saved)
    for one, other in () if again else combinations(saved, 2):
        if _is_among(Path(one), [other]):
            raise InputError(
                f"'{other}' is given twice, so its rows would count twice. Give it once, or use "
                f"{option('again', True)}."
            )
    result = first.merge(*others, again=again)
    _require_unchanged(outputs.save, before)
    outputs.deliver(result)


def _require_destination(outputs: Outputs, saved: Sequence[str], no_save: bool) -> None:
    """Rows cannot be taken out again, and unsaved ones may be deleted, so neither is a default."""
    if (outputs.save is None) != no_save:
        raise InputError(
            f"Say where the result goes: {option('save', saved[0])} replaces that file, another "
            f"path keeps it, and {option('no_save', True)} only prints. Give one of them."
        )
    in_place = outputs.save is not None and _is_among(outputs.save, saved)
    (replace(outputs, save=None) if in_place else outputs).require_safe(saved)


def _is_among(path: Path, names: Sequence[str]) -> bool:
    state = _state(path)
    return state is not None and any(state == _state(Path(name)) for name in names)


def _state(path: Path | None) -> tuple[int, ...] | None:
    """Which file a path names, and when that was written."""
    if path is None:
        return None
    try:
        status = Path(os.path.expanduser(path)).stat()  # noqa: PTH111
    except OSError:
        return None
    return status.st_dev, status.st_ino, status.st_mtime_ns


def _require_unchanged(path: Path | None, before: tuple[int, ...] | None) -> None:
    if _state(path) != before:
        raise InputError(
            f"'{path}' changed while this ran, and writing it would lose that change. Run it again."
        )
