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
                error.possibilities = [f"{name} {error.command_name}"]  # type: ignore[misc]
    elif error.message.startswith("Got unexpected extra"):
        hint = f". Quote anything that holds a space.{_column_flags(command)}"
        error.message += hint  # type: ignore[misc]
    elif isinstance(error, click.NoSuchOption) and _is_elsewhere(error.option_name, error.ctx):
        # It is spelled well, so flags that look like it, as --level does --events, are no help.
        error.possibilities = None  # type: ignore[misc]
        hint = f" It belongs to other commands.{_column_flags(command)}"
        error.message += hint  # type: ignore[misc]


def _is_elsewhere(flag: str, ctx: click.Context) -> bool:
    verbs = getattr(ctx.find_root().command, "commands", {}).values()
    return any(flag in known.opts for verb in verbs for known in verb.params)


def _column_flags(command: click.Command) -> str:
    flags = [flag.opts[0] for flag in command.params if flag.metavar == "COLUMN"]
    names = {flag.name for flag in command.params}
    if "saved" in names:
        return " A saved result keeps the columns and options of its first fit."
    if "formula" in names:
        return " The columns go in a formula, such as 'y ~ a + b'."
    return f" Name columns with {', '.join(flags)}." if flags else ""
