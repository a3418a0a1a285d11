"""The checks of a borrowed prior."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from posterity.analyses.borrowing.compact import CLOSE_ENOUGH, MOST_COMPONENTS
from posterity.analyses.shrink import with_interval
from posterity.api import fitted_checks
from posterity.api.shrinkage import Shrinkage
from posterity.errors import option
from posterity.numerics.arrays import Floats, central_levels, quiet
from posterity.render.check import Check

if TYPE_CHECKING:
    from posterity.api.borrowed import Borrowed

_MOST_RATIO = 2.0


def checks_of(borrowed: "Borrowed") -> Iterator[Check]:
    """Those of the fit to history, if there was one, and then that of the mixture."""

    @quiet
    def new_group(fit: Shrinkage) -> Floats:
        return fit.new_group._quantiles(central_levels(borrowed.level))

    def answer(ends: Floats) -> dict[str, float]:
        return {"new_group": ends[1], "low": ends[0], "high": ends[2]}

    def change(first: Floats, second: Floats) -> str | None:
        narrow, wide = sorted(ends[2] - ends[0] for ends in (first, second))
        overlap = first[0] <= second[1] <= first[2] and second[0] <= first[1] <= second[2]
        if overlap and wide <= _MOST_RATIO * narrow:
            return None
        then, now = (with_interval(m, a, b, borrowed.level) for a, m, b in (first, second))
        return f"a new group goes from {then} to {now}"

    if (fit := borrowed._fit) is not None:
        yield from fitted_checks.checks_of(fit, new_group(fit), new_group, answer, change)
    yield _closeness(borrowed.distance)


def _closeness(distance: float) -> Check:
    finding = f"The mixture's probabilities are within {distance:.2g} of history's."
    if distance <= CLOSE_ENOUGH:
        return Check("mixture", "ok", finding)
    remedy = f"Allow more with {option('components')}, up to {MOST_COMPONENTS}, or leave it out."
    return Check("mixture", "flag", finding.replace("are within", "are only within"), remedy)
