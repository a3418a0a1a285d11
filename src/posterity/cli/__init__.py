"""The `posterity` command: flags in, a rendered result out.

Nothing here imports NumPy until a verb runs, so `--help` and `--version` answer at once.
"""

import click

from posterity import __version__
from posterity.cli.average import average
from posterity.cli.bf import bf
from posterity.cli.bf_models import anova, regression
from posterity.cli.borrow import borrow
from posterity.cli.compare import compare
from posterity.cli.estimate import estimate
from posterity.cli.failures import ReportingGroup
from posterity.cli.meta import meta
from posterity.cli.plan import plan
from posterity.cli.rank import rank
from posterity.cli.regress import regress
from posterity.cli.saved import merge, show, update
from posterity.cli.shrink import shrink

_VERBS = estimate, compare, plan, shrink, rank, borrow, meta, regress, average, bf

bf.add_command(anova)
bf.add_command(regression)


@click.group(
    cls=ReportingGroup,
    commands=[*_VERBS, show, update, merge],
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="posterity %(version)s")
def main() -> None:
    """Bayesian answers about a file or a table, without a sampler.

    \b
    Example:
      posterity shrink examples/cancer.csv --by city --successes deaths --trials at_risk
    """
