"""`meta --ratios` is `plot(ratios=True)`."""

from pathlib import Path

from click.testing import CliRunner

import posterity as po
from posterity.cli.meta import meta

BCG = str(Path(__file__).parents[2] / "examples" / "bcg.csv")


def test_it_draws_the_same_figure(tmp_path):
    flags = [BCG, "--estimate", "log_rr", "--se", "se", "--ratios"]
    assert "Add --plot" in str(CliRunner().invoke(meta, flags).exception)
    CliRunner().invoke(meta, [*flags, "--plot", str(tmp_path / "a.png")], catch_exceptions=False)
    po.meta(BCG, estimate="log_rr", se="se").plot(ratios=True, path=tmp_path / "b.png")
    assert (tmp_path / "a.png").read_bytes() == (tmp_path / "b.png").read_bytes()
