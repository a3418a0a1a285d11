"""What FILE stands for: a file read here, a file read on a cluster, or a table in a database."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from typing import Any

from posterity.errors import InputError, option

_POSTGRES = ("postgresql://", "postgres://")
_FORM = "postgresql://user@host:5432/database"
_PASSWORDS = "Put the password in PGPASSWORD or ~/.pgpass, or percent-encode it (@ is %40)."
_PATIENCE = 10  # seconds for a server to answer


@contextmanager
def opened(file: str | None, table: str | None, scheduler: str | None) -> Iterator[Any]:
    """The data to pass to a verb, for as long as the connection to them is open."""
    from posterity.tables.addresses import is_address

    if table is None and scheduler is None and not is_address(file):
        yield file
    elif file is None:
        raise InputError(f"{option('table' if scheduler is None else 'scheduler')} needs a FILE.")
    elif table is None and not is_address(file):
        with _on_cluster(file, str(scheduler)) as data:
            yield data
    elif scheduler is not None:
        raise InputError(
            f"{option('scheduler')} reads a file, and a database does its own work. "
            "Give one or the other."
        )
    else:
        with _in_database(file, table) as data:
            yield data


@contextmanager
def _in_database(address: str, table: str | None) -> Iterator[Any]:
    # No message quotes the address: in a mistyped one, any part may be the password.
    if not address.startswith(_POSTGRES):
        raise InputError(
            f"FILE must be a file on this machine, without {option('table')}, or a database's "
            f"address such as {_FORM}, with it."
        )
    if table is None:
        raise InputError(f"Name a table of the database with {option('table')}.")
    ibis, _, psycopg = _require("postgres", "ibis", "ibis.backends.postgres", "psycopg")
    with _connect(psycopg, address) as connection:
        connection.read_only = True
        found = connection.execute(
            "SELECT nspname, relname FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace "
            "WHERE relkind IN ('r', 'v', 'm', 'p', 'f') AND (nspname || '.' || relname = %(name)s "
            "OR relname = %(name)s AND pg_table_is_visible(pg_class.oid)) ORDER BY length(relname)",
            {"name": table},
        ).fetchall()
        if not found:
            raise InputError(
                f"The database has no table or view {table!r}. Check its letter case, and write "
                f"{option('table', 'schema.table')} for one outside the search path."
            )
        schema, name = found[-1]
        place = (connection.info.dbname, schema)  # Ibis would parse a schema's name given alone
        yield ibis.postgres.from_connection(connection).table(name, database=place)


def _connect(psycopg: Any, address: str) -> Any:
    """Connect through libpq, which knows PGPASSWORD and .pgpass. Its errors are never chained."""
    before, at, _ = address.partition("://")[2].rpartition("@")
    problem = f"The address cannot be read. Write it as {_FORM}. {_PASSWORDS}"
    # Otherwise a piece of the password would be taken for a host or a database, and be quoted.
    if not (at and any(mark in before for mark in "@/?")):
        try:
            settings = {"connect_timeout": _PATIENCE} | psycopg.conninfo.conninfo_to_dict(address)
            if all(port.isdigit() for port in settings.get("port", "0").split(",") if port):
                return psycopg.connect(**settings, autocommit=True)
        except psycopg.OperationalError as error:
            reason = str(error).partition("\n")[0].rstrip(".")
            problem = f"Cannot connect to the database: {reason}. Check the address. {_PASSWORDS}"
        except (psycopg.Error, UnicodeError):
            pass
    raise InputError(problem)


@contextmanager
def _on_cluster(file: str, scheduler: str) -> Iterator[Any]:
    _, distributed = _require("dask", "dask.dataframe", "distributed")
    from posterity.tables.cluster import ClusterFile

    client = None
    if "@" not in scheduler:  # Dask takes no password, and would log one
        with suppress(OSError, ValueError):
            client = distributed.Client(scheduler, timeout=_PATIENCE)
    if client is None:
        raise InputError(
            f"No Dask scheduler answers at the address in {option('scheduler')}. "
            "Check that one is running, and write its address as tcp://host:8786."
        )
    with client:
        if not client.nthreads():
            raise InputError("The Dask cluster has no workers. Start some, and try again.")
        yield ClusterFile(file)


def _require(extra: str, *modules: str) -> list[Any]:
    try:
        return [import_module(module) for module in modules]
    except ImportError as error:
        raise InputError(
            f"This needs a library that is missing ({str(error).splitlines()[0].rstrip('.')}). "
            f'In posterity\'s clone, run: pip install ".[{extra}]"'
        ) from None
