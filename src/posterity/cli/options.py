"""Groups of flags that verbs share. Each flag is the Python keyword of the same name.

A flag that is not given is not passed on, so the library alone holds the defaults and the checks.
"""

import os
from collections.abc import Callable
from pathlib import Path

import click

Verb = Callable[..., None]
Decorator = Callable[[Verb], Verb]


def together(*decorators: Decorator) -> Decorator:
    """Several flags as one, in this order."""

    def decorate(verb: Verb) -> Verb:
        for decorator in reversed(decorators):
            verb = decorator(verb)
        return verb

    return decorate


def column(flag: str, meaning: str) -> Decorator:
    """A flag that names a column of the file."""
    return click.option(flag, metavar="COLUMN", help=meaning)


rates = together(
    column("--by", "Labels; rows with the same label are one group.  [default: a group per row]"),
    column("--successes", "Counts of successes, or 0/1 outcomes when there is no --trials."),
    column("--trials", "Counts of trials."),
)

counts = together(
    column("--events", "Counts of events."),
    column("--exposure", "The time or size over which they were counted.  [default: 1]"),
)

estimates = together(
    column("--estimate", "Estimates, with --se."),
    column("--se", "Their standard errors."),
)

measurements = together(
    column("--value", "Measurements, one a row."),
    column("--mean", "Means of measurements, with --sd and --n."),
    column("--sd", "Their sample standard deviations."),
    column("--n", "Their sample sizes."),
)

empty = click.option(
    "--empty",
    type=click.Choice(["zero", "omit"]),
    help="Read an empty outcome as 0, as for a user who bought nothing, or leave its row out.  "
    "[default: omit]",
)

covariates = click.option(
    "--covariates",
    metavar="COLUMNS",
    multiple=True,
    callback=lambda _context, _flag, given: ",".join(given) or None,
    help="Columns that describe each group, such as 'age,log(size),C(year)'; C marks categories.",
)

rule = together(
    click.option("--lower-is-better", is_flag=True, help="The lowest arm wins, as with failures."),
    click.option(
        "--threshold",
        type=float,
        metavar="P",
        help="The probability that a decision needs.  [default: 0.95, unless --max-loss is given]",
    ),
    click.option(
        "--max-loss",
        type=float,
        metavar="DIFFERENCE",
        help="The most that a decision may be expected to lose.",
    ),
    click.option(
        "--margin", type=float, metavar="DIFFERENCE", help="Arms closer than this are equivalent."
    ),
)

level = click.option(
    "--level", type=float, metavar="P", help="Probability inside each interval.  [default: 0.95]"
)

parsing = together(
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook, by name or from 1."),
    click.option(
        "--table",
        metavar="NAME",
        help="The table (or schema.table) to read when FILE is a postgresql:// address.",
    ),
    click.option(
        "--scheduler",
        metavar="ADDRESS",
        help="Read FILE with Dask, on the cluster at this address.",
    ),
    click.option("--skip", type=int, metavar="N", help="Lines to skip above the header."),
    click.option(
        "--units-row", is_flag=True, default=None, help="Leave out a row of units under the header."
    ),
    click.option("--decimal", metavar="CHAR", help="The decimal mark, such as ','."),
    click.option("--thousands", metavar="CHAR", help="The thousands separator, such as '.'."),
    click.option("--encoding", metavar="NAME", help="The file's encoding, such as latin-1."),
    click.option(
        "--totals",
        type=click.Choice(["keep", "drop"]),
        help="What to do with a row that looks like the total of the others.",
    ),
)

named_formula = click.option(
    "--formula", "named_formula", metavar="TEXT", help="The same as FORMULA."
)

reading = together(click.argument("file"), parsing)


def _destination(flag: str, meaning: str) -> Decorator:
    return click.option(
        flag,
        type=click.Path(dir_okay=False, path_type=Path),
        callback=lambda _context, _flag, path: path and Path(os.path.expanduser(path)),  # noqa: PTH111
        metavar="PATH",
        help=meaning,
    )


writing = together(
    click.option("--json", "as_json", is_flag=True, help="Print the whole result as JSON."),
    click.option("--check", is_flag=True, help="Also test the prior's influence and the fit."),
    _destination(
        "--output", "Write the full table to .csv, .tsv or .parquet, or every table to .xlsx."
    ),
    _destination("--plot", "Draw a figure in a .png, .svg or .pdf file."),
    click.option("--figure", metavar="NAME", help="Which figure to --plot.  [default: the first]"),
    _destination("--report", "Write an HTML page with the finding, figures, checks and methods."),
    _destination("--save", "Keep the fit in a file, to reopen it or add rows later."),
)
