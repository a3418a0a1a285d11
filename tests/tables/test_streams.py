"""Pipes, progress and Ctrl-C, which must leave nothing behind."""

import gzip
import io
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading

import pyarrow as pa
import pyarrow.parquet
import pytest

import posterity as po
from posterity.errors import InputError
from posterity.tables.database import connected

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs pipes and terminals")

COLUMNS = {"x": [1, 2, 3, 4, 5, 6], "y": [0, 1, 0, 1, 1, 0]}
PAIRS = list(zip(*COLUMNS.values(), strict=True))
TEXT = ("x,y\n" + "".join(f"{x},{y}\n" for x, y in PAIRS)).encode()
LINES = "".join(json.dumps({"x": x, "y": y}) + "\n" for x, y in PAIRS).encode()


def as_parquet():
    pyarrow.parquet.write_table(pa.table(COLUMNS), file := io.BytesIO())
    return file.getvalue()


def fit(data):
    """Logistic regression makes several passes."""
    return po.regress(data, "y ~ x", family="logistic").table()["mean"].tolist()


@pytest.mark.parametrize("content", [TEXT, gzip.compress(TEXT), LINES, as_parquet()], ids=range(4))
def test_standard_input_serves_every_pass(monkeypatch, content):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(content)))
    assert fit("-") == pytest.approx(fit(COLUMNS))
    assert po.estimate("-", successes="y").table()["successes"].sum() == 3


def test_empty_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO()))
    with pytest.raises(InputError, match="Nothing came from standard input"):
        fit("-")


def test_a_named_pipe_is_read_again_only_if_it_has_more(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    writer = threading.Thread(target=pipe.write_bytes, args=(TEXT,))
    writer.start()
    assert fit(pipe) == pytest.approx(fit(pipe)) == fit(COLUMNS)
    writer.join()
    with pipe.open("r+b", buffering=0) as end, pipe.open("rb"):
        end.write(b"y\n1\n")
        end.close()
        assert po.estimate(pipe, successes="y").table()["successes"].sum() == 1


def test_copies_go_as_soon_as_they_are_not_needed(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    (tmp_path / "a.jsonl").write_bytes(LINES)
    with pytest.raises(InputError, match="line 2"):
        po.estimate(tmp_path / "a.jsonl", successes="x")
    assert not list(scratch.iterdir())


def test_duckdb_neither_downloads_nor_spills_beside_the_data(tmp_path):
    with connected(tmp_path) as engine:
        settings = dict(engine.sql("SELECT name, value FROM duckdb_settings()").fetchall())
    assert settings["temp_directory"] == str(tmp_path / "spill")
    assert settings["autoinstall_known_extensions"] == "false"
    assert settings["autoload_known_extensions"] == "false"


def start(tmp_path, file, **streams):
    (tmp_path / "scratch").mkdir()
    return subprocess.Popen(
        [sys.executable, "-m", "posterity", "estimate", file, "--by", "x", "--successes", "y"],
        cwd=tmp_path,
        env=os.environ | {"TMPDIR": str(tmp_path / "scratch")},
        stdout=subprocess.PIPE,
        # A shell's background jobs inherit a deaf ear for Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # noqa: PLW1509
        **streams,
    )


def test_ctrl_c_while_a_pipe_is_copied(tmp_path):
    with start(tmp_path, "-", stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdin.write(TEXT * 10_000)  # more than a pipe holds, so the copy has begun
        process.stdin.flush()
        assert list((tmp_path / "scratch").iterdir())
        process.send_signal(signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"Interrupted.\n")
    assert process.returncode == 130
    assert not list((tmp_path / "scratch").iterdir())


def test_a_long_read_shows_progress_and_stops_on_ctrl_c(tmp_path):
    (tmp_path / "rows").write_bytes(b"x,y\n" + b"1,1\n" * 2_000_000)
    for index in range(300):
        (tmp_path / f"{index}.csv").symlink_to("rows")
    before = {*tmp_path.iterdir(), tmp_path / "scratch"}
    screen, terminal = os.openpty()
    with start(tmp_path, "*.csv", stderr=terminal) as process:
        os.close(terminal)
        shown = b""
        while b"Reading [" not in shown:
            shown += os.read(screen, 1000)
        process.send_signal(signal.SIGINT)
        while b"\n" not in shown:
            shown += os.read(screen, 1000)
        assert process.communicate(timeout=60)[0] == b""
    os.close(screen)
    assert process.returncode == 130
    assert shown.endswith(b" \rInterrupted.\r\n")
    assert set(tmp_path.rglob("*")) == before
