"""The flag that gives a regression's predictions."""

from collections.abc import Mapping
from typing import Any

import click

import posterity
from posterity.cli.outputs import Outputs
from posterity.cli.running import run
from posterity.errors import InputError

flag = click.option(
    "--predict",
    metavar="FILE",
    help="Predict the rows of this file. That becomes the main table, which --output writes.",
)


def run_and_predict(verb: str, predict: str | None, **flags: Any) -> None:
    """`run`, for a verb that has the flag."""

    def call(data: object, **keywords: Any) -> Any:
        return with_predictions(getattr(posterity, verb)(data, **keywords), predict, keywords)

    for name in ("output", "plot", "report", "save") if predict else ():
        Outputs(**{name: flags[name]}).require_safe([str(predict)])
    run(call, **flags)


def with_predictions(result: Any, file: str | None, flags: Mapping[str, Any]) -> Any:
    """The result, with its predictions for a file that has the same marks and encoding."""
    if file is None:
        return result
    if not hasattr(result, "predictions"):
        raise InputError("--predict needs one regression, or an average. Leave it out.")
    shared = flags.keys() & {"decimal", "thousands", "encoding"}
    try:
        return result.predictions(file, **{name: flags[name] for name in shared})
    except InputError as error:
        raise InputError(
            f"Cannot predict '{file}', to which --skip and --sheet do not apply. {error}"
        ) from None
