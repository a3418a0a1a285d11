"""With --scheduler a file gives the local reader's answer or error, or else is refused."""

import gzip
import json
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from posterity.errors import InputError
from posterity.tables import ReadOptions, blocks
from posterity.tables.cluster import ClusterFile
from posterity.tables.paths import find_parts
from servers import LOOPBACK
from support import invoke

pytestmark = pytest.mark.xdist_group("dask")

LABELS = ["01", "001", "1.1", "1.10", "NA", " 01 "]
LINES = [f"{LABELS[i % 6]},{i * i % 7},{9 + i}" for i in range(40)]
ESTIMATE = ["estimate", "--by", "g", "--successes", "y", "--trials", "n"]
REGRESS = ["regress", "y ~ n + factor(g)"]
BOTH = pytest.mark.parametrize("verb", [ESTIMATE, REGRESS], ids=["groups", "rows"])


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 150)


@pytest.fixture
def both(dask_client):
    """Run a command here, and then on the cluster."""

    def run(verb, path, *flags):
        line = [verb[0], str(path), *verb[1:], *flags, "--json"]
        there = ["--scheduler", dask_client.scheduler.address]
        return invoke(line), invoke(line + there)

    return run


def write(folder, lines, header="g,y,n"):
    (folder / "data.csv").write_text("\n".join([header, *lines]))
    return folder / "data.csv"


def assert_agree(here, there):
    assert (here.exit_code, there.exit_code) == (0, 0), here.output + there.output
    numbers = [], []
    parsed = [
        json.loads(run.stdout, parse_float=lambda text, found=found: found.append(float(text)))
        for run, found in zip((here, there), numbers, strict=True)
    ]
    assert parsed[0] == parsed[1]
    np.testing.assert_allclose(*numbers, 1e-9, 1e-10)


@BOTH
def test_a_file_as_people_save_it(both, tmp_path, verb):
    rows = [line.replace(",", ";") + ",0" for line in LINES]
    lines = ["\ufeffA title", "", "G; y ;n", ";won;played", *rows[:9], "", ";;", "01;;4", *rows[9:]]
    (path := tmp_path / "saved.csv").write_bytes("\r\n".join(lines).encode())
    assert len(ClusterFile(str(path)).blocks(ReadOptions(skip=1, units_row=True))) > 3
    assert_agree(*both(verb, path, "--skip", "1", "--decimal", ",", "--units-row"))


@BOTH
def test_parquet_in_folders_that_name_a_column(both, tmp_path, verb):
    for index, label in enumerate(["01", "001"]):
        (tmp_path / f"g={label}").mkdir()
        rows = pa.table({"y": [1, 5, None, 2, index, 4], "n": [5, 6, 7, 8, 9, 9]})
        pq.write_table(rows, tmp_path / f"g={label}" / "0.parquet", row_group_size=3)
    assert_agree(*both(verb, tmp_path))


def test_a_compressed_file(both, tmp_path):
    (path := tmp_path / "data.csv.gz").write_bytes(
        gzip.compress(write(tmp_path, LINES).read_bytes())
    )
    assert_agree(*both(ESTIMATE, path))


@pytest.mark.parametrize(
    ("verb", "line"),
    [(ESTIMATE, "a,1"), (ESTIMATE, "a,1,45.000"), (ESTIMATE, "a,2.6,9"), (REGRESS, "a,#REF!,9")],
)
def test_a_fault_is_named_by_its_line_in_the_whole_file(both, tmp_path, verb, line):
    here, there = both(verb, write(tmp_path, [*LINES[:30], line, *LINES[30:]]))
    assert "line 32" in there.stderr
    assert (there.exit_code, there.stderr) == (2, here.stderr)


@BOTH
def test_a_row_of_totals_is_noticed(both, tmp_path, verb):
    sums = np.array([line.split(",")[1:] for line in LINES], int).sum(axis=0)
    _, there = both(verb, write(tmp_path, [*LINES, f"Total,{sums[0]},{sums[1]}"]))
    assert "looks like a total" in there.stderr


@pytest.mark.parametrize("verb", [["estimate", "--by", "g", "--value", "n"], REGRESS])
def test_a_total_that_only_the_local_reader_can_drop_is_refused(both, tmp_path, verb):
    here, there = both(verb, write(tmp_path, [*LINES, "Total,2,28.5"]), "--totals", "drop")
    assert (here.exit_code, there.exit_code) == (0, 2)
    assert "a cluster cannot leave out" in there.stderr


@pytest.mark.parametrize("verb", [["estimate", "--by", "g", "--value", "n"], REGRESS])
def test_what_the_reader_assumes_is_noted(both, tmp_path, verb):
    here, there = both(verb, write(tmp_path, ["01,1,1.250", "01,2,2.700", *LINES]))
    assert "separate thousands" in there.stdout
    assert_agree(here, there)


def test_what_cannot_be_honoured_is_refused(both, tmp_path):
    quoted = '"' + "b,1,2\n" * 40 + '",1,2'
    for lines, flags in (([*LINES, quoted], []), (LINES, ["--encoding", "cp1252"])):
        here, there = both(ESTIMATE, write(tmp_path, lines), *flags)
        assert (here.exit_code, there.exit_code) == (0, 2)
        assert "Leave --scheduler out" in there.stderr


@pytest.mark.parametrize("size", [1, 7, 8, 9, 64])
def test_blocks_hold_each_line_once(tmp_path, monkeypatch, size):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", size)
    found = []
    for block in blocks.cut(find_parts(str(write(tmp_path, LINES[:12]))), ReadOptions()):
        with block.alone() as folder:
            header, *lines = (folder / "block.csv").read_text().splitlines()
        assert header == "g,y,n"
        found += lines
    assert found == LINES[:12]


def test_a_worker_must_see_the_same_file(tmp_path):
    block, *_ = blocks.cut(find_parts(str(write(tmp_path, LINES))), ReadOptions())
    write(tmp_path, LINES[1:])
    with pytest.raises(InputError, match="does not see the same file"), block.alone():
        pass


def test_a_bad_address_and_a_missing_extra(dask_client, tmp_path, monkeypatch):
    line = [*ESTIMATE, str(write(tmp_path, LINES)), "--scheduler"]
    port = dask_client.scheduler.address.rpartition(":")[2]
    for address in (f"tcp://ann:hush@{LOOPBACK}:{port}", f"tpc://{LOOPBACK}:{port}"):
        run = invoke([*line, address])
        assert "No Dask scheduler answers" in run.stderr
        assert "hush" not in run.output
    monkeypatch.setitem(sys.modules, "distributed", None)
    run = invoke([*line, dask_client.scheduler.address])
    assert 'pip install ".[dask]"' in run.stderr
