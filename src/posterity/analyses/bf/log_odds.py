"""Effects on the log odds of binomial counts, whose priors are not conjugate."""

import numpy as np
from scipy import special

from posterity.analyses.bf.counts import gain_over_shares, rough_log_odds, rough_log_odds_ratio
from posterity.analyses.bf.effect import NESTED_ERROR, Integrated, Prior
from posterity.distributions.beta import Beta
from posterity.distributions.links import LOG, LOGIT
from posterity.distributions.normal import Normal
from posterity.distributions.tabulated import Tabulated
from posterity.numerics.arrays import Floats, Indices
from posterity.numerics.line import log_integrals
from posterity.numerics.roots import solve_increasing
from posterity.numerics.special import deviance, expit, softplus

_LOGISTIC = Beta(1, 1)  # on its link, the logit
_FAR = 30.0


def _log_fit(successes: Floats, failures: Floats, z: Floats) -> Floats:
    """The log likelihood at log odds z, minus its maximum."""
    near, trials = np.clip(z, -_FAR, _FAR), successes + failures
    p, q = expit(near), expit(-near)
    excess = failures * p - successes * q
    lost = deviance(successes, trials * p, excess) + deviance(failures, trials * q, -excess)
    further = trials * (softplus(-abs(z)) - softplus(-abs(near)))
    return np.asarray(-lost - further - abs(z - near) * np.where(z < 0, successes, failures))


class _Binomial(Integrated):
    """Counts (tests, 2) whose log odds are z + `offset`, and whose null shares are given."""

    def __init__(self, counts: Floats, shares: Floats, offset: Floats, prior: Prior) -> None:
        self.prior, self._shares = prior, np.broadcast_to(shares, counts.shape)[:, 0]
        self._counts, self._offset, self._gain = counts, offset, gain_over_shares(counts, shares)

    def log_ratio(self, rows: Indices, z: Floats) -> Floats:
        successes, failures = self._counts[rows].T[..., None]
        gain, trials, move = self._gain[rows, None], successes + failures, z - self.prior.centre
        from_peak = gain + _log_fit(successes, failures, z + self._offset[rows, None])
        from_null = successes * move - trials * np.log1p(self._shares[rows, None] * np.expm1(move))
        # Each form loses digits in proportion to its terms, so the smaller terms win.
        return np.where(abs(move) < np.minimum(gain / trials, 1), from_null, from_peak)

    def peak(self) -> tuple[Floats, Floats]:
        estimate, variance = rough_log_odds(self._counts)
        return estimate - self._offset, np.sqrt(variance)


class Proportion(_Binomial):
    """A rate whose log odds have a logistic prior about the null's."""

    name, ends, link = "the proportion", (0.0, 1.0), LOGIT

    def __init__(self, counts: Floats, p: float, scale: float) -> None:
        self.null = p
        prior = Prior(_LOGISTIC, float(special.logit(p)), scale)
        super().__init__(counts, np.array([p, 1 - p]), np.zeros(len(counts)), prior)


class _Ratios(Tabulated):
    """Positive quantities, each with its own order from which moments are infinite."""

    _powers: Floats

    def _average(self, power: int, centre: Floats | float = 0.0) -> Floats:
        finite = power < self._powers[self._rows]
        return np.where(finite, super()._average(power, np.where(finite, centre, 0.0)), np.inf)


class RateRatio(_Binomial):
    """The first Poisson rate over the second, given each group's share of the exposure."""

    name, null, ends, link = "the rate ratio", 1.0, (0.0, np.inf), LOG
    table_kind = _Ratios

    def __init__(self, events: Floats, shares: Floats, scale: float) -> None:
        offset = np.log(shares[:, 0] / shares[:, 1])
        super().__init__(events, shares, offset, Prior(_LOGISTIC, 0.0, scale))

    def posterior(self) -> object:
        # The ratio's upper tail falls as a power, which the second count and the prior set.
        table = super().posterior()
        table._assign(_powers=self._counts[:, 1] + 1 / self.prior.scale)
        return table


class LogOddsRatio(Integrated):
    """ψ in the log odds β ± ψ/2, with β standard normal (Kass and Vaidyanathan 1992)."""

    name, inner_error = "the log odds ratio", NESTED_ERROR

    def __init__(self, tables: Floats, scale: float) -> None:
        self.prior, self._tables = Prior(Normal(0, 1), 0.0, scale), tables
        self._at_null = self._log_evidence(tables, np.zeros(len(tables)))
        self.rounding = 1e-15 * float(abs(self._at_null).max())

    def log_ratio(self, rows: Indices, z: Floats) -> Floats:
        logs = self._log_evidence(self._tables[rows.repeat(z.shape[1])], z.reshape(-1))
        return np.asarray(logs.reshape(z.shape) - self._at_null[rows, None])

    def peak(self) -> tuple[Floats, Floats]:
        return rough_log_odds_ratio(self._tables)

    @staticmethod
    def _log_evidence(tables: Floats, psi: Floats) -> Floats:
        """Integrate β out. Its log density is concave, so it has one peak."""
        successes, failures = tables.T
        halves = np.array([[0.5], [-0.5]]) * psi

        def slope(rows: Indices, beta: Floats) -> tuple[Floats, Floats]:
            z, wins, losses = beta + halves[:, rows], successes[:, rows], failures[:, rows]
            p, q = expit(z), expit(-z)
            bend = 1 + ((wins + losses) * p * q).sum(axis=0)
            # In sds, so that the search stops as soon as it is near enough to centre a grid.
            return (beta + (losses * p - wins * q).sum(axis=0)) * bend**-0.5, bend**0.5

        def logs(rows: Indices, beta: Floats) -> Floats:
            wins, losses, half = (a[:, rows, None] for a in (successes, failures, halves))
            return np.asarray(_log_fit(wins, losses, beta + half).sum(axis=0) - 0.5 * beta * beta)

        centre = solve_increasing(slope, rough_log_odds(tables.sum(axis=1))[0], tolerance=0.1)
        sd = 1 / slope(np.arange(len(psi)), centre)[1]
        reach = sd * (6.5 + 4 * sd)
        return log_integrals(logs, centre - reach, centre + reach, np.minimum(0.7 * sd, 0.45)).log
