"""Real engines for the tests, each on loopback alone and stopped when its context ends."""

import glob
import os
import shutil
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

import pytest

LOOPBACK = "127.0.0.1"
PASSWORD = "s3cr@t/w:rd #%'?&"
_numbers = count()


def free_port():
    with socket.socket() as probe:
        probe.bind((LOOPBACK, 0))
        return probe.getsockname()[1]


@contextmanager
def dask_client():
    """A client of two worker processes."""
    distributed = pytest.importorskip("distributed", reason="needs the dask extra")
    quiet = {"dashboard_address": None, "worker_dashboard_address": None}
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host=LOOPBACK,
            scheduler_kwargs={"dashboard": False, "dashboard_address": f"{LOOPBACK}:0"},
            **quiet,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


@contextmanager
def spark_session():
    """Spark in local[2]."""
    sql = pytest.importorskip("pyspark.sql", reason="needs the spark extra")
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("Spark needs Java")
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as folder:
        patch.setenv("SPARK_LOCAL_IP", LOOPBACK)
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        settings = {
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.driver.host": LOOPBACK,
            "spark.driver.bindAddress": LOOPBACK,
            "spark.driver.memory": "600m",
            "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.unionOutputPartitioning": "false",  # a union keeps its parts apart
            "spark.sql.warehouse.dir": folder,
            "spark.local.dir": folder,
        }
        session = sql.SparkSession.builder.master("local[2]").config(map=settings).getOrCreate()
        session.sparkContext.setLogLevel("OFF")
        gateway = session.sparkContext._gateway
        try:
            yield session
        finally:
            session.stop()
            gateway.shutdown()
            gateway.proc.stdin.close()  # at which the JVM exits
            gateway.proc.wait(60)
            type(session._sc)._gateway = type(session._sc)._jvm = None


class Postgres(NamedTuple):
    port: int
    ibis: object

    def execute(self, query):
        self.ibis.con.execute(query)

    def table(self, rows, name=None, schema="public"):
        """Copy an Arrow table in."""
        import ibis
        from psycopg import sql

        name = name or f"table_{next(_numbers)}"
        types = map(self.ibis.compiler.type_mapper.to_string, ibis.schema(rows.schema).types)
        columns = sql.SQL(", ").join(
            sql.Identifier(column) + sql.SQL(" " + kind)
            for column, kind in zip(rows.column_names, types, strict=True)
        )
        target = sql.Identifier(schema, name)
        self.execute(sql.SQL("CREATE TABLE {} ({})").format(target, columns))
        with self.ibis.con.cursor().copy(sql.SQL("COPY {} FROM STDIN").format(target)) as copy:
            for row in zip(*rows.to_pydict().values(), strict=True):
                copy.write_row(row)
        return self.ibis.table(name, database=("postgres", schema))


@contextmanager
def postgres_server():
    """A new database in a temporary folder, which the user "ann" enters with PASSWORD."""
    ibis = pytest.importorskip("ibis", reason="needs the postgres extra")
    psycopg = pytest.importorskip("psycopg", reason="needs the postgres extra")
    debian = sorted(glob.glob("/usr/lib/postgresql/*/bin"))  # noqa: PTH207
    initdb = shutil.which("initdb", path=os.pathsep.join([*debian, os.environ["PATH"]]))
    if initdb is None:
        pytest.skip("needs PostgreSQL's initdb (apt install postgresql)")
    user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to run as root

    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        for path in (folder, Path(folder, "password")) if user else ():
            shutil.chown(path, user)
        port = free_port()
        run("initdb", "-Uann", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--locale=C", "-N")
        settings = f"-h {LOOPBACK} -p {port} -k '' -F"
        run("pg_ctl", "-o", settings, "-l", "log", "-w", "start")
        try:
            with psycopg.connect(
                host=LOOPBACK,
                port=port,
                user="ann",
                password=PASSWORD,
                dbname="postgres",
                autocommit=True,
            ) as connection:
                yield Postgres(port, ibis.postgres.from_connection(connection))
        finally:
            run("pg_ctl", "-m", "immediate", "-w", "stop")
