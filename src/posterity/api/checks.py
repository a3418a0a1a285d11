"""The checks of a fit as users see them, and the check that every analysis shares."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from inspect import signature
from typing import Any, TypeVar

import numpy as np

from posterity.errors import AccuracyError, InputError, option
from posterity.render.check import Check
from posterity.render.description import Column, Kind, Table
from posterity.tables.output import Library, to_frame

_Fit = TypeVar("_Fit")
_SENSITIVITY = "prior sensitivity"


class Checks:
    """What `.check()` found. Iterate over it, or pick one check by name."""

    def __init__(self, checks: Iterable[Check], library: Library | None = None) -> None:
        self._checks = tuple(checks)
        self._library = library

    def __iter__(self) -> Iterator[Check]:
        return iter(self._checks)

    def __len__(self) -> int:
        return len(self._checks)

    def __contains__(self, name: object) -> bool:
        return any(check.name == name for check in self)

    def __getitem__(self, name: str | int) -> Check:
        if isinstance(name, int):
            return self._checks[name]
        for check in self:
            if check.name == name:
                return check
        names = ", ".join(repr(check.name) for check in self)
        raise InputError(f"There is no check {name!r}. This result has: {names or 'none'}.")

    @property
    def flags(self) -> tuple[Check, ...]:
        """The checks that found a problem."""
        return tuple(check for check in self if check.status == "flag")

    @property
    def ok(self) -> bool:
        """Whether no check found a problem. One that was skipped found none."""
        return not self.flags

    def table(self, name: str | None = None) -> Any:
        """A frame with a row for each check, or the details of the one called `name`."""
        if name is None:
            columns = tuple(
                Column(key, np.array([getattr(check, key) for check in self], str), "label")
                for key in ("name", "status", "finding", "remedy")
            )
            return to_frame(Table("checks", "Checks", columns), self._library)
        check = self[name]
        if check.table is None:
            raise InputError(f"The check {name!r} has no table. It found: {check.finding}")
        return to_frame(check.table, self._library)

    def to_dict(self) -> dict[str, Any]:
        """Each check by name, in Python's own types: what ``--check`` adds to ``--json``."""
        from posterity.render.json import checks_to_dict

        return checks_to_dict(self._checks)

    def __repr__(self) -> str:
        from posterity.render.text import checks_to_text

        return checks_to_text(self._checks)

    def _repr_html_(self) -> str:
        from posterity.render.page import checks_fragment

        return checks_fragment(self._checks)


def run_checks(result: Any, data: object) -> Iterable[Check]:
    """A result's checks. Only some analyses have checks that read rows."""
    reads_rows = data is not None and "data" in signature(result._checks).parameters
    checks: Iterable[Check] = result._checks(data=data) if reads_rows else result._checks()
    return checks


def prior_sensitivity(
    fit: _Fit,
    refits: Mapping[str, Callable[[], _Fit]],
    answer: Callable[[_Fit], Mapping[str, float | str]],
    change: Callable[[_Fit, _Fit], str | None],
    remedy: str = "",
) -> Check:
    """Refit under other priors, and flag those that change the finding.

    Args:
        fit: The result under the prior that was used.
        refits: For each other prior, in words, what refits under it. One that fails is left out.
        answer: A fit's row of the table. Keys that start with "prob_" hold probabilities.
        change: Given `fit` and a refit, a clause such as "B no longer wins", or None.
        remedy: What to do about a flag, where there is better advice than to choose a prior.
    """
    others, failures = {}, ""
    for prior, refit in refits.items():
        try:
            others[prior] = refit()
        except (InputError, AccuracyError):
            failures += f" The fit under {prior} could not be made."
    if not others:
        return Check(_SENSITIVITY, "skipped", f"There is no other prior to compare.{failures}")
    table = _answers({"as fitted": answer(fit), **{p: answer(f) for p, f in others.items()}})
    changes = [(prior, how) for prior, other in others.items() if (how := change(fit, other))]
    if not changes:
        tried = "one other prior" if len(others) == 1 else f"{len(others)} other priors"
        finding = f"The finding is the same under {tried}.{failures}"
        return Check(_SENSITIVITY, "ok", finding, table=table)
    (first, how), *rest = changes
    more = f" It also changes under {' and under '.join(p for p, _ in rest)}." if rest else ""
    finding = f"The finding depends on the prior. Under {first}, {how}.{more}{failures}"
    remedy = remedy or f"State what you know with {option('prior')}, or collect more data."
    return Check(_SENSITIVITY, "flag", finding, remedy, table)


def _answers(rows: Mapping[str, Mapping[str, float | str]]) -> Table:
    keys = next(iter(rows.values()))
    columns = (_column(key, [row[key] for row in rows.values()]) for key in keys)
    return Table("priors", "The answer under each prior", (_column("prior", list(rows)), *columns))


def _column(key: str, cells: list[Any]) -> Column:
    values, words = np.array(cells), " ".join("BF" if w == "bf" else w for w in key.split("_"))
    if key.startswith("prob_"):
        return Column(key, values, "probability", f"P({words.removeprefix('prob ')})")
    kinds: dict[str, Kind] = {"U": "label", "b": "label", "i": "count"}
    return Column(key, values, kinds.get(values.dtype.kind, "number"), words)
