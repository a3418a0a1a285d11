"""`show`, `update` and `merge` give the one fit's answer, and never lose a file by default."""

import json
from pathlib import Path

import pytest

from support import invoke

FLAGS = "--by g --successes y --trials n --decimal ,"
ROWS = {"mon": "a;1;10\nb;2;10\n", "tue": "b;3;5\nc;4;9\n"}


def run(line):
    return invoke(line.split())


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, rows in (ROWS | {"all": "".join(ROWS.values())}).items():
        Path(f"{name}.csv").write_text(f"g;y;n\n{rows}")
        assert not run(f"estimate {name}.csv {FLAGS} --save {name}.json").exit_code


@pytest.mark.parametrize("command", ["update mon.json tue.csv", "merge mon.json tue.json"])
def test_the_result_is_that_of_all_the_rows(command):
    whole = json.loads(run(f"estimate all.csv {FLAGS} --json").stdout)
    assert json.loads(run(f"{command} --no-save --json").stdout) == whole
    assert not run(f"{command} --save mon.json").exit_code
    assert json.loads(run("show mon.json --json").stdout) == whole
    assert "count twice" in run(f"{command} --save mon.json").stderr
    assert not run(f"{command} --save mon.json --again").exit_code


@pytest.mark.parametrize(
    ("command", "reason"),
    [
        ("update mon.json tue.csv", "Say where the result goes"),
        ("merge mon.json tue.json", "Say where the result goes"),
        ("update mon.json tue.csv --save tue.csv", "a saved result is JSON"),
        ("update mon.json tue.csv --no-save --output mon.json", "would destroy"),
        ("show mon.json --report mon.json", "would destroy"),
        ("merge mon.json ./mon.json --save all.json", "count twice"),
        ("merge mon.json --save all.json", "two or more"),
        ("update tue.csv mon.json --save all.json", "not a saved result"),
        ("show mon.json --data tue.csv", "whole without its rows"),
    ],
)
def test_a_mistake_changes_no_file(command, reason):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command)
    assert result.exit_code
    assert reason in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
