"""The subcommands of `posterity bf` that compare the models of a formula."""

from typing import Any

import click

from posterity.cli import options
from posterity.cli.bf import directed, number, run_test, sequential

_nested = options.together(
    click.option("--null", metavar="TERMS", help="The null model's terms.  [default: none]"),
    directed,
    number("--prior-odds", "Odds of the full model against the null.  [default: 1]"),
    sequential,
    options.level,
    options.reading,
    click.argument("formula", required=False),
    options.named_formula,
    options.writing,
)


@click.command(short_help="Up to three factors, their interactions, and repeated measures.")
@options.column("--subject", "For repeated measures, whose each row is.")
@number("--scale", "Of the Cauchy prior on the factors' effects.  [default: 0.5]")
@number("--subject-scale", "Likewise for the subjects' effects.  [default: 1]")
@_nested
def anova(formula: str | None, named_formula: str | None, **flags: Any) -> None:
    """Weigh every model of the factors in FORMULA, and the evidence for each term.

    \b
    Examples:
      posterity bf anova examples/toothgrowth.csv 'len ~ supp * dose'
      posterity bf anova examples/sleep.csv 'extra ~ group' --subject ID
    """
    run_test("anova", formula=formula or named_formula, **flags)


@click.command(short_help="A regression against one with fewer terms.")
@number("--scale", "Of the Cauchy prior on the standardised weights.  [default: 0.354]")
@_nested
def regression(formula: str | None, named_formula: str | None, **flags: Any) -> None:
    """Test the regression FORMULA against a smaller one, and each term against its absence.

    \b
    Example:
      posterity bf regression examples/hald.csv 'Y ~ X1 + X2 + X3' --null 'X1 + X2'
    """
    run_test("regression", formula=formula or named_formula, **flags)
