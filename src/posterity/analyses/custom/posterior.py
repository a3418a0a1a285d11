"""The posterior of a user's own model, held as a lattice of weighted nodes."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, Self

import numpy as np

from posterity.analyses.custom.density import Density
from posterity.analyses.custom.marginals import first_marginal
from posterity.analyses.custom.maxima import highest_point
from posterity.distributions.batch import Origin
from posterity.distributions.joint import Joint, Key
from posterity.distributions.tabulated import Tabulated
from posterity.errors import AccuracyError, InputError, option
from posterity.numerics.arrays import Floats, Indices, quiet
from posterity.numerics.lattice import DivergenceError, Lattice, cover
from posterity.numerics.summits import Field, Summit

_MAX_TILT = 40.0
_ROUNDING = 4e-16
_RUNAWAY = 1e90
_MATTERS = 25.0
_METROPOLIS_STEPS = 16


class Posterior(Joint):
    """The joint posterior. Each marginal is integrated when it is first asked for.

    Attributes:
        log_total: The log of the integral of likelihood times prior.
        error: The estimated error in that log, and in any probability.
    """

    log_total: float
    error: float
    density: Density
    summits: list[Summit]
    _tolerance: float
    _lattice: Lattice
    _tabulated: dict[int, Tabulated]

    @quiet
    def __init__(self, density: Density, tolerance: float) -> None:
        size = density.space.size
        self._assign(batch_shape=(), event_shape=(size,), density=density, _tabulated={})
        self._assign(summits=density.summits(), _tolerance=tolerance)
        self._require_finite_peak()
        self._assign(_lattice=self._cover(np.arange(size)))
        self._require_numbers()
        # On a line, adaptive panels do better than the lattice, which has only to find the mass.
        rule = self._coordinate(0) if size == 1 else self._lattice
        self._assign(log_total=rule.log_total, error=rule.error + _ROUNDING * abs(rule.log_total))

    def _require_finite_peak(self) -> None:
        place, _, height = self.summits[0]
        if abs(place).max() > _RUNAWAY:
            raise self._improper(self.density.space.labels[abs(place).argmax()])
        if _ROUNDING * abs(height) > self._tolerance:
            raise InputError(
                f"The log posterior reaches {height:.3g}, where rounding exceeds the tolerance. "
                f"Unless it is improper, centre log_likelihood or raise {option('tolerance')}."
            )

    def _cover(self, order: Indices) -> Lattice:
        """A lattice whose coordinates are the parameters in this order."""
        space, back = self.density.space, np.argsort(order)
        summits = [Summit(s.place[order], s.frame[order], s.height) for s in self.summits]
        main = self.summits[0]
        centre = space.from_real(main.place[None])
        sds = np.linalg.norm(main.frame, axis=1) * np.exp(space.log_jacobians(main.place[None]))

        def tilt(z: Floats) -> Floats:
            squares = (((space.from_real(z[:, back]) - centre) / sds) ** 2).max(axis=1)
            return np.asarray(np.fmin(np.log1p(squares), _MAX_TILT))

        tolerance = np.inf if space.size == 1 else 0.8 * self._tolerance
        try:
            return cover(self._reordered(back), summits, tolerance, tilt)
        except DivergenceError as error:
            raise self._improper(space.labels[order[error.axis]]) from None
        except AccuracyError as error:
            advice = f"smooth, or accept a larger error, such as {option('tolerance', 0.01)}."
            if self.density.prior.proper:
                raise AccuracyError(
                    f"{error} Choose parameters in which the posterior is {advice}"
                ) from None
            raise InputError(
                f"{error} The posterior may be improper, as the prior is. Use a proper prior, "
                f"choose parameters in which the posterior is {advice}"
            ) from None

    def _reordered(self, back: Indices) -> Field:
        return lambda z: self.density(z[:, back])

    def _improper(self, label: str) -> InputError:
        return InputError(
            f"The posterior is improper: likelihood times prior does not fall off along {label}. "
            "Give it a proper prior, and check that log_likelihood is not the negative of one."
        )

    def _require_numbers(self) -> None:
        """Refuse a NaN that lies next to a node with any weight."""
        lattice, size = self._lattice, self.event_shape[0]
        empty = lattice.log_values == -np.inf
        heavy = lattice.indices[lattice.log_weights > lattice.log_total - _MATTERS]
        digits = (1 << 20) ** np.arange(size)
        beside = (heavy @ digits)[:, None] + np.r_[digits, -digits]
        suspects = lattice.points[empty][np.isin(lattice.indices[empty] @ digits, beside)]
        if len(suspects):
            self.density.checked(suspects)

    @quiet
    def _coordinate(self, j: int) -> Tabulated:
        if j not in self._tabulated:
            order = np.roll(np.arange(self.event_shape[0]), -j)
            lattice = self._cover(order) if j else self._lattice
            field, link = self._reordered(np.argsort(order)), self.density.space.links[j]
            marginal = first_marginal(field, lattice, link, 0.1 * self._tolerance)
            # The summits stand for this posterior, whose likelihood might not pickle.
            origin = Origin(self.summits, np.array(j), len(order))
            self._tabulated[j] = marginal._from(origin) if len(order) > 1 else marginal
        return self._tabulated[j]

    def marginal(self, key: Key = None) -> Tabulated:
        """The distribution of one parameter, by name or position."""
        names, size = self.density.space.names or (), self.event_shape[0]
        if key in names:
            return self._coordinate(names.index(str(key)))
        if isinstance(key, int | np.integer) and -size <= key < size:
            return self._coordinate(int(key) % size)
        choices = " or ".join(map(repr, names or range(size)))
        raise InputError(f"There is no marginal {key!r}. Choose {choices}.")

    def _marginal(self, name: str | None) -> Tabulated:
        return self.marginal(name)

    def _each(self, summary: Callable[[Tabulated], Any]) -> Floats:
        return np.array([summary(self._coordinate(j)) for j in range(self.event_shape[0])])

    def _mean(self) -> Floats:
        return self._each(Tabulated._mean)

    def median(self) -> Floats:
        """The median of each parameter on its own."""
        return self._each(Tabulated.median)

    def var(self) -> Floats:
        """The variance of each parameter."""
        return self._each(Tabulated.var)

    def std(self) -> Floats:
        """The standard deviation of each parameter."""
        return self._each(Tabulated.std)

    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The central interval (low, high) of each parameter on its own."""
        low, high = self._each(lambda marginal: marginal.interval(level)).T
        return low, high

    @cached_property
    def _weights(self) -> Floats:
        # Huge logs have few digits after the point, so their total would not give a sum of one.
        weights = np.exp(self._lattice.log_weights - self._lattice.log_total)
        return np.asarray(weights / weights.sum())

    def _cov(self) -> Floats:
        x = self.density.space.from_real(self._lattice.points)
        x -= self._weights @ x
        finite = np.isfinite(self._each(Tabulated._var)).all()
        return (self._weights * x.T) @ x if finite else np.array(np.nan)

    def _entropy(self) -> Floats:
        lattice, held = self._lattice, np.flatnonzero(self._weights)
        stretch = self.density.space.log_jacobians(lattice.points[held]).sum(axis=1)
        return np.asarray(
            self.log_total - self._weights[held] @ (lattice.log_values[held] - stretch)
        )

    def _mode(self) -> Floats:
        return highest_point(self._log_kernel, self.density.space, self.summits, "posterior")[0]

    def _log_kernel(self, z: Floats) -> Floats:
        """The unnormalised log density of x, at points z."""
        z = self.density.space.resolved(z)
        kernel: Floats = self.density(z) - self.density.space.log_jacobians(z).sum(axis=1)
        return kernel

    def _logpdf(self, x: Floats) -> Floats:
        z = self.density.space.to_real(x.reshape(-1, *self.event_shape))
        inside = np.asarray(np.isfinite(z).all(axis=1))
        logs = self._log_kernel(np.where(inside[:, None], z, self.summits[0].place))
        return np.where(inside, logs - self.log_total, -np.inf).reshape(x.shape[:-1])

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        """Draw from the nodes' cells, and correct for the slope within them by Metropolis steps."""
        lattice, count = self._lattice, int(np.prod(shape))
        z, log_ratio = np.zeros((count, *self.event_shape)), np.full(count, -np.inf)
        for _ in range(_METROPOLIS_STEPS if count else 0):
            nodes = rng.choice(len(self._weights), count, p=self._weights)
            indices = lattice.indices[nodes] + rng.random(z.shape) - 0.5
            points, _, log_widths = lattice.layout.place(indices)
            proposed = self.density(points) + log_widths.sum(axis=1) - lattice.log_weights[nodes]
            accepted = np.flatnonzero(proposed - np.log(rng.random(count)) > log_ratio)
            z[accepted], log_ratio[accepted] = points[accepted], proposed[accepted]
        return self.density.space.from_real(z).reshape(shape + self.event_shape)

    def _take(self, positions: Indices) -> Self:
        raise InputError("This is one joint distribution. For a parameter, use marginal(...).")

    def __repr__(self) -> str:
        return f"<Joint posterior of {', '.join(self.density.space.labels)}>"
