"""`posterity meta`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run
from posterity.errors import InputError


@click.command(short_help="Pool studies: the overall effect, and how much they differ.")
@options.column("--by", "The studies' labels.  [default: a study per row]")
@options.estimates
@options.column("--successes", "Events in the treated arm, or in the only one.")
@options.column("--trials", "The size of that arm.")
@options.column("--control-successes", "Events in the control arm.")
@options.column("--control-trials", "The size of the control arm.")
@options.column("--mean", "The mean of the treated arm, or of the only one.")
@options.column("--sd", "Its sample standard deviation.")
@options.column("--n", "Its size.")
@options.column("--control-mean", "The mean of the control arm.")
@options.column("--control-sd", "Its sample standard deviation.")
@options.column("--control-n", "Its size.")
@click.option(
    "--measure",
    metavar="NAME",
    help="For counts, odds-ratio, risk-ratio or risk-difference; for means, mean-difference or "
    "standardised-mean-difference; or their initials.  [default: the first]",
)
@options.covariates
@click.option(
    "--method",
    metavar="NAME",
    help="As for shrink: 'reml' is the classical fit, and 'pooled' the common-effect model.  "
    "[default: full]",
)
@click.option(
    "--prior",
    metavar="TEXT",
    help="Such as 'mu=normal(0,1); tau=half-normal(0.5)', on the log scale for ratios and the "
    "logit scale for proportions.",
)
@click.option("--leave-one-out", is_flag=True, help="Add the pooled effect without each study.")
@click.option("--ratios", is_flag=True, help="In --plot, show estimates of log ratios as ratios.")
@options.level
@options.reading
@options.writing
def meta(ratios: bool, **flags: Any) -> None:
    """Pool the studies in FILE with a random-effects model.

    Give --estimate and --se, or the counts or means of one arm or of two. Proportions and odds
    ratios use the exact binomial likelihood, so zero cells need no correction.

    \b
    Example:
      posterity meta examples/bcg.csv --by trial --estimate log_rr --se se
    """
    if ratios and flags["plot"] is None:
        raise InputError("--ratios needs a file to draw in. Add --plot.")
    run("meta", drawing={"ratios": True} if ratios else {}, **flags)
