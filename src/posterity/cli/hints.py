"""What to add to Click's complaints about a command line, so that they name the remedy."""

import click


def add_hint(error: click.UsageError) -> None:
    """Extend the message with what was probably meant."""
    if error.ctx is None:
        return
    command = error.ctx.command
    if isinstance(error, click.NoSuchCommand) and isinstance(command, click.Group):
        for name, inner in command.commands.items():
            if error.command_name in getattr(inner, "commands", ()):
                error.possibilities = [f"{name} {error.command_name}"]
    elif error.message.startswith("Got unexpected extra"):
        hint = f". Quote anything that holds a space.{_column_flags(command)}"
        error.message += hint  # type: ignore[misc]
    elif isinstance(error, click.NoSuchOption) and error.option_name in _COLUMNS_ELSEWHERE:
        error.message += _column_flags(command)  # type: ignore[misc]
        error.possibilities = None


# Click would offer whatever is spelled alike, such as --level for --events.
_COLUMNS_ELSEWHERE = frozenset(
    ["--by", "--successes", "--trials", "--events", "--value", "--x", "--y", "--column", "--group"]
)


def _column_flags(command: click.Command) -> str:
    flags = [flag.opts[0] for flag in command.params if flag.metavar == "COLUMN"]
    if any(flag.name == "formula" for flag in command.params):
        return " The columns go in a formula, such as 'y ~ a + b'."
    return f" Name columns with {', '.join(flags)}." if flags else ""
