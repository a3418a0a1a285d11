"""Bayes-factor tests: `po.bf.ttest` and the rest. Each loads on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

_HOMES = {
    "ttest": "means",
}

__all__ = list(_HOMES)

if TYPE_CHECKING:
    from posterity.api.bf.means import ttest as ttest


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"There is no test {name!r}. Choose from: {', '.join(_HOMES)}.")
    value = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
    globals()[name] = value
    return value


def __dir__() -> list[str]:
    return sorted(_HOMES)
