"""Two tables' groups as one table's: equal labels pool, and new ones take their place in order."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.api.saving.labels import joined_labels
from posterity.errors import InputError, option
from posterity.render.words import rows_were
from posterity.tables import Reduced
from posterity.tables.covariates import Covariates
from posterity.tables.groups import gather, rank_labels
from posterity.tables.spelling import spelling_notes

_LEFT_OUT = re.compile(r"([1-9][\d,]{0,30}) rows? (?:was|were) (left out .*)", re.DOTALL)
_A_TOTAL = re.compile(r"The .* was left out as a total of the others\.", re.DOTALL)
_AS_TOTALS = "left out as totals of the others."
_REMEDY = "Read both sets of rows alike."


def merge_reduced(first: Reduced, second: Reduced) -> Reduced:
    """What `reduce` would give for the rows of `first` followed by those of `second`."""
    kind = type(first.statistics)
    if type(second.statistics) is not kind:
        one, other = (" and ".join(type(r.statistics).spellings[0]) for r in (first, second))
        raise InputError(f"The outcome is {one} in some rows, and {other} in others. {_REMEDY}")
    for key in (
        first.labels.keys() ^ second.labels.keys() or ["by"][: first.by_row != second.by_row]
    ):
        raise InputError(f"Only some of the rows are grouped with {option(key)}. {_REMEDY}")

    later = dict(second.labels)
    if first.by_row:
        later["by"] = later["by"] + max(first.rows_read, int(first.labels["by"].max()) + 1)
    listed = {k: joined_labels(v, later[k], first.columns[k]) for k, v in first.labels.items()}
    added = second.statistics.fields
    both = kind(**{k: np.concatenate([v, added[k]]) for k, v in first.statistics.fields.items()})
    statistics, labels, _ = gather(both, listed)

    covariates = _merge_covariates(first.covariates, second.covariates, listed["by"])
    stale = [
        note for r in (first, second) for note in spelling_notes(r.labels, r.columns, r.covariates)
    ]
    notes = merge_notes(note for note in first.notes + second.notes if note not in stale)
    return replace(
        first,
        statistics=statistics,
        labels=labels,
        rows_read=first.rows_read + second.rows_read,
        rows_used=first.rows_used + second.rows_used,
        notes=(*notes, *spelling_notes(labels, first.columns, covariates)),
        library=first.library or second.library,
        covariates=covariates,
    )


def merge_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Each note once, with the rows that were left out for one reason added up."""
    notes = list(notes)
    if sum(bool(_A_TOTAL.fullmatch(note)) or note.endswith(_AS_TOTALS) for note in notes) > 1:
        notes = [f"1 row was {_AS_TOTALS}" if _A_TOTAL.fullmatch(n) else n for n in notes]
    totals: Counter[str] = Counter()
    for note in notes:
        counted = _LEFT_OUT.fullmatch(note)
        rows, reason = counted.groups() if counted else ("0", note)
        totals[reason] += int(rows.replace(",", ""))
    return tuple(f"{rows_were(rows)} {note}" if rows else note for note, rows in totals.items())


def _merge_covariates(
    first: Covariates | None, second: Covariates | None, by: NDArray[Any]
) -> Covariates | None:
    if first is None and second is None:
        return None
    if first is None or second is None or set(first.terms) != set(second.terms):
        raise InputError(
            f"The covariates are {_listed(first)} for some rows, and {_listed(second)} for "
            f"others. {_REMEDY}"
        )
    labels, group_of = rank_labels(by)
    values = {}
    for name, earlier in first.values.items():
        both = joined_labels(earlier, second.values[name], name)
        values[name] = single = np.empty(len(labels), both.dtype)
        single[group_of] = both
        if (differs := single[group_of] != both).any():
            index = differs.argmax()
            raise InputError(
                f"The covariate {name!r} was {both[index]} in group {str(by[index])!r}, and is now "
                f"{single[group_of[index]]}. It must have one value in each group. Correct it."
            )
    return Covariates(first.terms, values)


def _listed(covariates: Covariates | None) -> str:
    terms = covariates.terms if covariates else ()
    return ", ".join(f"C({t.name})" if t.categorical else t.name for t in terms) or "none"
