"""A result's page: its description, its checks, and how to reproduce it."""

from collections.abc import Iterator, Sequence
from os import PathLike
from typing import TYPE_CHECKING

from posterity import __version__
from posterity.api.reproduction import reproduction
from posterity.render.atomic import replacing
from posterity.render.check import Check
from posterity.render.destinations import destination, require_page
from posterity.render.page import Reproduction, page

if TYPE_CHECKING:
    from posterity.api.result import Result


def write_report(
    result: "Result",
    path: str | PathLike[str],
    checks: Sequence[Check] | None = None,
    command: str | None = None,
) -> None:
    """Write the page. The command line passes the checks that it ran, and what was typed."""
    target, recipe = destination(path, result._sources, "report.html"), result._recipe
    require_page(target)
    how = Reproduction("shell", command) if command else reproduction(recipe) if recipe else None
    with replacing(target) as draft:
        checks = tuple(_checks_that_run(result)) if checks is None else checks
        html = page(result.describe(), checks, how, __version__, result._sources)
        draft.write_bytes(html.encode(errors="backslashreplace"))


def _checks_that_run(result: "Result") -> Iterator[Check]:
    try:
        yield from result._checks()
    except Exception as error:  # whatever went wrong, the rest of the page is still worth having
        yield Check("remaining checks", "skipped", f"They could not be made. {error}")
