"""How the command starts and ends."""

import os
import subprocess
import sys

import click
import pytest
from click.testing import CliRunner

import posterity as po
from posterity.cli.failures import ReportingGroup
from posterity.errors import AccuracyError, InputError, option

POSTERITY = [sys.executable, "-m", "posterity"]


def imports_of(*arguments):
    command = [sys.executable, "-X", "importtime", "-m", "posterity", *arguments]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    return {line.rpartition("|")[2].strip() for line in log.splitlines()}


@pytest.fixture
def compare(tmp_path):
    path = tmp_path / "arms.csv"
    path.write_text("arm,y,n\n東京,1,20\nB,3,40\n", encoding="utf-8")
    return ["compare", str(path), "--by", "arm", "--successes", "y", "--trials", "n"]


def test_version():
    printed = subprocess.check_output([*POSTERITY, "--version"], text=True)
    assert printed == f"posterity {po.__version__}\n"


@pytest.mark.parametrize("arguments", [["--version"], ["--help"], ["compare", "--help"]])
def test_help_and_version_load_no_numpy(arguments):
    modules = imports_of(*arguments)
    assert "click" in modules
    assert "numpy" not in modules


def test_a_small_run_loads_no_slow_library(compare):
    assert not imports_of(*compare) & {"scipy.stats", "pandas", "polars", "matplotlib"}


def test_a_closed_pipe_ends_quietly(compare):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(
        [*POSTERITY, *compare], stdout=writer, stderr=subprocess.PIPE, check=False
    )
    os.close(writer)
    assert done.stderr == b""


def test_a_terminal_that_cannot_encode_a_label_still_gets_the_answer(compare):
    ascii_only = os.environ | {"PYTHONIOENCODING": "ascii"}
    assert rb"\u6771\u4eac" in subprocess.check_output([*POSTERITY, *compare], env=ascii_only)


def interrupted_query():
    error = RuntimeError("Query interrupted")
    error.__cause__ = KeyboardInterrupt()
    return error


@pytest.mark.parametrize(
    ("make_error", "status", "message"),
    [
        (lambda: InputError(f"\x1b\nUse {option('skip', 2)}."), 2, "Error: \\x1b\nUse --skip 2.\n"),
        (lambda: AccuracyError("out of nodes"), 1, "Error: out of nodes\n"),
        (KeyboardInterrupt, 130, "Interrupted.\n"),
        (interrupted_query, 130, "Interrupted.\n"),
    ],
)
def test_a_failure_is_one_message_and_a_status(make_error, status, message):
    @click.command()
    def fail():
        raise make_error()

    result = CliRunner().invoke(ReportingGroup(commands=[fail]), ["fail"])
    assert (result.exit_code, result.stdout, result.stderr) == (status, "", message)
