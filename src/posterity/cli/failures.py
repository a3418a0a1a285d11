"""How a failed run ends: one message on standard error, and an exit status that says why."""

from typing import Any, NoReturn

import click

from posterity.errors import AccuracyError, InputError, command_line_spelling
from posterity.render.words import printable

NOT_ACCURATE = 1
BAD_INPUT = 2
INTERRUPTED = 130  # what a shell reports for Ctrl-C


class ReportingGroup(click.Group):
    """Runs a verb and reports the failures that are not bugs. Click handles a closed pipe."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with command_line_spelling():
                return super().invoke(ctx)
        except (Exception, KeyboardInterrupt) as error:
            if _was_interrupted(error):
                _exit("Interrupted.", INTERRUPTED)
            if isinstance(error, InputError):
                _exit(f"Error: {error}", BAD_INPUT)
            if isinstance(error, AccuracyError):
                _exit(f"Error: {error}", NOT_ACCURATE)
            raise


def _was_interrupted(error: BaseException | None) -> bool:
    """DuckDB and half-imported extension modules answer Ctrl-C with errors of their own."""
    if error is None:
        return False
    return isinstance(error, KeyboardInterrupt) or _was_interrupted(
        error.__cause__ or error.__context__
    )


def _exit(message: str, status: int) -> NoReturn:
    # Messages quote cells of the user's file, which may hold terminal escapes.
    click.echo("\n".join(map(printable, message.split("\n"))), err=True)
    raise SystemExit(status)
