"""`posterity average`."""

from typing import Any

import click

from posterity.cli import options, predicting


@click.command(short_help="Weigh every subset of a regression's terms, and average them.")
@click.option(
    "--prior", metavar="NAME", help="For the weights: zs, g, hyper-g or bic.  [default: zs]"
)
@click.option(
    "--model-prior", metavar="NAME", help="beta-binomial or uniform.  [default: beta-binomial]"
)
@click.option("--force", metavar="TERMS", multiple=True, help="Terms in every model, as 'a,b'.")
@click.option("--max-size", type=int, metavar="N", help="The most terms besides the forced ones.")
@options.column("--weights", "Each row's weight: the precision of its noise, up to a factor.")
@click.option(
    "--method",
    metavar="NAME",
    help="enumerate, search, or auto, which enumerates up to 30 terms.  [default: auto]",
)
@click.option("--top", type=int, metavar="N", help="Models that intervals mix.  [default: 4096]")
@click.option("--sweeps", type=int, metavar="N", help="The length of a search.  [default: 200]")
@click.option("--seed", type=int, metavar="N", help="The seed of a search.  [default: 0]")
@click.option(
    "--progress/--no-progress", default=None, help="Draw a progress bar.  [default: in a terminal]"
)
@predicting.flag
@options.level
@options.reading
@click.argument("formula", required=False)
@options.named_formula
@options.writing
def average(named_formula: str | None, **flags: Any) -> None:
    """Average linear regressions over all subsets of the terms in FORMULA, fitted to FILE.

    Gives each term's probability of belonging in the model, and coefficients whose intervals allow
    for that doubt. A factor enters whole, and an interaction only with its main effects.

    \b
    Example:
      posterity average examples/uscrime.csv 'y ~ .'
    """
    flags["formula"] = flags["formula"] or named_formula
    predicting.run_and_predict("average", **flags)
