"""`posterity rank`."""

from typing import Any

import click

from posterity.cli.running import run
from posterity.cli.shrink import shrink


@click.command(
    short_help="Rank groups by their true values, and list those past a threshold.",
    params=[*shrink.params],
)
@click.option(
    "--top", type=int, metavar="K", help="How many places count as the top.  [default: 1]"
)
@click.option("--lower-is-better", is_flag=True, help="Give rank 1 to the least value.")
@click.option("--above", type=float, metavar="X", help="A threshold for each group to exceed.")
@click.option("--below", type=float, metavar="X", help="A threshold for it to fall short of.")
@click.option(
    "--fdr",
    type=float,
    metavar="P",
    help="List the groups past the threshold (or else not null, or else in the top) at this false "
    "discovery rate.  [default: 0.05]",
)
def rank(**flags: Any) -> None:
    """Fit the groups in FILE as shrink does, and give each one's rank with an interval.

    \b
    Example:
      posterity rank examples/rats.csv --successes tumours --trials rats --top 10 --above 0.1
    """
    run("rank", **flags)
