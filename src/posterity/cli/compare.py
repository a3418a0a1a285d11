"""`posterity compare`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run


@click.command(short_help="Find which of several rates is best, and how sure that is.")
@options.rates
@options.column("--within", "Labels of separate experiments, each compared on its own.")
@click.option("--control", metavar="LABEL", help="The group that the others are measured against.")
@click.option(
    "--prior",
    metavar="PRIOR",
    help="Each rate's prior: uniform, jeffreys, haldane, 'beta(2,3)', or a mixture such as "
    "'0.5*beta(20,20)+0.5*beta(30,10)'.  [default: uniform]",
)
@click.option(
    "--margin",
    type=float,
    metavar="DIFFERENCE",
    help="Rates closer than this count as practically equivalent.",
)
@click.option("--lower-is-better", is_flag=True, help="The lowest rate wins, as with failures.")
@options.level
@options.reading
@options.writing
def compare(**flags: Any) -> None:
    """Compare the rates of the groups in FILE, as in an A/B test.

    Gives each group's probability of being best, and the loss to expect from choosing it.

    \b
    Example:
      posterity compare examples/sellers.csv --by seller --successes positive --trials reviews
    """
    run("compare", **flags)
