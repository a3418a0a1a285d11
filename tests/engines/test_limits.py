"""Each limit in the manual's table refuses a call far past it, within a gigabyte."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from support import CHECKOUT

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap"),
    pytest.mark.xdist_group("capped"),
]

PAGE = (CHECKOUT / "docs" / "limits.md").read_text(encoding="utf-8")
STATED = dict(re.findall(r"^\|[^|]*\| \*\*(.+?)\*\*[^|]*\| ([\d,]*\d)", PAGE, re.MULTILINE))


@pytest.fixture(scope="module")
def refusals(tmp_path_factory):
    run = subprocess.run(
        [sys.executable, Path(__file__).with_name("past_limits.py")],
        cwd=tmp_path_factory.mktemp("limits"),
        env=os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"},
        stdout=subprocess.PIPE,
        timeout=300,
        check=True,
    )
    return json.loads(run.stdout)


def test_every_refusal_is_in_the_table(refusals):
    assert refusals.keys() == STATED.keys()


@pytest.mark.parametrize("name", STATED)
def test_the_refusal_states_the_manuals_figure(refusals, name):
    assert refusals[name].startswith(("InputError", "TooManyGroupsError"))
    assert re.search(rf" {STATED[name]}\b", refusals[name])
