"""`posterity shrink`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run


@click.command(short_help="Estimate many groups' rates or means, each borrowing from the rest.")
@options.rates
@options.counts
@options.estimates
@options.measurements
@options.empty
@options.covariates
@click.option(
    "--method",
    metavar="NAME",
    help="'full' integrates the hyperparameters out; 'ml2', 'reml' and 'map2' plug in their best "
    "values; 'separate' and 'pooled' are the extremes; 'james-stein' is the classical estimator; "
    "'all' lays them side by side.  [default: full]",
)
@click.option(
    "--transform",
    metavar="NAME",
    help="Shrink on a scale with a constant variance: 'arcsine', 'sqrt' or 'log'.",
)
@click.option(
    "--prior",
    metavar="TEXT",
    help="Hyperpriors, such as 'mu=normal(0,10); tau=half-normal(5)' or "
    "'concentration=gamma(2,0.1)'; or 'uniform' or 'gelman' for rates, and 'flat' for counts "
    "and means.",
)
@click.option(
    "--shape",
    metavar="NAME",
    help="Learn the population as a mixture: 'peak' around one centre, or 'free'.",
)
@click.option(
    "--null",
    type=float,
    metavar="X",
    help="A value that some groups have exactly; it adds a point mass to the --shape.",
)
@options.level
@options.reading
@options.writing
def shrink(**flags: Any) -> None:
    """Estimate the rate or mean of each group in FILE with a hierarchical model.

    Groups with little data move toward the rest, by as much as the data support. The outcome is
    --successes, --events, --estimate, --value or --mean.

    \b
    Example:
      posterity shrink examples/cancer.csv --by city --successes deaths --trials at_risk
    """
    run("shrink", **flags)
