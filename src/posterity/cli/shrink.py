"""`posterity shrink`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run


@click.command(short_help="Estimate many groups' rates, each borrowing from the rest.")
@options.rates
@click.option(
    "--prior",
    metavar="NAME",
    help="'gelman' for the hyperprior (a+b)^(-5/2).  [default: a proper, uniform one]",
)
@options.level
@options.reading
@options.writing
def shrink(**flags: Any) -> None:
    """Estimate the rate of each group in FILE with a hierarchical model.

    Groups with little data move toward the common rate, by as much as the data support.

    \b
    Example:
      posterity shrink examples/cancer.csv --by city --successes deaths --trials at_risk
    """
    run("shrink", **flags)
