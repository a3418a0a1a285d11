"""What the verbs that fit a formula share: reading further rows, merging and saving."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from posterity.api.keeping import Keepable
from posterity.api.observations import Observations
from posterity.api.recipe import Analysis
from posterity.api.regress.summary import Summary
from posterity.errors import InputError, option
from posterity.tables import ReadOptions

if TYPE_CHECKING:
    from posterity.api.saving.fields import Fields

SIZES = ("weights", "trials", "exposure")


class OfFormula(Analysis[Summary]):
    """A verb whose summary is a `Summary`."""

    def read(self, data: object, columns: Mapping[str, Any], like: Summary) -> Summary:
        _require_rows(like)
        return Summary.of(_rows_like(like, data, columns, surveyed=True), like.family)

    def merge(self, first: Summary, second: Summary) -> Summary:
        from posterity.api.regress.rows import Rows

        if first.family != second.family:
            raise InputError(f"The results differ in {option('family')}. Fit both alike.")
        _require_rows(first)
        _require_rows(second)
        both = first + second
        if both.family != "normal":
            Rows.unchanged(both)
        return both

    def store(self, summary: Summary) -> Mapping[str, Any]:
        from posterity.api.regress.stored import store_summary

        return store_summary(summary)

    def restore(self, stored: "Fields") -> Summary:
        from posterity.api.regress.stored import restore_summary

        return restore_summary(stored)

    def attach(self, summary: Summary, data: object, columns: Mapping[str, Any]) -> Summary:
        return attached(summary, data, columns)


def attached(summary: Summary, data: Any, columns: Mapping[str, Any]) -> Summary:
    """A summary with its rows again: a table, or the arrays (x, y) or (x, y, weights)."""
    from posterity.api.regress.rows import Rows

    if isinstance(data, tuple) and len(data) in (2, 3):
        data, *arrays = data
        columns = {**columns, **dict(zip(("y", summary.weighting or ""), arrays, strict=False))}
    summary = replace(summary, sources=(_rows_like(summary, data, columns, surveyed=False),))
    Rows.unchanged(summary)
    return summary


def table_and_formula(data: object, formula: object, x: object, y: object) -> tuple[Any, Any]:
    """Those, or else the arrays that stand in for them."""
    if (data is not None and x is not None) or (formula is not None and y is not None):
        raise InputError("Give a table and a formula, or the arrays x and y, but not both.")
    return (data if x is None else x), (formula if y is None else y)


def open_rows(
    read: Callable[..., Observations], family: object, sizes: Mapping[str, object]
) -> Observations:
    """Call `read` with whichever of weights, trials and exposure suits the family."""
    if family != "normal":
        from posterity.api.regress.sized import counted_rows

        return counted_rows(read, family, sizes)
    for name, needed in (("trials", "logistic"), ("exposure", "poisson")):
        if sizes[name] is not None:
            raise InputError(f"{option(name)} needs {option('family', needed)}.")
    return read(sizes["weights"])


def _rows_like(
    like: Summary, data: object, columns: Mapping[str, Any], surveyed: bool
) -> Observations:
    read = {k: v for k, v in columns.items() if k not in ("formula", "null")}
    sizes, y = {name: read.pop(name, None) for name in SIZES}, read.pop("y", None)
    options = ReadOptions.of(read, Keepable.update)
    more = partial(Observations.more, like.design, data, y, options=options, surveyed=surveyed)
    return open_rows(more, like.family, sizes)


def _require_rows(summary: Summary) -> None:
    if summary.family != "normal" and not summary.sources:
        raise InputError(
            f"No statistics of fixed size sum up a {summary.family} regression, so a saved one "
            "cannot take more rows. Fit them all at once, or in Python use load(path, data) first."
        )
