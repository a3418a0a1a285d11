"""`posterity estimate`."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.running import run
from posterity.errors import InputError, option

_NUMBERS = "successes trials events exposure estimate se value mean sd n times observed counts"


@click.command(short_help="Give the exact posterior of a rate, a mean or shares.")
@options.column("--by", "Labels; rows with the same label are one group.")
@options.column("--successes", "Counts of successes, or 0/1 outcomes when there is no --trials.")
@options.column("--trials", "Counts of trials.")
@options.counts
@options.estimates
@options.measurements
@options.column("--times", "Waiting times.")
@options.column("--observed", "1 where a time ended in the event, 0 where it is censored.")
@options.column("--category", "Labels, whose shares are wanted.")
@options.column("--counts", "How many times each row's category was seen.  [default: 1]")
@options.empty
@click.option(
    "--prior",
    metavar="PRIOR",
    help="uniform, jeffreys, haldane, a distribution such as 'beta(2,3)', or a mixture such as "
    "'0.5*point(0.5)+0.5*beta(1,1)'.  [default: uniform for shares, otherwise jeffreys]",
)
@options.level
@click.argument("file", required=False)
@options.parsing
@options.writing
def estimate(**flags: Any) -> None:
    """Give the posterior of each group in FILE on its own, with its MLE and MAP.

    Without FILE, the flags take numbers in place of columns, with commas between rows. Without
    --by, single observations are one group, and each row of summaries is its own. With --value,
    --sd is one known number.

    \b
    Examples:
      posterity estimate --successes 7 --trials 20 --prior "beta(2,3)"
      posterity estimate examples/sellers.csv --by seller --successes positive --trials reviews
    """
    if flags["file"] is None:
        flags |= {name: _numbers(name, flags[name]) for name in _NUMBERS.split() if flags[name]}
        flags |= {name: flags[name].split(",") for name in ("by", "category") if flags[name]}
    elif flags["value"] and flags["sd"]:
        flags["sd"] = _numbers("sd", flags["sd"])
    run("estimate", **flags)


def _numbers(name: str, text: str) -> float | list[float]:
    cells = text.split(",")
    if any(len(cell) == 3 and cell.isdigit() and cell[0] == "0" for cell in cells[1:]):
        raise InputError(
            f"Commas separate rows. Write {option(name, text)} without thousands marks."
        )
    try:
        return [float(cell) for cell in cells] if len(cells) > 1 else float(text)
    except ValueError:
        raise InputError(
            f"{option(name, text)} is not a number. Give numbers, or a file that has this column."
        ) from None
