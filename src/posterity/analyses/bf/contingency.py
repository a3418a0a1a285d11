"""Association against independence in a table of counts (Gunel and Dickey 1974).

Under association the cells are Dirichlet(a, ..., a). Conditioning that prior on independence leaves
Dirichlet margins, with a·k - (k - 1) for a margin that sums k cells.
"""

from functools import partial

import numpy as np

from posterity.analyses.bf.counts import (
    bic_of,
    gain_over_independence,
    log_occam,
    rough_log_odds_ratio,
)
from posterity.analyses.bf.effect import Conjugate
from posterity.analyses.bf.hypotheses import Test
from posterity.distributions.beta import Beta
from posterity.distributions.dirichlet import Dirichlet
from posterity.distributions.pairs import difference
from posterity.errors import InputError, option
from posterity.numerics.arrays import Floats
from posterity.numerics.special import log_multiset, log_rising_factorial, log_sum_exp

PLANS = {
    "poisson": "Poisson counts, with no total fixed",
    "joint": "multinomial counts, with the grand total fixed",
    "rows": "multinomial counts, with the row totals fixed",
    "columns": "multinomial counts, with the column totals fixed",
    "hypergeometric": "counts with both margins fixed",
}

_MOST_TABLES = 5_000_000
_TAIL_ERROR = 1e-7


def contingency(sampling: str, a: float, tables: Floats) -> Test:
    """The test of tables shaped (tests, rows, columns)."""
    gain, total = gain_over_independence(tables), tables.sum(axis=(1, 2))
    df = (tables.shape[1] - 1) * (tables.shape[2] - 1)
    log_bf = gain + _log_occam(sampling, a, tables)
    if sampling == "hypergeometric":
        effect = Conjugate(log_bf)
    elif df == 1:
        effect = Conjugate(
            log_bf,
            partial(_log_odds_ratios, a, tables),
            "the log odds ratio",
            error=_TAIL_ERROR,
            estimates=lambda: (*rough_log_odds_ratio(tables), 0.0),
        )
    else:
        effect = Conjugate(log_bf, lambda: (None, _shares(sampling, a, tables)))
    return Test(
        title="contingency test",
        likelihood=f"a {tables.shape[1]} × {tables.shape[2]} table of {PLANS[sampling]}",
        prior=f"concentration {a:.4g} in each cell",
        effect=effect,
        statistics={"n": total},
        log_bf_bic=lambda: bic_of(gain, df, total),
        width=("concentration", a),
        with_width=partial(contingency, sampling, tables=tables),
        claims=("independence", "association"),
        design=(PLANS[sampling].rpartition("with ")[2],),
    )


def _log_occam(sampling: str, a: float, tables: Floats) -> Floats:
    """The log Bayes factor, less the gain in the best log likelihood."""
    if sampling == "columns":
        return _log_occam("rows", a, tables.mT)
    count, height, width = tables.shape
    if a < 1:
        raise InputError(
            f"{option('concentration', a)} is too small for this test. Give 1 or more."
        )
    rows, columns = tables.sum(axis=2), tables.sum(axis=1)
    if sampling == "hypergeometric":
        # Its probability under independence is a ratio of the evidences under uniform priors.
        margins = log_occam(rows, 1.0) + log_occam(columns, 1.0)
        cells = log_occam(tables.reshape(count, -1), 1.0)
        n = rows.sum(axis=1)
        ways = log_multiset(np.array(4.0), n) - 2 * log_multiset(np.array(2.0), n)
        return np.asarray(cells - margins + ways + [_log_share(a, table) for table in tables])
    # With the row totals fixed they say nothing, so their prior is the same under both models.
    of_rows = log_occam(rows, a * width if sampling == "rows" else (a - 1) * width + 1)
    of_columns = log_occam(columns, (a - 1) * height + 1)
    occam = log_occam(tables.reshape(count, -1), a) - of_rows - of_columns
    if sampling == "poisson":
        n, shape, df = rows.sum(axis=1), a * height * width, (height - 1) * (width - 1)
        # The total is negative binomial under both models, at the rate that matches it.
        occam += log_rising_factorial(shape + n - df, np.array(float(df)))
        occam -= log_rising_factorial(np.array(shape - df), np.array(float(df)))
        occam -= df * np.log1p(n / shape)
    return np.asarray(occam)


def _log_share(a: float, table: Floats) -> float:
    """The log probability of a 2 × 2 table under association, among those with its margins."""
    if table.shape != (2, 2):
        raise InputError(f"{option('sampling', 'hypergeometric')} takes only 2 × 2 tables.")
    down, up = np.diag(table).min(), np.diag(table[::-1]).min()
    if a == 1:
        return -float(np.log(down + up + 1))
    if down + up > _MOST_TABLES:
        raise InputError(
            f"Over {_MOST_TABLES:,} tables have these margins. Use a concentration of 1."
        )
    cells = table.reshape(4, 1) + np.array([[1], [-1], [-1], [1]]) * np.arange(-down, up + 1)
    logs = log_multiset(np.array(a), cells).sum(axis=0)
    return float(logs[int(down)] - log_sum_exp(logs))


def _log_odds_ratios(a: float, tables: Floats) -> tuple[object, object]:
    """Its prior and posterior. Each row's odds are independent, under every one of the plans."""
    before = Beta(a, a).transform("logit")
    first, second = (Beta._of(*(a + tables[:, k]).T).transform("logit") for k in (0, 1))
    return difference(before, before), difference(first, second)


def _shares(sampling: str, a: float, tables: Floats) -> Dirichlet:
    """The posterior of the cells' shares, row after row."""
    if sampling in ("rows", "columns"):
        raise InputError("With a margin fixed, estimate each line's shares with po.multinomial.")
    return Dirichlet._of(a + tables.reshape(len(tables), -1))
