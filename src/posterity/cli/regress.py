"""`posterity regress`."""

from typing import Any

import click

from posterity.cli import options, predicting
from posterity.cli.running import run
from posterity.errors import InputError, option


@click.command(short_help="Fit a linear, logistic or Poisson regression from a formula.")
@click.option("--family", metavar="NAME", help="normal, logistic or poisson.  [default: normal]")
@options.column("--trials", "For logistic regression, what each count is out of.  [default: 1]")
@options.column("--exposure", "For Poisson regression, each count's time or size.  [default: 1]")
@click.option(
    "--prior",
    metavar="PRIOR",
    help="ridge, flat, g, zs, hyper-g, ard, or a distribution for each weight such as "
    "'normal(0,2)' or '0.8*point(0)+0.2*normal(0,1)'.  [default: ridge]",
)
@click.option(
    "--method",
    metavar="NAME",
    help="full integrates the strength or g out; ml2 plugs in the best.  [default: full]",
)
@click.option("--strength", metavar="X", help="Fix the ridge penalty; for ard, one a column.")
@click.option("--g", type=float, metavar="X", help="Fix Zellner's g.  [default: the rows]")
@click.option("--scale", type=float, metavar="X", help="The scale of zs.  [default: 1]")
@click.option(
    "--standardize/--no-standardize",
    default=None,
    help="Whether ridge penalises standardised columns.  [default: it does]",
)
@click.option(
    "--noise-variance", metavar="X", help="A known variance, or a prior such as 'invgamma(2,1)'."
)
@click.option("--scaled", is_flag=True, help="Read the prior's sds as multiples of the noise's.")
@options.column(
    "--weights", "Weights; a row's noise variance is inversely proportional to its own."
)
@click.option("--intercept/--no-intercept", default=None, help="As '- 1' in the formula.")
@click.option("--degrees", type=int, metavar="N", help="Weigh degrees 0 to N of the first term.")
@click.option("--strengths", metavar="X,Y", help="Weigh these ridge strengths, or 'auto'.")
@click.option("--cv", is_flag=True, help="With either of those, add leave-one-out scores.")
@predicting.flag
@options.level
@options.reading
@click.argument("formula", required=False)
@options.named_formula
@options.writing
def regress(named_formula: str | None, cv: bool, **flags: Any) -> None:
    """Fit FORMULA to the rows of FILE, and give each coefficient's interval and sign.

    A formula has columns, '.' for all the others, interactions (a:b, a*b), factor(x), poly(x, 3)
    and log(x). Put backticks around an odd name.

    \b
    Examples:
      posterity regress examples/uscrime.csv 'y ~ .'
      posterity regress examples/hald.csv 'Y ~ X1 + X2' --prior flat
    """
    flags["formula"] = flags["formula"] or named_formula
    flags["strength"] = _numbers("strength", flags["strength"])
    if flags["noise_variance"] and "(" not in flags["noise_variance"]:
        flags["noise_variance"] = _numbers("noise_variance", flags["noise_variance"])
    paths = [name for name in ("degrees", "strengths") if flags[name] is not None]
    if len(paths) > 1 or (cv and not paths):
        raise InputError("Give one of --degrees and --strengths, with or without --cv.")
    if not paths:
        predicting.run_and_predict("regress", **flags)
        return
    if any([flags.pop("family") not in (None, "normal"), flags["trials"], flags["exposure"]]):
        raise InputError(f"--{paths[0]} is for linear regression. Leave it out.")
    if flags.pop("predict"):
        raise InputError(f"--predict needs one regression. Leave --{paths[0]} out.")
    strengths = None if flags["strengths"] == "auto" else _numbers("strengths", flags["strengths"])
    flags |= {"strengths": strengths, "cv": cv, "level": None, "formula": flags["formula"] or ""}
    run(f"evidence_by_{paths[0][:-1]}", **flags)


def _numbers(name: str, text: str | None) -> float | list[float] | None:
    if text is None:
        return None
    try:
        numbers = [float(cell) for cell in text.split(",")]
    except ValueError:
        raise InputError(f"{option(name, text)} is not a number. Write one such as 0.5.") from None
    return numbers if len(numbers) > 1 else numbers[0]
