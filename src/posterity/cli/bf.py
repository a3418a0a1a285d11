"""`posterity bf`: one subcommand for each test."""

from typing import Any

import click

import posterity
from posterity.cli import options
from posterity.cli.options import column
from posterity.cli.running import run
from posterity.errors import InputError, option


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


directed = options.together(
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

sequential = click.option(
    "--sequential", is_flag=True, default=None, help="Show the factor as the rows accumulate."
)

shared = options.together(
    column("--within", "Labels; each gets a test of its own."),
    number("--prior-odds", "Odds of H1 against H0 before the data.  [default: 1]"),
    sequential,
    options.level,
    click.argument("file", required=False),
    options.parsing,
    options.writing,
)


@bf.command(short_help="A mean, or a difference of two means.")
@column("--x", "Measurements.")
@column("--value", "Another name for --x, as in the other commands.")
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


@bf.command(short_help="Pearson's correlation, for one pair of columns or every pair.")
@column("--x", "Measurements; or, without --y, several columns joined by commas.")
@column("--y", "The second measurement.")
@number("--r", "A reported correlation, with --n.")
@number("--n", "The number of pairs.")
@number("--kappa", "The width of the stretched beta prior.  [default: 1, uniform]")
@directed
@shared
def correlation(**flags: Any) -> None:
    """Test whether two measurements are correlated.

    \b
    Example:
      posterity bf correlation examples/iris.csv --x sepal_length --y sepal_width
    """
    run_test("correlation", **flags)


def _numbers(text: str, name: str) -> Any:
    """One number, a list joined by commas, or a table whose rows are joined by semicolons."""
    try:
        rows = [[float(cell) for cell in row.split(",")] for row in text.split(";")]
    except ValueError:
        raise InputError(
            f"{option(name, text)} is not a list of numbers such as '12,30'. To name a column, "
            "give its FILE."
        ) from None
    return rows if ";" in text else rows[0] if "," in text else rows[0][0]


def _run_on_counts(name: str, *counts: str, **flags: Any) -> None:
    """Without a file, the flags in `counts` hold numbers instead of naming columns."""
    if flags["file"] is None:
        flags |= {key: _numbers(flags[key], key) for key in counts if flags[key] is not None}
    run_test(name, **flags)


def counts(flag: str, meaning: str) -> options.Decorator:
    """A flag that names a column, or holds the counts themselves if there is no file."""
    return click.option(flag, metavar="COLUMN|NUMBERS", help=meaning)


dispersion = number(
    "--dispersion", "The counts' variance over the model's.  [default: what their rows show]"
)
binomial = options.together(
    counts("--successes", "Counts of successes, or 0/1 outcomes when there is no --trials."),
    counts("--trials", "Counts of trials."),
    click.option("--prior", metavar="TEXT", help="On a proportion.  [default: beta(1,1)]"),
    dispersion,
)
two_groups = column("--by", "Two labels; the effect is the first against the second.")
concentration = number("--concentration", "Of the Dirichlet prior.  [default: 1]")


@bf.command(short_help="A proportion against a value.")
@binomial
@number("--p", "The proportion under H0.  [default: 0.5]")
@number("--scale", "Use a logistic prior of this scale on the log odds.")
@directed
@shared
def proportion(**flags: Any) -> None:
    """Test whether a proportion has a given value.

    \b
    Example:
      posterity bf proportion --successes 115 --trials 200
    """
    _run_on_counts("proportion", "successes", "trials", **flags)


@bf.command(short_help="Two proportions.")
@binomial
@two_groups
@number("--scale", "Use a normal prior with this sd on the log odds ratio.")
@directed
@shared
def proportions(**flags: Any) -> None:
    """Test whether two proportions are equal.

    \b
    Example:
      posterity bf proportions --successes 45,30 --trials 100,100
    """
    _run_on_counts("proportions", "successes", "trials", **flags)


@bf.command(short_help="Two Poisson rates.")
@counts("--events", "Counts of events.")
@counts("--exposure", "The time or size over which they were counted.  [default: 1]")
@two_groups
@number("--scale", "Of the logistic prior on the log rate ratio.  [default: 1]")
@dispersion
@directed
@shared
def rates(**flags: Any) -> None:
    """Test whether two rates of events are equal.

    \b
    Example:
      posterity bf rates --events 30,12 --exposure 1000,900
    """
    _run_on_counts("rates", "events", "exposure", **flags)


@bf.command(short_help="Counts of categories against given shares.")
@counts("--counts", "Counts of each category.  [default: 1 a row]")
@column("--by", "Each row's category.")
@click.option("--shares", metavar="NUMBERS", help="Under H0, by sorted label.  [default: equal]")
@concentration
@shared
def multinomial(shares: str | None, **flags: Any) -> None:
    """Test whether categories occur in given shares.

    \b
    Example:
      posterity bf multinomial --counts 315,108,101,32 --shares 9,3,3,1
    """
    _run_on_counts("multinomial", "counts", shares=shares and _numbers(shares, "shares"), **flags)


@bf.command(short_help="Independence in a table of counts.")
@counts("--counts", "Counts, or a whole table such as '10,20;30,15'.  [default: 1 a row]")
@column("--rows", "The labels of the table's rows.")
@column("--columns", "The labels of its columns.")
@click.option(
    "--sampling",
    metavar="NAME",
    help="What the design fixed: 'joint' (the total), 'rows', 'columns', 'hypergeometric' (both "
    "margins) or 'poisson' (nothing).  [default: joint]",
)
@concentration
@directed
@shared
def contingency(**flags: Any) -> None:
    """Test whether two classifications are independent.

    \b
    Example:
      posterity bf contingency --counts '557,1278;1198,1493' --sampling rows
    """
    _run_on_counts("contingency", "counts", **flags)
