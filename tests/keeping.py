"""What every analysis must satisfy to be saved, updated and merged."""

import json
import math
from pathlib import Path

import numpy as np

import posterity as po

FROZEN = Path(__file__).parent / "saving" / "format1"


def assert_same(found, expected, rel=1e-9, place="result"):
    """Two results, or parts of their `to_dict()`, agree. With `rel=0`, to the last bit."""
    found, expected = (r.to_dict() if hasattr(r, "to_dict") else r for r in (found, expected))
    if isinstance(expected, dict):
        assert found.keys() == expected.keys(), place
        for key in expected.keys() - ({"error"} if rel else set()):
            assert_same(found[key], expected[key], rel, f"{place}.{key}")
    elif isinstance(expected, list):
        assert len(found) == len(expected), place
        for i, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, rel, f"{place}[{i}]")
    elif isinstance(expected, float) and isinstance(found, float):
        assert math.isclose(found, expected, rel_tol=rel, abs_tol=rel * 1e-3), (
            f"{place}: {found} != {expected}"
        )
    else:
        assert found == expected, f"{place}: {found!r} != {expected!r}"


def reloaded(result, folder, data=None):
    """The result after a save and a load, which must change nothing, not even the next save."""
    first, second = folder / "first.json", folder / "second.json"
    result.save(first)
    loaded = po.load(first, data)
    assert type(loaded) is type(result)
    assert_same(loaded, result, 0)
    loaded.save(second)
    assert first.read_bytes() == second.read_bytes()
    return loaded


def assert_grows(fit, table, cut, folder, rel=1e-9):
    """`fit(rows)` on a dict of columns, split at row `cut`: update and merge equal one fit."""
    head, tail = (
        {name: np.asarray(column)[rows] for name, column in table.items()}
        for rows in (slice(cut), slice(cut, None))
    )
    whole, first = fit(table), fit(head)
    before = first.to_dict()
    assert_same(first.update(tail), whole, rel)
    assert_same(first.merge(fit(tail)), whole, rel)
    assert_same(reloaded(first, folder).update(tail), whole, rel)
    assert first.to_dict() == before
    reloaded(first.update(tail), folder)


def numbers_of(value, place=""):
    """Every number and label in a `to_dict()`, by its place. Wording is free to change."""
    if isinstance(value, dict | list):
        items = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: v for key, item in items for k, v in numbers_of(item, f"{place}/{key}").items()}
    is_kept = "/tables/" in place if isinstance(value, str) else not place.endswith("/error")
    return {place: value} if is_kept else {}


def freeze(result, name):
    """Add a file that every later version must open, with its numbers. Run it once, by hand."""
    result.save(FROZEN / f"{name}.json")
    expected = json.dumps(numbers_of(result.to_dict()), indent=0)
    (FROZEN / f"{name}.expected").write_text(expected + "\n")
