"""`posterity borrow`."""

from typing import Any

import click

from posterity.cli.running import run
from posterity.cli.shrink import shrink


@click.command(
    short_help="Turn past groups into a prior for a new one.",
    params=[flag for flag in shrink.params if flag.name != "null"],
)
@click.option(
    "--robust",
    type=float,
    metavar="P",
    help="The weight of a vague component, in case history does not apply.  [default: 0.2]",
)
@click.option(
    "--components",
    type=int,
    metavar="K",
    help="How many components stand for history.  [default: the fewest that fit]",
)
@click.option(
    "--unit-sd",
    type=float,
    metavar="X",
    help="For means and estimates, the sd of the one observation that the sample size counts.",
)
def borrow(**flags: Any) -> None:
    """Fit the groups in FILE as shrink does, and write a new group's distribution as a prior.

    Paste the text that it prints into the --prior of estimate or compare.

    \b
    Example:
      posterity borrow examples/rats.csv --successes tumours --trials rats
    """
    run("borrow", **flags)
