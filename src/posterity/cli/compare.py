"""`posterity compare`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run


@click.command(short_help="Find which arm of an experiment is best, and whether to ship it.")
@options.rates
@options.counts
@options.measurements
@options.column("--per", "Each unit's denominator for --value, as in clicks per view.")
@options.column("--covariate", "A measurement from before the experiment, to reduce noise (CUPED).")
@options.column("--covariates", "The same, as shrink spells it.")
@options.estimates
@options.empty
@options.column("--experiment", "Labels of independent experiments, each compared on its own.")
@options.column("--within", "Labels of segments of one experiment, whose effects are pooled.")
@options.column("--date", "Dates or day numbers, to show the course over time.")
@click.option("--control", metavar="LABEL", help="The arm that the others are measured against.")
@click.option(
    "--prior",
    metavar="PRIOR",
    help="Each arm's prior: uniform, jeffreys, haldane, 'beta(2,3)', or a mixture such as "
    "'0.5*beta(20,20)+0.5*beta(30,10)'; 'normal(10,2)' for a mean. For one arm, 'A=beta(2,3)'.  "
    "[default: uniform; jeffreys for --events]",
)
@click.option("--control-prior", metavar="PRIOR", help="The control's own, as from borrow.")
@click.option(
    "--past",
    metavar="FILE",
    help="Earlier experiments' columns 'lift' and 'se', to learn a prior on the lift from; "
    "or that prior, such as 'normal(0,0.02)'.",
)
@options.rule
@click.option(
    "--split", metavar="SHARES", help="The intended split of traffic: equal, or 'A=90,B=10'."
)
@click.option(
    "--metrics",
    "--metric",
    multiple=True,
    metavar="METRIC",
    help="A further metric to report, such as 'value=clicks,per=views'. Repeat for more.",
)
@click.option(
    "--guardrails",
    "--guardrail",
    multiple=True,
    metavar="METRIC",
    help="A metric that must not be harmed, such as 'value=delay,lower_is_better,margin=5'. "
    "Repeat for more.",
)
@options.level
@options.reading
@options.writing
def compare(**flags: Any) -> None:
    """Compare the arms of an experiment in FILE, as in an A/B test.

    Gives each arm's probability of being best, and the loss to expect from choosing it. With
    --control, also each challenger's difference and lift, and a decision.

    \b
    Example:
      posterity compare examples/sellers.csv --by seller --successes positive --trials reviews
    """
    run("compare", **flags)
