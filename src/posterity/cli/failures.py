"""How a failed run ends: one message on standard error, and an exit status that says why."""

import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NoReturn

import click

from posterity.cli.hints import add_hint
from posterity.errors import AccuracyError, InputError, command_line_spelling
from posterity.render.words import printable

NOT_ACCURATE = 1
BAD_INPUT = 2
INTERRUPTED = 130  # what a shell reports for Ctrl-C
ARGUMENTS = "posterity.arguments"  # where a context keeps what was typed


class ReportingGroup(click.Group):
    """Runs a verb and reports the failures that are not bugs. Click handles a closed pipe."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta[ARGUMENTS] = list(args)
        with _reporting(ctx):
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with _reporting(ctx), _terminating_gently(), command_line_spelling():
            return super().invoke(ctx)


@contextmanager
def _reporting(ctx: click.Context) -> Iterator[None]:
    try:
        yield
    except (Exception, KeyboardInterrupt) as error:
        if _was_interrupted(error):
            _exit("Interrupted.", INTERRUPTED)
        if isinstance(error, InputError | AccuracyError):
            status = BAD_INPUT if isinstance(error, InputError) else NOT_ACCURATE
            _exit(_discreet(f"Error: {error}", ctx), status)
        if isinstance(error, click.UsageError):
            add_hint(error)
        if isinstance(error, click.ClickException):
            error.message = _discreet(error.message, ctx)  # type: ignore[misc]
        raise


@contextmanager
def _terminating_gently() -> Iterator[None]:
    """Let SIGTERM end the run as Ctrl-C does, so that temporary files are removed."""
    with ExitStack() as stack:
        with suppress(ValueError):  # only the main thread has signals
            before = signal.signal(signal.SIGTERM, signal.default_int_handler)
            stack.callback(signal.signal, signal.SIGTERM, before)
        yield


def _discreet(message: str, ctx: click.Context) -> str:
    """Messages quote arguments, and a database's address may hold a password."""
    from posterity.tables.addresses import without_passwords

    return without_passwords(message, ctx.meta[ARGUMENTS])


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
