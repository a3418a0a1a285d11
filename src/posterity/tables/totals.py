"""Notice a row that totals the others, which would count everything twice."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.statistics import Statistic
from posterity.tables.groups import Groups
from posterity.tables.request import plain

_NAMES = {
    "total",
    "totals",
    "grand total",
    "subtotal",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
}
_SUMMARIES = {"all", "overall", "average", "mean", "pooled"}  # common labels too, so never proof
FEWEST_OTHERS = 3  # two rows add up to a third too often by chance


def settle_totals(groups: Groups, choice: str | None, *, ask: bool) -> tuple[Groups, list[str]]:
    """Keep or drop totals as chosen. With no choice, raise if `ask`, and otherwise add a note."""
    totals = None if choice == "keep" else find_totals(groups)
    if totals is None:
        return groups, []
    first = int(np.argmax(totals))
    label = ", ".join(str(labels[first]) for labels in groups.labels.values())
    values = ", ".join(f"{v[first]:.15g} {name}" for name, v in _stated(groups.statistics).items())
    row = f"The row {label!r} ({values})"
    if choice is None and not ask:
        return groups, [f"{row} looks like a total of the others. If it is, remove it."]
    dropped = int(np.sum(totals if groups.sizes is None else groups.sizes[totals]))
    note = note_of_dropping(row, choice, dropped)
    kept = groups._replace(
        statistics=groups.statistics[~totals],
        labels={key: labels[~totals] for key, labels in groups.labels.items()},
        sizes=None if groups.sizes is None else groups.sizes[~totals],
        rows_used=groups.rows_used - dropped,
    )
    return kept, [note]


def note_of_dropping(row: str, choice: str | None, rows: int = 1) -> str:
    """The note on leaving totals out. Unless that was chosen, ask."""
    if choice is None:
        raise InputError(
            f"{row} looks like a total of the others. Leave it out with "
            f"{option('totals', 'drop')}, or use it with {option('totals', 'keep')}."
        )
    if rows > 1:
        return f"{rows:,} rows were left out as totals of the others."
    return f"{row} was left out as a total of the others."


def find_totals(groups: Groups) -> NDArray[np.bool_] | None:
    """Which groups are rows that total the rest, wherever they stand in the table."""
    statistics = groups.statistics
    counts = [field for name, field in _stated(statistics).items() if name in statistics.counts]
    if not counts or len(counts[-1]) < 2:
        return None
    weight = counts[-1]
    largest = int(np.argmax(weight))
    adds_up = all(2 * field[largest] == field.sum() for field in counts)
    if groups.sizes is not None and groups.sizes[largest] != 1:  # each file may end in a total
        says = any(says_total(labels[largest]) for labels in groups.labels.values())
        return np.arange(len(weight)) == largest if says and adds_up else None
    for labels in groups.labels.values():
        if says_total(labels[largest]):
            # Such a name needs less proof: there may be subtotals, or rows that were left out.
            named = labels == labels[largest]
            if groups.sizes is not None:
                named &= groups.sizes == 1
            if not named.all() and 2 * weight[named].sum() >= weight.sum():
                return np.asarray(named)
    if not adds_up:
        return None
    # Small counts often add up by chance, so the rest (an exposure, a mean) must agree as well.
    rest = statistics[np.arange(len(weight)) != largest].total().fields
    if not all(np.isclose(f[largest], rest[k], 0.02, 0) for k, f in _stated(statistics).items()):
        return None
    others = int(np.sum(weight > 0 if groups.sizes is None else groups.sizes[weight > 0])) - 1
    return np.arange(len(weight)) == largest if others >= FEWEST_OTHERS else None


def is_total(last: NDArray[Any], sums: NDArray[Any], count: int) -> bool:
    """Whether the last of `count` rows is the sum of the others, given the `sums` of them all."""
    return bool(count > FEWEST_OTHERS and sums.all() and np.allclose(last, sums / 2, 1e-6, 0))


def _stated(statistics: Statistic) -> dict[str, NDArray[Any]]:
    """The fields that a row of totals would state."""
    return {k: field for k, field in statistics.fields.items() if k not in statistics.diagnostic}


def says_total(label: Any) -> bool:
    """Whether a label is a word such as "Total"."""
    return isinstance(label, str) and plain(label).rstrip(":") in _NAMES


def says_summary(label: str) -> bool:
    """Whether a label is a word such as "Total", "Overall" or "Average"."""
    return says_total(label) or plain(label).rstrip(":") in _SUMMARIES
