"""A PostgreSQL table on the command line, and the passwords that must never be shown."""

import json
import sys
import traceback
from urllib.parse import quote

import pyarrow as pa
import pytest

import posterity as po
from posterity.cli.sources import opened
from posterity.render.json import json_pieces
from posterity.tables.addresses import name_of, without_passwords
from servers import LOOPBACK, PASSWORD
from support import invoke

pytestmark = pytest.mark.xdist_group("postgres")

ROWS = {"g": ["a", "a", "b", "c"], "y": [1, 2, 4, 0], "n": [5, 6, 9, 7]}
FLAGS = ["--by", "g", "--successes", "y", "--trials", "n"]
ODD = 'Sales"; DROP TABLE shops; --%s'
ENCODED = quote(PASSWORD, safe="")


@pytest.fixture(scope="module")
def host(postgres):
    postgres.execute('CREATE SCHEMA "Old.Books"')
    postgres.table(pa.table(ROWS), "shops")
    postgres.table(pa.table(ROWS), ODD, "Old.Books")
    return f"{LOOPBACK}:{postgres.port}"


@pytest.fixture(autouse=True)
def no_stored_password(monkeypatch, tmp_path):
    monkeypatch.delenv("PGPASSWORD", raising=False)
    monkeypatch.setenv("PGPASSFILE", str(tmp_path / "pgpass"))


def estimate(address, *flags):
    return invoke(["estimate", address, *FLAGS, *flags])


def assert_answers(address, table="shops"):
    run = estimate(address, "--table", table, "--json")
    assert run.exit_code == 0, run.output
    expected = po.estimate(ROWS, by="g", successes="y", trials="n")
    assert json.loads(run.stdout) == json.loads("".join(json_pieces(expected.describe())))


def test_a_password_in_the_address_or_its_query(host):
    assert_answers(f"postgresql://ann:{ENCODED}@{host}/postgres")
    assert_answers(f"postgres://{host}/postgres?user=ann&password={ENCODED}")


def test_a_password_in_the_environment(host, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", PASSWORD)
    assert_answers(f"postgresql://ann@{host}/postgres")


def test_a_password_in_a_file(host, tmp_path):
    (tmp_path / "pgpass").write_text(f"{host}:*:ann:" + PASSWORD.replace(":", r"\:"))
    (tmp_path / "pgpass").chmod(0o600)
    assert_answers(f"postgresql://ann@{host}/postgres")


def test_a_table_in_a_schema_whose_names_stay_names(host):
    address = f"postgresql://ann:{ENCODED}@{host}/postgres"
    assert_answers(address, f"Old.Books.{ODD}")
    assert_answers(address, "public.shops")
    assert "no table or view" in estimate(address, "--table", ODD).stderr


def test_outputs_name_the_table_without_the_password(host, tmp_path):
    address = f"postgresql://ann:{ENCODED}@{host}/postgres?password={ENCODED}"
    saved, report = tmp_path / "fit.json", tmp_path / "fit.html"
    run = estimate(address, "--table", "shops", "--check", "--save", saved, "--report", report)
    assert run.exit_code == 0, run.output
    assert f"postgresql://ann@{host}/postgres" in saved.read_text()
    assert "s3cr" not in run.output + saved.read_text() + report.read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("estimate|postgresql://ann:hush@{}/postgres|--table|shops", "authentication failed"),
        ("estimate|postgresql://ann:hush@{}/postgres", "--table"),
        ("estimate|postgresql://ann:hush@hush@{}/postgres|--table|t", "percent-encode"),
        ("estimate|postgresql://ann:hush/hush@{}/postgres|--table|t", "percent-encode"),
        ("estimate|postgresql://ann:hush?hush@{}/postgres|--table|t", "percent-encode"),
        ("estimate|postgresql://ann:hush%zz@{}/postgres|--table|t", "percent-encode"),
        ("estimate|postgresql://ann:hush hush@{}/postgres|--table|t", "percent-encode"),
        ("estimate|postgresql://{}/postgres?password=hush&hush|--table|t", "percent-encode"),
        ("estimate|postgresql://{}/postgres?password=hush@hush|--table|t", "percent-encode"),
        ("estimate|postgresql://{},ann:hush/postgres|--table|t", "percent-encode"),
        ("estimate|postgre://ann:hush@{}/postgres|--table|t", "postgresql://user@host"),
        ("estimate|postgresql:/ann:hush@{}/postgres", "postgresql://user@host"),
        ("estimate|postgresql//ann:hush@{}/postgres", "postgresql://user@host"),
        ("estimate|host={} password=hush", "postgresql://user@host"),
        ("estimate|postgresql://ann:hush@{0}/postgres|--scheduler|{0}", "one or the other"),
        ("postgresql://ann:hush'\\ hush@{}/postgres", "No such command"),
        ("estimate|a.csv|postgresql://ann:hush\nhush@{}/postgres", "extra argument"),
        ("estimate|a.csv|--level|postgresql://{}/postgres?password=hush", "Invalid value"),
        ("estimate|a.csv|--url=postgresql://ann:hush@{}/postgres", "No such option"),
        ("estimate|a.csv|--output|postgresql://ann:hush@{}/postgres", "Error"),
    ],
)
def test_no_mistake_shows_the_password(host, line, message):
    run = invoke([*line.format(host).split("|"), *FLAGS])
    assert run.exit_code == 2
    assert message in run.stderr
    assert "hush" not in run.output


def test_no_exception_holds_the_password(host):
    address = f"postgresql://ann:{'hu' + 'sh'}%zz@{host}/postgres"
    with pytest.raises(po.InputError) as refused, opened(address, "shops", None):
        pass
    with pytest.raises(po.InputError, match="Ibis") as mistaken:
        po.regress(address, "y ~ n")
    assert refused.value.__context__ is None
    for caught in (refused, mistaken):
        assert "hush" not in "".join(traceback.format_exception(caught.value))
    assert name_of(address) is None


def test_messages_without_passwords_are_left_alone():
    message = "There is no column 'a:b' in 'C:/data/me@work.csv'."
    assert without_passwords(message, ["--by", "a:b", "y ~ a:b", "C:/data/me@work.csv"]) == message


def test_a_missing_extra_gives_the_command(host, monkeypatch):
    monkeypatch.setitem(sys.modules, "ibis", None)
    run = estimate(f"postgresql://ann@{host}/postgres", "--table", "shops")
    assert 'pip install ".[postgres]"' in run.stderr


def test_types_of_its_own(postgres):
    postgres.execute(
        "CREATE TYPE mood AS ENUM ('low', 'high');"
        "CREATE TABLE own (g mood, id uuid, v numeric, r real, extra jsonb, tags text[]);"
        "INSERT INTO own (g, v, r) VALUES ('low', 0.1234567890123, 1), ('low', 'NaN', 'NaN'), "
        "('high', 2, 3), (NULL, NULL, NULL)"
    )
    table = postgres.ibis.table("own")
    reduced = po.tables.reduce(table, {"value": "v"}, {"by": "g"})
    assert reduced.labels["by"].tolist() == ["high", "low"]
    assert reduced.statistics.mean.tolist() == pytest.approx([2, 0.1234567890123], rel=1e-14)
    assert (reduced.rows_read, reduced.rows_used) == (3, 2)


def test_the_databases_own_error_is_told_and_the_connection_lives(postgres):
    postgres.execute(
        "CREATE VIEW broken AS SELECT i AS x, 1 / (i - 2) AS y FROM generate_series(1, 5) i"
    )
    table = postgres.ibis.table("broken")
    with pytest.raises(po.InputError, match="could not read the table: division by zero"):
        po.estimate(table, by="x", value="y")
    with pytest.raises(po.InputError, match="could not read the table: division by zero"):
        po.regress(table, "y ~ x")
    assert table.count().to_pyarrow().as_py() == 5
