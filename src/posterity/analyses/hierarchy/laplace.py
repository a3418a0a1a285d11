"""Rates and counts with covariates: a Laplace step over the coefficients, at each concentration."""

import copy
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np

from posterity.analyses.hierarchy.conjugate import CountedModel
from posterity.analyses.hierarchy.fit import integrate, model_of
from posterity.analyses.hierarchy.hyperpriors import Hyperprior
from posterity.analyses.hierarchy.model import Model
from posterity.analyses.hierarchy.modes import NARROW, SLOPE_SD, Mode, Modes
from posterity.analyses.hierarchy.nodes import Nodes
from posterity.analyses.hierarchy.posterior import HyperPosterior, nodes_of
from posterity.analyses.hierarchy.responses import CountResponse, RateResponse
from posterity.distributions.base import Distribution
from posterity.distributions.links import IDENTITY
from posterity.distributions.normal import Normal
from posterity.distributions.point import Point
from posterity.errors import AccuracyError, InputError, option
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.peaks import NEGLIGIBLE_DROP
from posterity.numerics.special import HALF_LOG_2PI
from posterity.statistics import Events, Trials

if TYPE_CHECKING:
    from posterity.analyses.hierarchy.predictions import HeldOut

PRECISE = 0.03**2
"""The variance of a predictor below which one Beta or Gamma can stand for its group."""
_UNUSED = Hyperprior("t", IDENTITY, "", np.zeros_like, fixed=0.0)
_SLOPES = Hyperprior(
    "slopes",
    IDENTITY,
    f"each standardised slope and each level's effect normal with sd {SLOPE_SD:g}",
    np.zeros_like,
)
_PAST_THE_DATA = 25.0
_SHARED_SCORES = np.linspace(-4.5, 4.5, 21)
_VAGUEST = 20.0
_PILOT_GROUPS = 2000


class LaplaceModel(Model):
    """The hierarchy of rates or counts, with the logit or log of group i's mean at xᵢ·β.

    Given s, the log concentration, β is taken to be normal, with the curvature at its peak and a
    mean corrected for skew. So s is integrated by quadrature as usual and t is left idle. Members
    are the groups, then a new group and the population's mean, both at the average covariates.

    Args:
        prior: As without covariates. That of the mean applies at the average covariates.
        columns: The groups' centred covariates (groups, q), on the scale that the prior is for.
        with_prior: False to leave out the coefficients' prior, as maximum likelihood does.

    Source:
        Rue, Martino and Chopin (2009), JRSS B 71, 319-392, nest the two steps in this way.
    """

    hyperparameters = ("mean", "concentration")
    extras = 2
    leeway = 2e-4
    _linear = False
    _share = 0.0

    def __init__(
        self, statistics: Trials | Events, prior: object, columns: Floats, with_prior: bool
    ) -> None:
        plain = model_of(statistics, prior)
        assert isinstance(plain, CountedModel)
        mean = plain.inner
        if mean.fixed is not None or np.isfinite([mean.low, mean.high]).any():
            raise InputError(
                f"With covariates, the prior on the mean cannot be a point or a range. Give "
                f"{option('prior')} a Beta for rates or a Gamma for counts."
            )
        self._response = RateResponse() if isinstance(statistics, Trials) else CountResponse()
        self.scale, self.likelihood = self._response.scale, self._response.likelihood
        self.inner, self.outer, self.s_range = _UNUSED, plain.outer, plain.s_range
        self._plain, self._kind, self.members = plain, type(statistics), len(columns)
        self.member_of = np.arange(self.members)
        counts, sizes = statistics.fields.values()
        rows = np.insert(np.pad(columns, ((0, 2), (0, 0))), 0, 1.0, axis=1)
        self.modes = Modes(plain, self._response, (counts, sizes, rows[:-2]), with_prior)
        self._rows, self._counts, self._sizes = rows, np.pad(counts, (0, 2)), np.pad(sizes, (0, 2))
        self._own = np.arange(len(rows)) <= self.members
        if self.members >= 4 * _PILOT_GROUPS and with_prior and self.outer.given is None:
            some = slice(None, None, self.members // _PILOT_GROUPS)
            with suppress(InputError, AccuracyError):
                self._look_near(LaplaceModel(statistics[some], prior, columns[some], with_prior))

    def _look_near(self, pilot: "LaplaceModel") -> None:
        """Each s costs passes over every group, so a sample of them says where to look for it."""
        s = nodes_of(integrate(pilot)).joint.s
        if 0 < np.ptp(s) < NARROW:
            self.modes.start_from(pilot.modes)
            self.modes.focus(s.min(), s.max())
            ladder = np.linspace(s.min(), s.max(), 9)
            heights = self.modes(ladder).log_likelihood
            if heights[[0, -1]].max() < heights.max() - NEGLIGIBLE_DROP:
                self.s_ladder = ladder

    def _capped(self, s: Floats) -> Floats:
        return np.minimum(s, self.s_range[1] + _PAST_THE_DATA)

    def _coefficients(self, s: Floats) -> tuple[Floats, Floats]:
        """Their mean (nodes, p) and covariance (nodes, p, p)."""
        s = self._capped(s)
        peak, covariance, *_ = self.modes(s)
        if not self._integrated:
            return peak, 0 * covariance
        return peak + self.modes.shift(s), covariance

    def _predictors(self, members: Indices, s: Floats) -> tuple[Floats, Floats]:
        """The mean and variance of η, shaped (members, nodes)."""
        (mean, covariance), rows = self._coefficients(s), self._rows[members]
        return rows @ mean.T, np.vecdot(rows @ covariance, rows).T

    def _concentration(self, members: Indices, s: Floats) -> Floats:
        return np.exp(self._capped(np.where(self._own[members, None], s, np.inf)))

    @quiet
    def _given(self, members: Indices, eta: Floats, variance: Floats, s: Floats) -> Distribution:
        """The members' distributions when η is normal."""
        if self._linear:
            return Normal._of(eta, np.sqrt(variance)) if variance.any() else Point._of(eta)
        if not variance.any() and (s.min() == np.inf or not self._own[members].any()):
            return Point._of(self._response.link.from_real(eta))
        # A shape of 1/v gives a log the variance v when v is small, but v² when it is large.
        variance = variance / np.sqrt(np.hypot(1, variance))
        counts, sizes = self._counts[members, None], self._sizes[members, None]
        return self._response.posterior(
            counts, sizes, eta, variance, self._concentration(members, s)
        )

    def log_likelihood(self, t: Floats, s: Floats) -> Floats:
        mode = self.modes(self._capped(s[:, 0]))
        logs = mode.log_likelihood + (_log_volume(mode) if self._integrated else 0.0)
        return logs[:, None] + np.zeros_like(t)

    def log_prior(self, t: Floats, s: Floats) -> Floats:
        return super().log_prior(t, s) + self.modes(self._capped(s[:, 0])).log_prior[:, None]

    def guess(self, s: Floats) -> tuple[Floats, Floats]:
        return np.zeros_like(s), np.ones_like(s)

    def width(self, t: Floats, s: Floats) -> Floats:
        return np.full(t.shape, np.inf)

    def components(self, members: Indices, t: Floats, s: Floats) -> Distribution:
        eta, variance = self._predictors(members, s)
        share = 0.0 if self._linear else self._share * (variance > PRECISE)
        return self._given(members, eta + np.sqrt(share * variance) * t, (1 - share) * variance, s)

    def shrinkage(self, members: Indices, t: Floats, s: Floats) -> Floats:
        eta, c = self._predictors(members, s)[0], self._concentration(members, s)
        weight = self._response.shrinkage(self._sizes[members, None], eta, c)
        return np.where(s == np.inf, 1.0, weight)

    def pair(
        self, first: Indices, second: Indices, t: Floats, s: Floats, only_difference: bool
    ) -> tuple[Distribution, Distribution, Floats]:
        """The two predictors share one normal score, given which the groups are independent."""
        if not self._integrated:
            return super().pair(first, second, t, s, only_difference)
        (eta_a, var_a), (eta_b, var_b) = self._predictors(first, s), self._predictors(second, s)
        between = np.vecdot(self._rows[first] @ self._coefficients(s)[1], self._rows[second]).T
        shared = np.minimum(abs(between) / np.sqrt(var_a * var_b), 1 - 1e-9)
        z = _SHARED_SCORES

        def given_z(members: Indices, eta: Floats, variance: Floats, sign: Floats) -> Distribution:
            moved = eta[..., None] + (sign * np.sqrt(shared * variance))[..., None] * z
            rest = ((1 - shared) * variance).repeat(len(z), axis=1)
            return self._given(members, moved.reshape(len(members), -1), rest, s.repeat(len(z)))

        a = given_z(first, eta_a, var_a, np.ones(1))
        b = given_z(second, eta_b, var_b, np.sign(between))
        return a, b, -0.5 * z * z - np.log(np.exp(-0.5 * z * z).sum())

    @property
    def shared_scores(self) -> int:
        return self._rows.shape[1] if self._integrated else 0

    def given_scores(self, members: Indices, t: Floats, s: Floats, scores: Floats) -> Distribution:
        mean, covariance = self._coefficients(s)
        if self._integrated:
            mean = mean + np.matvec(np.linalg.cholesky(covariance), scores)
        return self._given(members, self._rows[members] @ mean.T, np.zeros(1), s)

    def held_out(self, members: Indices, t: Floats, s: Floats) -> "HeldOut":
        """One Newton step takes a group's own slope and curvature out of its predictor."""
        (eta, variance), c = self._predictors(members, s), self._concentration(members, s)
        counts, sizes = self._counts[members, None], self._sizes[members, None]
        slope, curvature = self._response.derivatives(counts, sizes, eta, c)
        variance = np.minimum(variance / np.maximum(1 - variance * curvature, 1e-6), SLOPE_SD**2)
        eta = eta - np.clip(variance * slope, -_VAGUEST, _VAGUEST)
        none = np.zeros(1)
        return self._response.posterior(none, none, eta, variance, c), self._kind(counts, sizes)

    @quiet
    def doubt(self, nodes: Nodes) -> tuple[float, float]:
        """The greatest sd of a predictor or coefficient, and the greatest shift by skew, in sds."""
        s, weights = self._capped(nodes.s), np.exp(nodes.log_weights)
        covariance = np.tensordot(weights, self.modes(s).covariance, 1)
        rows = np.concatenate([self._rows, np.eye(len(covariance))])
        sd = np.sqrt(np.vecdot(rows @ covariance, rows))
        return float(sd.max()), float((abs(rows @ (weights @ self.modes.shift(s))) / sd).max())

    def require_near(self, nodes: Nodes) -> None:
        """Refuse new groups whose rates could be anything that a double can hold, or more."""
        eta, variance = self._predictors(self.member_of, nodes.s)
        weights = np.exp(nodes.log_weights)
        if (np.maximum(np.sqrt(variance), abs(eta) / 10) @ weights > _VAGUEST).any():
            raise InputError(
                "Those covariates are so far outside the data that nothing can be said of the "
                "rate there. Check their units, and give them before any log."
            )

    def scored(self, share: float) -> Self:
        """The model in which t is a normal score with this share of a vague η's variance."""
        scored = copy.copy(self)
        scored._share = share
        return scored

    def vagueness(self, members: Indices, s: Floats) -> Floats:
        """The greatest variance of each member's η. Up to `PRECISE`, such a score is idle."""
        return np.asarray(self._predictors(members, s)[1].max(axis=1))

    @property
    def priors(self) -> tuple[Hyperprior, ...]:
        words = f"at the average covariates, {self._plain.inner.words}"
        return replace(self._plain.inner, words=words), _SLOPES, self.outer

    def prior_of(self, name: str) -> Distribution | None:
        return self._plain.prior_of(name)

    def tail_powers(self) -> dict[str, float]:
        return {"concentration": self.outer.tail_power}

    def further(self, posterior: HyperPosterior) -> dict[str, Callable[[], Distribution]]:
        return {"mean": partial(posterior.member, self.members + 1, "mean")}

    def at(self, rows: Floats, *, groups: bool) -> Self:
        """The same fit, whose members are new groups, or else linear predictors, at these rows."""
        new = copy.copy(self)
        new._rows, new._own, new._linear = rows, np.ones(len(rows), np.bool_), not groups
        new._counts = new._sizes = np.zeros(len(rows))
        new.member_of, new.extras = np.arange(len(rows)), 0
        return new


def _log_volume(mode: Mode) -> Floats:
    """The integral of a normal bump of unit height."""
    log_determinant = np.linalg.slogdet(mode.covariance).logabsdet
    return np.asarray(0.5 * log_determinant + mode.peak.shape[1] * HALF_LOG_2PI)
