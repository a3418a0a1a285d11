"""`posterity plan`."""

from typing import Any

import click

import posterity
from posterity.cli import options
from posterity.cli.running import run


@click.command(short_help="Find what an experiment will decide, and how large it must be.")
@click.option(
    "--baseline",
    metavar="VALUES",
    help="The control's true rate or mean; or several, as '0.1,0.2'.",
)
@click.option(
    "--sd", metavar="SD", help="For a mean, one unit's standard deviation; or each arm's."
)
@click.option(
    "--known-sd", is_flag=True, help="The analysis knows it, as with --estimate and --se."
)
@click.option(
    "--difference",
    metavar="EFFECTS",
    help="The true challenger - control: a number, a list, or a design prior such as "
    "'normal(0.01,0.005)'.",
)
@click.option("--lift", metavar="EFFECTS", help="The same for challenger / control - 1.")
@click.option("--n", type=int, help="The control's size.  [default: the least that has the power]")
@click.option(
    "--power", type=float, metavar="P", help="The chance of shipping to reach.  [default: 0.8]"
)
@click.option(
    "--false-positive",
    type=float,
    metavar="P",
    help="A cap on the chance of shipping with no effect. Finds the threshold that holds it.",
)
@click.option(
    "--looks",
    metavar="LOOKS",
    help="How many looks, or the share of the size at each, as '0.5,1'.  [default: 1]",
)
@click.option(
    "--split", metavar="SHARES", help="The control's and challenger's shares, as '90,10'."
)
@click.option(
    "--prior", metavar="PRIOR", help="Each arm's prior, such as 'beta(2,3)' or a mixture."
)
@click.option(
    "--control-prior",
    metavar="PRIOR",
    help="The control's prior alone, such as '0.8*beta(11,32)+0.2*beta(1,1)'.",
)
@options.rule
@options.writing
def plan(**flags: Any) -> None:
    """Plan an experiment with a control and a challenger, for a rate or (with --sd) a mean.

    Gives the chance of each decision that `compare` can make. Without --n, finds the smallest size.

    \b
    Example:
      posterity plan --baseline 0.1 --lift 0.1 --looks 5 --false-positive 0.05
    """
    run(lambda _file, **keywords: posterity.plan(**keywords), None, **flags)
