"""What `.check()` returns, and the check of the prior that analyses share."""

import pytest

import posterity as po
from posterity.api.checks import Checks, prior_sensitivity
from posterity.render.check import Check

FLAG = Check("outliers", "flag", "Group [red]\x1b[0m is far out.", "Use shape='free'.")
FINE = Check("volume", "ok", "Rates do not depend on size.")
SKIPPED = Check("shape", "skipped", "There are too few groups.")


def test_checks_are_listed_named_and_summed_up():
    checks = Checks([FLAG, FINE, SKIPPED], "pyarrow")
    assert list(checks) == [FLAG, FINE, SKIPPED]
    assert (checks["volume"], checks[0], checks.flags, checks.ok) == (FINE, FLAG, (FLAG,), False)
    assert "shape" in checks
    assert Checks([FINE, SKIPPED]).ok
    assert checks.table()["status"].to_pylist() == ["flag", "ok", "skipped"]
    assert checks.to_dict()["outliers"]["remedy"] == "Use shape='free'."
    assert repr(checks).splitlines() == [
        "1 of 2 checks raised a flag: outliers.",
        r"FLAG     outliers: Group [red]\x1b[0m is far out.",
        "         Use shape='free'.",
        "ok       volume: Rates do not depend on size.",
        "skipped  shape: There are too few groups.",
    ]


def test_flags_come_first_and_skipped_checks_share_their_reason():
    checks = Checks([SKIPPED, FINE, Check("curvature", "skipped", SKIPPED.finding), FLAG])
    lines = repr(checks).splitlines()
    assert [line.split()[0] for line in lines[1:]] == ["FLAG", "Use", "ok", "skipped"]
    assert lines[-1] == "skipped  shape, curvature: There are too few groups."
    assert repr(Checks([FINE, SKIPPED])).startswith("1 check found no problem, and 1 could not")


def test_a_missing_check_or_table_names_what_there_is():
    with pytest.raises(po.InputError, match="'volume'"):
        Checks([FINE])["size"]
    with pytest.raises(po.InputError, match="do not depend on size"):
        Checks([FINE]).table("volume")


def sensitivity(**refits):
    return prior_sensitivity(
        0.97,
        refits,
        answer=lambda p: {"prob_best": p},
        change=lambda _, p: "B no longer wins" if p < 0.95 else None,
    )


def fail():
    raise po.AccuracyError


def test_only_a_changed_finding_is_flagged():
    assert sensitivity(wide=lambda: 0.96).status == "ok"
    check = sensitivity(wide=lambda: 0.96, narrow=lambda: 0.8)
    assert check.status == "flag"
    assert check.finding == "The finding depends on the prior. Under narrow, B no longer wins."
    assert sensitivity(a=lambda: 0.1, b=lambda: 0.2).finding.endswith("also changes under b.")
    assert "prior=" in check.remedy
    assert Checks([check], "pyarrow").table(check.name).to_pydict() == {
        "prior": ["as fitted", "wide", "narrow"],
        "prob_best": [0.97, 0.96, 0.8],
    }


def test_a_refit_that_fails_is_named_and_never_counts_as_agreement():
    assert "under flat could not be made" in sensitivity(wide=lambda: 0.96, flat=fail).finding
    assert sensitivity(flat=fail).status == "skipped"
