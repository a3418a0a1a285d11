"""Two tables' groups as one table's: equal labels pool, and new ones take their place in order."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from posterity.errors import InputError, option
from posterity.tables import Reduced
from posterity.tables.covariates import Covariates
from posterity.tables.groups import gather, rank_labels

_LEFT_OUT = re.compile(r"([1-9][\d,]{0,30}) rows? (?:was|were) (left out .*)", re.DOTALL)
_PADDED = re.compile(r"0\d+|\d+\.0*")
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
    stale = [note for r in (first, second) if r.covariates for note in r.covariates.doubts()]
    notes = merge_notes(note for note in first.notes + second.notes if note not in stale)
    return replace(
        first,
        statistics=statistics,
        labels=labels,
        rows_read=first.rows_read + second.rows_read,
        rows_used=first.rows_used + second.rows_used,
        notes=(*notes, *(covariates.doubts() if covariates else ())),
        library=first.library or second.library,
        covariates=covariates,
    )


def merge_notes(notes: Iterable[str]) -> tuple[str, ...]:
    """Each note once, with the rows that were left out for one reason added up."""
    totals: Counter[str] = Counter()
    for note in notes:
        counted = _LEFT_OUT.fullmatch(note)
        rows, reason = counted.groups() if counted else ("0", note)
        totals[reason] += int(rows.replace(",", ""))
    return tuple(
        note if not rows else f"1 row was {note}" if rows == 1 else f"{rows:,} rows were {note}"
        for note, rows in totals.items()
    )


def joined_labels(first: NDArray[Any], second: NDArray[Any], column: str) -> NDArray[Any]:
    """Both, end to end and of one type. A file's labels are text, so "7" and 7 are one label."""
    sorts = _sort_of(first), _sort_of(second)
    if sorts[0] == sorts[1]:
        both = np.concatenate([first, second])
        if both.dtype.kind == "f" and "f" not in (first.dtype.kind, second.dtype.kind):
            return np.array([str(label) for label in (*first, *second)], object)  # 64-bit ids
        return both
    if set(sorts) == {"text", "numbers"}:
        texts, numbers = (first, second) if sorts[0] == "text" else (second, first)
        values = numbers.tolist()
        if all(x % 1 == 0 for x in values) and not any(map(_PADDED.fullmatch, texts.tolist())):
            spelled = np.array([str(int(x)) for x in values], object)
            return np.concatenate([texts, spelled] if texts is first else [spelled, texts])
    raise InputError(
        f"The labels in {column!r} are {sorts[0]} in some rows and {sorts[1]} in others, so they "
        "cannot be matched safely. Give them one type, such as text."
    )


def _sort_of(labels: NDArray[Any]) -> str:
    kind = np.asarray(labels[:1].tolist() if labels.dtype.kind == "O" else labels).dtype.kind
    sorts = {"b": "true or false", "M": "dates", "m": "durations", "U": "text", "T": "text"}
    return "numbers" if kind in "iuf" else sorts.get(kind, "objects")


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
