"""`posterity bf`: one subcommand for each test."""

from typing import Any

import click

import posterity
from posterity.cli import options
from posterity.cli.options import column
from posterity.cli.running import run


@click.group(short_help="Test a hypothesis with a Bayes factor.")
def bf() -> None:
    """Test a hypothesis with a Bayes factor, from a file or from reported statistics.

    \b
    Example:
      posterity bf ttest --t 2.5 --n 30
    """


def run_test(name: str, **flags: Any) -> None:
    """Call `po.bf.<name>` with the flags that were given, and FILE as its `data`."""
    run(lambda file, **keywords: getattr(posterity.bf, name)(data=file, **keywords), **flags)


def number(flag: str, meaning: str) -> options.Decorator:
    """A flag that takes one number."""
    return click.option(flag, type=float, metavar="X", help=meaning)


directed = options._together(
    click.option(
        "--alternative",
        type=click.Choice(["two-sided", "greater", "less"]),
        help="Where the effect lies under H1.  [default: two-sided]",
    ),
    click.option(
        "--null-interval",
        type=(float, float),
        metavar="LOW HIGH",
        help="Effects that count as none, in place of a point null.",
    ),
)

shared = options._together(
    column("--within", "Labels; each gets a test of its own."),
    number("--prior-odds", "Odds of H1 against H0 before the data.  [default: 1]"),
    click.option(
        "--sequential", is_flag=True, default=None, help="Show the factor as the rows accumulate."
    ),
    options.level,
    click.argument("file", required=False),
    options.parsing,
    options.writing,
)


@bf.command(short_help="A mean, or a difference of two means.")
@column("--x", "Measurements.")
@column("--y", "A second sample; the effect is x minus y.")
@column("--by", "Two labels that split --x into samples; the effect is the first minus the second.")
@click.option("--paired", is_flag=True, default=None, help="The samples are of the same subjects.")
@column("--subject", "Labels that pair the rows, with --by and --paired.")
@click.option(
    "--equal-var/--unequal-var",
    default=None,
    help="Whether two samples share a variance.  [default: average both models]",
)
@number("--t", "A reported t statistic, with --n.")
@number("--n", "The size of the first sample, or the number of pairs.")
@number("--n2", "The size of the second sample.")
@number("--mean", "A reported mean, with --sd and --n.")
@number("--sd", "Its sample standard deviation.")
@number("--mean2", "The second sample's mean, with --sd2 and --n2.")
@number("--sd2", "Its sample standard deviation.")
@number("--mu", "The mean, or the difference, under H0.  [default: 0]")
@number("--scale", "Of the Cauchy prior on the standardised effect.  [default: 0.707]")
@click.option("--prior", metavar="TEXT", help="An informed prior, such as 't(3,0.35,0.1)'.")
@directed
@shared
def ttest(**flags: Any) -> None:
    """Test one mean, paired measurements or two samples.

    \b
    Example:
      posterity bf ttest examples/sleep.csv --x extra --by group --paired --subject ID
    """
    run_test("ttest", **flags)
