"""Where data came from, in words that never hold a password."""

import os
import re
from collections.abc import Iterable
from typing import Any

from posterity.errors import InputError, option

# Loose on purpose: a mistyped address holds a password as surely as a correct one.
_ADDRESS = re.compile(r"(?is)(?![a-z]:[\\/]).*?(\w\w:/|:.*@|(password|pwd)\s*=)")
_SECRETS = (
    (re.compile(r"(?:[^@]*?:/+)??[^:]*(:(?!//).*@)", re.DOTALL), ":***@"),
    (re.compile(r".*?((?:password|pwd)\s*=.*)", re.IGNORECASE | re.DOTALL), "password=***"),
)


def is_address(data: object) -> bool:
    """Whether text or a path looks like a server's address, and is no file."""
    if not isinstance(data, str | os.PathLike):
        return False
    text = str(os.fspath(data))
    return bool(_ADDRESS.match(text)) and not os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111


def refuse_address(path: object) -> None:
    """Raise if an address stands where a path should, before any message can quote it."""
    if is_address(path):
        raise InputError(
            "There is no such file, and the name looks like an address. For a database, pass an "
            "Ibis table; or on the command line, give postgresql://user@host/database with "
            f"{option('table')}."
        )


def without_passwords(message: str, arguments: Iterable[str]) -> str:
    """A message that may quote these arguments, with the passwords in them masked."""
    secrets = [
        (found[1], mask)
        for argument in filter(_ADDRESS.match, arguments)
        for pattern, mask in _SECRETS
        if (found := pattern.match(argument))
    ]
    for secret, mask in sorted(secrets, key=lambda pair: -len(pair[0])):
        escaped = repr(secret)[1:-1]
        for spelling in (secret, escaped, escaped.replace("'", "\\'"), os.path.normpath(secret)):
            message = message.replace(spelling, mask)
    return message


def name_of(data: Any) -> str | None:
    """A file's path, or a database table's address without its password, or None."""
    if isinstance(data, str | os.PathLike):
        return None if is_address(data) else str(os.fspath(data))
    if not type(data).__module__.startswith("ibis."):
        return None
    from ibis.expr.operations import DatabaseTable

    if not isinstance(table := data.op(), DatabaseTable):  # a query is more than its tables' names
        return None
    name = ".".join(filter(None, (table.namespace.database, table.name)))
    if table.source.name != "postgres":
        return f"{table.source.name} table {name}"
    server = table.source.con.info
    return f"postgresql://{server.user}@{server.host}:{server.port}/{server.dbname} table {name}"
