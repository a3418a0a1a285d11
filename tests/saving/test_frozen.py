"""Files that earlier versions wrote must open, and give the same numbers. Never regenerate them."""

import json

import pytest

import posterity as po
from keeping import FROZEN, assert_same, numbers_of


@pytest.mark.parametrize("path", sorted(FROZEN.glob("*.json")), ids=lambda path: path.stem)
def test_a_file_of_format_1_gives_its_numbers(path):
    expected = json.loads(path.with_suffix(".expected").read_text())
    found = numbers_of(po.load(path).to_dict())
    assert expected
    assert_same({place: found[place] for place in expected}, expected, rel=1e-5)
