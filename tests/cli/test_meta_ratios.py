"""`meta --ratios` is `plot(ratios=True)`."""

import posterity as po
from support import EXAMPLES, invoke

BCG = str(EXAMPLES / "bcg.csv")


def test_it_draws_the_same_figure(tmp_path):
    flags = [BCG, "--estimate", "log_rr", "--se", "se", "--ratios"]
    assert "Add --plot" in invoke(["meta", *flags]).stderr
    assert invoke(["meta", *flags, "--plot", tmp_path / "a.png"]).exit_code == 0
    po.meta(BCG, estimate="log_rr", se="se").plot(ratios=True, path=tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
