"""A file that is damaged, foreign or newer gives a clear error; a failed write does no harm."""

import copy
import json
import resource
import signal
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import posterity as po
from keeping import FROZEN, assert_same
from posterity.api.saving import document
from posterity.api.saving.document import read_document, write_document

FIT = po.estimate(by=["a", "b"], successes=[1, 27], trials=[30, 40], prior=po.Beta(2, 3))


@pytest.fixture
def saved(tmp_path):
    FIT.save(tmp_path / "fit.json")
    return tmp_path / "fit.json"


def test_every_changed_byte_and_every_cut_is_noticed(saved):
    whole = saved.read_bytes().rstrip()
    for at in range(len(whole)):
        for damaged in (whole[:at], whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :]):
            saved.write_bytes(damaged)
            with pytest.raises(po.InputError):
                po.load(saved)


def test_it_is_plain_json_and_survives_other_line_ends(saved):
    assert json.loads(saved.read_text())["summary"]["labels"]["by"]["values"] == ["a", "b"]
    saved.write_bytes(b"\xef\xbb\xbf" + saved.read_bytes().replace(b"\n", b"\r\n"))
    assert_same(po.load(saved), FIT, 0)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda text: text.replace("1,27]", "1,28]"), "checksum"),
        (lambda text: text[:-30], "cut short"),
        (lambda text: text.replace('format":1', 'format":2'), "in format 2.*Upgrade"),
        (lambda text: json.dumps(json.loads(text), indent=1), "reformatted"),
        (lambda text: json.dumps(FIT.to_dict()), "output of --json"),
        (lambda text: text.replace("[1,27]", "[" * 10**5), "nested too deeply"),
        (lambda text: text.replace("27]", "9" * 10**5 + "]"), "not valid JSON"),
        (lambda text: "a,b\n1,2\n", "not a saved result"),
        (lambda text: "", "is empty"),
    ],
)
def test_the_kind_of_damage_is_named(saved, change, reason):
    saved.write_text(change(saved.read_text()))
    with pytest.raises(po.InputError, match=reason):
        po.load(saved)


def test_an_oversized_file_is_not_read(saved, monkeypatch):
    monkeypatch.setattr(document, "LARGEST_FILE", 100)
    with pytest.raises(po.InputError, match="larger than"):
        po.load(saved)


def with_value(content, place, value):
    changed = part = copy.deepcopy(content)
    for key in place[:-1]:
        part = part[key]
    part[place[-1]] = value
    return changed


@pytest.mark.parametrize(
    ("place", "value", "reason"),
    [
        ("summary.statistics.successes.values", [1, 41], "successes must .* position 1: Succ"),
        ("summary.statistics.trials.values", [30, 40.5], "statistics.trials must .* whole number"),
        ("summary.statistics.trials.values", [30, "nan"], "trials must hold finite"),
        ("summary.statistics.trials.shape", [10**9], "values must have 1,000,000,000 entries"),
        ("summary.labels.by.values", ["a", "a"], "summary.labels must name each group once"),
        ("summary.rows_used", 3, "summary.rows_used must"),
        ("options.prior.a", -1.0, "in options.prior, a is -1"),
        ("options.prior.name", "os.system", "options.prior.name must"),
        ("options.prior.$", "pickle", "a tag that the format lists"),
        ("options.level", 7, "level=7 must"),
        ("analysis", "load", "no analysis 'load'"),
    ],
)
def test_a_wrong_value_under_a_right_checksum_is_named_by_its_place(saved, place, value, reason):
    write_document(with_value(read_document(saved), place.split("."), value), saved)
    with pytest.raises(po.InputError, match=reason):
        po.load(saved)


def places_in(value, place=()):
    items = value.items() if isinstance(value, dict) else enumerate(value[:2])
    for key, item in items:
        yield (*place, key)
        if isinstance(item, dict | list):
            yield from places_in(item, (*place, key))


ODD = [None, True, -1, 0, 0.5, 10**400, 1e300, "", "inf", [], {}, [[]], {"$": "tuple", "items": []}]


@settings(max_examples=150)
@given(st.sampled_from(sorted(FROZEN.glob("*.json"))), st.sampled_from(ODD), st.data())
def test_any_wrong_value_gives_a_result_or_an_input_error(tmp_path_factory, path, value, data):
    content, changed = read_document(path), tmp_path_factory.getbasetemp() / "changed.json"
    place = data.draw(st.sampled_from(list(places_in(content))))
    write_document(with_value(content, place, value), changed)
    try:
        result = po.load(changed)
    except po.InputError:
        return
    assert result.to_dict()["finding"]


def test_a_full_disk_leaves_the_old_file_whole(saved):
    before, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200, limits[1]))
    try:
        with pytest.raises(po.InputError, match="Cannot write"):
            FIT.save(saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert saved.read_bytes() == before
    assert list(saved.parent.iterdir()) == [saved]


def test_a_kill_in_the_middle_of_a_write_leaves_the_old_file_whole(saved):
    program = (
        "import resource, signal, sys, posterity as po\n"
        "fit = po.load(sys.argv[1]).update(by=['c'], successes=[1], trials=[2])\n"
        "signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
        "resource.setrlimit(resource.RLIMIT_CORE, (0, 0))\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))\n"
        "fit.save(sys.argv[1])"
    )
    process = subprocess.run([sys.executable, "-B", "-c", program, saved], check=False)
    assert process.returncode == -signal.SIGXFSZ
    assert_same(po.load(saved), FIT, 0)


def test_paths_that_cannot_be_used(tmp_path):
    for path in (tmp_path, tmp_path / "no" / "fit.json", 7):
        with pytest.raises(po.InputError):
            FIT.save(path)
        with pytest.raises(po.InputError):
            po.load(path)
