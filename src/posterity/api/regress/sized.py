"""The rows of a regression for counts, each with its number of trials or its exposure."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from posterity.analyses.glm.families import FAMILIES, Family
from posterity.api.observations import Observations
from posterity.errors import InputError, option
from posterity.statistics.batches import Cells

_CHOICES = ", ".join(["normal", *FAMILIES])
_SYNONYMS = dict.fromkeys(("binomial", "bernoulli", "logit"), "logistic")
_SYNONYMS |= dict.fromkeys(("gaussian", "linear"), "normal")


@dataclass(frozen=True, eq=False)
class Sized(Observations):
    """Rows whose `weights` are their sizes, which the option `keyword` gave."""

    def _weighted(self, cells: Cells) -> Cells:
        """A row of size zero is left out, which must not lose a count."""
        sizes, response = self._weights_of(cells), self.design.formula.response
        counts = self.design.values_of(response, cells)
        if (wrong := (sizes < 0) | ((sizes == 0) & (counts != 0))).any():
            row = int(wrong.argmax())
            raise InputError(
                f"{option(self.keyword)} is {sizes[row]:g}{cells.place(row)}, where "
                f"{response.inner!r} is {counts[row]:g}. It must be positive. Correct that row."
            )
        return super()._weighted(cells)


def counted_rows(
    read: Callable[[Any], Observations], name: object, given: Mapping[str, object]
) -> Observations:
    """Call `read` with whichever of weights, trials and exposure was given."""
    if not isinstance(name, str) or name not in FAMILIES:
        meant = _SYNONYMS.get(str(name).lower())
        remedy = f"Use {option('family', meant)}" if meant else f"Choose from {_CHOICES}"
        raise InputError(f"{option('family', name):.80} is unknown. {remedy}.")
    family = FAMILIES[name]
    named = [keyword for keyword, value in given.items() if value is not None]
    for keyword in set(named) - {"weights", family.size}:
        raise InputError(
            f"{option(keyword)} does not apply to {family.name} regression. "
            f"Use {option(family.size)}, or leave it out."
        )
    if len(named) > 1:
        raise InputError(f"Give {option('weights')} or {option(family.size)}, but not both.")
    if family.size not in named:
        return _with_two_outcomes(read(given["weights"]), family)
    try:
        rows = read(given[family.size])
    except InputError as error:
        raise InputError(str(error).replace(option("weights"), option(family.size))) from None
    if isinstance(rows.weights, np.ndarray) and np.ndim(given[family.size]) == 0:  # type: ignore[arg-type]
        raise InputError(f"{option(family.size)} must name a column, or have a value for each row.")
    return _with_two_outcomes(Sized(rows.table, rows.design, rows.weights, family.size), family)


def _with_two_outcomes(rows: Observations, family: Family) -> Observations:
    response = rows.design.formula.response
    if response.is_factor:
        levels = rows.design.factors[response.column].levels
        if len(levels) > 2 or family.name != "logistic" or isinstance(rows, Sized):
            raise InputError(
                f"column {response.column!r} holds {len(levels)} different labels, but the "
                "response must be counts, or for logistic regression one of two labels."
            )
    return rows
