"""Any distribution as a frozen `scipy.stats` one. Its one shape parameter picks the member."""

from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import stats

if TYPE_CHECKING:
    from posterity.distributions.base import Distribution

# SciPy documents its hooks with named shape parameters, but declares them with `*args`.
_Continuous: Any = stats.rv_continuous
_Discrete: Any = stats.rv_discrete


class _View:
    """The methods that SciPy's two kinds of distribution share."""

    def __new__(cls, *args: Any, **options: Any) -> Any:
        return object.__new__(cls)

    def __init__(self, source: "Distribution", **options: Any) -> None:
        self.source = source
        super().__init__(**options)

    def _updated_ctor_param(self) -> dict[str, Any]:
        return {"source": self.source, "name": type(self.source).__name__, "shapes": "member"}

    def _pick(self, member: Any) -> Any:
        return self.source._take(np.asarray(member, np.intp))

    def _argcheck(self, member: Any) -> Any:
        return member >= 0

    def _get_support(self, member: Any) -> Any:
        return self._pick(member).support()

    def _cdf(self, x: Any, member: Any) -> Any:
        return self._pick(member).cdf(x)

    def _sf(self, x: Any, member: Any) -> Any:
        return self._pick(member).sf(x)

    def _logcdf(self, x: Any, member: Any) -> Any:
        return self._pick(member).logcdf(x)

    def _logsf(self, x: Any, member: Any) -> Any:
        return self._pick(member).logsf(x)

    def _ppf(self, p: Any, member: Any) -> Any:
        return self._pick(member).ppf(p)

    def _isf(self, p: Any, member: Any) -> Any:
        return self._pick(member).isf(p)

    def _entropy(self, member: Any) -> Any:
        return self._pick(member).entropy()

    def _stats(self, member: Any, moments: str = "mv") -> Any:
        picked = self._pick(member)
        with np.errstate(all="ignore"):
            return picked._mean(), picked._var() if moments != "m" else None, None, None

    def _rvs(self, member: Any, size: Any = None, random_state: Any = None) -> Any:
        seed = int.from_bytes(random_state.bytes(16))
        return self._pick(np.broadcast_to(member, size)).sample(rng=seed)


class _ContinuousView(_View, _Continuous):  # type: ignore[misc]
    def _get_support(self, member: Any) -> Any:
        # SciPy takes the probability at the lower end to be zero, which a point mass makes false.
        picked = self._pick(member)
        low, high = picked.support()
        return np.where(picked.cdf(low) > 0, np.nextafter(low, -np.inf), low)[()], high

    def _pdf(self, x: Any, member: Any) -> Any:
        return self._pick(member).pdf(x)

    def _logpdf(self, x: Any, member: Any) -> Any:
        return self._pick(member).logpdf(x)


class _DiscreteView(_View, _Discrete):  # type: ignore[misc]
    def _pmf(self, x: Any, member: Any) -> Any:
        return self._pick(member).pmf(x)

    def _logpmf(self, x: Any, member: Any) -> Any:
        return self._pick(member).logpmf(x)


def view(source: "Distribution", whole_numbers: bool) -> Any:
    """A frozen SciPy distribution that computes through `source`."""
    kind: Any = _DiscreteView if whole_numbers else _ContinuousView
    return kind(source, name=type(source).__name__, shapes="member")(source._positions[()])
