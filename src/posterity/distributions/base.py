"""What every univariate distribution offers: checked public methods over a few primitives."""

from abc import abstractmethod
from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from posterity.distributions.batch import Batch
from posterity.distributions.links import IDENTITY, Link
from posterity.distributions.region import Pieces, Region
from posterity.errors import InputError
from posterity.numerics.arrays import (
    Floats,
    Indices,
    as_level,
    as_numbers,
    common_shape,
    quiet,
    require,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from posterity.distributions.maps import Map

Size = int | tuple[int, ...] | None
Seed = np.random.Generator | int | None

Function = Callable[[Indices, Floats, Link], Floats]
"""``g(rows, z, link)``: a function of x = link.from_real(z), where z is shaped (..., rows)."""


class Distribution(Batch):
    """A batch of univariate distributions. Arguments broadcast against the batch.

    Primitives take arrays that are already checked, and run with floating-point warnings off.
    In them, `upper` chooses the upper tail, and a moment that is undefined is NaN.
    """

    _link: Link = IDENTITY

    @property
    def _discrete(self) -> bool:
        """Whether this is a distribution of counts, or of a function of them."""
        return False

    @property
    def _cost(self) -> int:
        """About how many numbers one evaluation holds, which sets the size of chunks."""
        return 1

    @abstractmethod
    def _support(self) -> tuple[Floats | float, Floats | float]: ...

    @abstractmethod
    def _logpdf(self, x: Floats) -> Floats: ...

    @abstractmethod
    def _tail(self, x: Floats, upper: bool) -> Floats:
        """P(X > x) if `upper`, else P(X ≤ x)."""

    def _log_tail(self, x: Floats, upper: bool) -> Floats:
        return np.log(self._tail(x, upper))

    @abstractmethod
    def _quantile(self, p: Floats, upper: bool) -> Floats:
        """The inverse of `_tail`, for 0 < p < 1."""

    def _quantiles(self, levels: Floats) -> Floats:
        """Quantiles at the same few levels for every member, along a new first axis."""
        return self._quantile(levels.reshape(-1, *(1,) * len(self.batch_shape)), False)

    @abstractmethod
    def _mean(self) -> Floats: ...

    @abstractmethod
    def _var(self) -> Floats: ...

    @abstractmethod
    def _mode(self) -> Floats: ...

    @abstractmethod
    def _hpd(self, level: float) -> Pieces: ...

    @abstractmethod
    def _entropy(self) -> Floats: ...

    @abstractmethod
    def _expect(self, function: Function, marks: Floats | None = None) -> Floats:
        """E[function] for each member of a flat batch.

        `marks` (rows, m) are the values of x around which the function changes quickly.
        """

    @abstractmethod
    def _marks(self) -> Floats:
        """Sorted values of x (*batch, m) between which the distribution function is smooth."""

    def _moment(self, power: int) -> Floats:
        """E[X^power]. Negative powers need a closed form, or a support that stays off zero."""
        moment = self._flat._expect(lambda _, z, link: link.from_real(z) ** power)
        return moment.reshape(self.batch_shape)

    def _tail_at(self, z: Floats, link: Link, upper: bool) -> Floats:
        """`_tail` at x = link.from_real(z). On its own link a distribution loses no digits."""
        return self._tail(link.from_real(z), upper)

    def _sample(self, shape: tuple[int, ...], rng: np.random.Generator) -> Floats:
        return self._quantile(np.maximum(rng.random(shape), 2.0**-54), False)

    def _divergence(self, prior: "Distribution") -> Floats:
        """The Kullback–Leibler divergence from a prior of the same batch shape."""
        from posterity.distributions.information import divergence

        return divergence(self._flat, prior._flat).reshape(self.batch_shape)

    @abstractmethod
    def _transform(self, function: "Map") -> "Distribution": ...

    def _frozen(self, stats: Any) -> Any:
        """The equivalent in the module `scipy.stats`."""
        from posterity.distributions.scipy_view import view

        return view(self, whole_numbers=self._discrete)

    def _argument(self, x: ArrayLike, name: str = "x") -> Floats:
        self._require_proper()
        values = as_numbers(x, name)
        if values.ndim:
            common_shape(**{"the distribution": self.batch_shape, name: values.shape})
        return values

    def _summary(self, name: str, compute: Callable[[], Floats]) -> Floats:
        self._require_proper()
        with np.errstate(all="ignore"):
            value = np.array(compute(), dtype=np.float64)
        if np.isnan(value).any():
            raise InputError(
                f"The {name} of this distribution is undefined, as both its tails are too heavy. "
                "Use median() and interval() instead."
            )
        return value[()]

    @quiet
    def support(self) -> tuple[Floats, Floats]:
        """The least and greatest possible values."""
        low, high = self._support()
        return np.full(self.batch_shape, low)[()], np.full(self.batch_shape, high)[()]

    def mean(self) -> Floats:
        """The mean: infinite under one heavy tail, and an `InputError` under two."""
        return self._summary("mean", self._mean)

    def var(self) -> Floats:
        """The variance, which heavy tails make infinite."""
        return self._summary("variance", self._var)

    def std(self) -> Floats:
        """The standard deviation."""
        return np.sqrt(self.var())

    def median(self) -> Floats:
        """The value with half the probability on each side."""
        return self._summary("median", lambda: self._quantiles(np.array([0.5]))[0])

    def mode(self) -> Floats:
        """Where the density is highest, over the whole support and its ends."""
        return self._summary("mode", self._mode)

    def entropy(self) -> Floats:
        """The entropy in nats."""
        return self._summary("entropy", self._entropy)

    @quiet
    def logpdf(self, x: ArrayLike) -> Floats:
        """The log density."""
        return np.asarray(self._logpdf(self._argument(x)))[()]

    @quiet
    def pdf(self, x: ArrayLike) -> Floats:
        """The density."""
        density: Floats = np.exp(self.logpdf(x))
        return density

    @quiet
    def cdf(self, x: ArrayLike) -> Floats:
        """P(X ≤ x)."""
        return np.asarray(self._tail(self._argument(x), False))[()]

    @quiet
    def sf(self, x: ArrayLike) -> Floats:
        """P(X > x)."""
        return np.asarray(self._tail(self._argument(x), True))[()]

    @quiet
    def logcdf(self, x: ArrayLike) -> Floats:
        """log P(X ≤ x), also where the probability is too small for a double."""
        return np.asarray(self._log_tail(self._argument(x), False))[()]

    @quiet
    def logsf(self, x: ArrayLike) -> Floats:
        """log P(X > x), also where the probability is too small for a double."""
        return np.asarray(self._log_tail(self._argument(x), True))[()]

    def ppf(self, p: ArrayLike) -> Floats:
        """The value with probability `p` at or below it."""
        return self._checked_quantile(p, False)

    def isf(self, p: ArrayLike) -> Floats:
        """The value with probability `p` above it."""
        return self._checked_quantile(p, True)

    @quiet
    def _checked_quantile(self, probability: ArrayLike, upper: bool) -> Floats:
        p = self._argument(probability, "p")
        inner = (p > 0) & (p < 1)
        if inner.all():
            return np.asarray(self._quantile(p, upper))[()]
        require((p >= 0) & (p <= 1), "p", p, "between 0 and 1")
        low, high = self._support()
        ends = np.where((p == 0) != upper, low, high)
        return np.where(inner, self._quantile(np.where(inner, p, 0.5), upper), ends)[()]

    @quiet
    def interval(self, level: float = 0.95) -> tuple[Floats, Floats]:
        """The central interval (low, high), with equal probability in each tail."""
        self._require_proper()
        tail = 0.5 * (1 - as_level(level))
        ends = self._quantiles(np.array([tail, 1 - tail]))
        return ends[0], ends[1]

    @quiet
    def hpd(self, level: float = 0.95) -> Region:
        """The highest-density region: the smallest set with probability `level`.

        It has several intervals where the density has several peaks, and reaches an end of the
        support where the density is high there. Counts and point masses hold at least `level`.
        """
        self._require_proper()
        return Region(*self._hpd(as_level(level)))

    @quiet
    def transform(
        self,
        function: str | Callable[[Any], Any],
        inverse: Callable[[Any], Any] | None = None,
        *,
        derivative: Callable[[Any], Any] | None = None,
    ) -> "Distribution":
        """The distribution of function(X). Quantiles carry over, but the mode and mean do not.

        Args:
            function: "logit", "log", "exp", "expit", or a function that only rises or only falls.
            inverse: That function's inverse.
            derivative: Its derivative, which is otherwise found numerically.
        """
        from posterity.distributions.transformed import map_for

        self._require_proper()
        return self._transform(map_for(self, function, inverse, derivative))

    @quiet
    def information_gain(self, prior: "Distribution") -> Floats:
        """The Kullback–Leibler divergence from `prior`, in nats.

        It is infinite if this distribution allows what `prior` rules out.
        """
        if not isinstance(prior, Distribution):
            raise InputError(f"prior is {prior!r}, but it must be a univariate distribution.")
        self._require_proper()
        if not prior.proper:
            raise InputError(
                f"The information gained from the improper {prior!r} is undefined. "
                "Use a proper prior."
            )
        shape = common_shape(**{"the distribution": self.batch_shape, "prior": prior.batch_shape})
        return np.maximum(self._broadcast(shape)._divergence(prior._broadcast(shape)), 0.0)[()]

    @quiet
    def sample(self, size: Size = None, rng: Seed = None) -> Floats:
        """Random draws, shaped ``size + batch_shape``. `rng` is a seed or a NumPy generator."""
        self._require_proper()
        return np.asarray(self._sample(draw_shape(size, self), generator(rng)))[()]

    def plot(
        self,
        *,
        level: float = 0.95,
        region: Literal["central", "hpd"] = "central",
        prior: "Distribution | None" = None,
        label: str = "",
        ax: "Axes | None" = None,
        path: str | PathLike[str] | None = None,
    ) -> "Axes":
        """Draw the density with a region shaded, or a large batch as intervals, and give the axes.

        Args:
            level: The probability in the region.
            region: The central interval, or the highest-density region.
            prior: A single distribution to draw behind it in grey.
            label: Its name in the legend.
            ax: The axes to draw on. By default, those of a new pyplot figure.
            path: A .png, .svg or .pdf file to write instead.
        """
        from posterity.distributions.batch_figures import batch_figure
        from posterity.render.plots import plot

        self._require_proper()
        return plot(batch_figure(self, level, region, prior, label), ax, path)

    def _in_numbers(self, kind: str = "Distribution") -> str:
        """A repr for a distribution whose parameters would say little."""
        if self.batch_shape:
            return f"<{kind}, batch shape {self.batch_shape}>"
        low, high = self.interval()
        return f"<{kind} with 95% between {low:.4g} and {high:.4g}>"

    def to_scipy(self) -> Any:
        """The same distribution as a frozen `scipy.stats` one."""
        from scipy import stats

        self._require_proper()
        return self._frozen(stats)


def generator(rng: Seed) -> np.random.Generator:
    """The source of draws that a user means by None, a seed or a generator."""
    try:
        return np.random.default_rng(rng)
    except (TypeError, ValueError):
        raise InputError(f"rng is {rng!r}, but it must be a seed from 0 or a Generator.") from None


def draw_shape(size: Size, batch: Batch) -> tuple[int, ...]:
    """The shape of `size` draws from each member of a batch."""
    sizes = () if size is None else size if isinstance(size, tuple) else (size,)
    if not all(isinstance(n, int | np.integer) and n >= 0 for n in sizes):
        raise InputError(f"size is {size!r}, but it must be a whole number or a tuple of them.")
    return sizes + batch.batch_shape
