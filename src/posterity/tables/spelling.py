"""Notes on labels that count as two groups, but may be one."""

from collections.abc import Mapping

from posterity.formulas.lookalikes import lookalikes
from posterity.tables.covariates import Covariates
from posterity.tables.groups import Labels

_MOST_COMPARED = 1_000  # more are ids, which nobody types, and in which case may matter


def spelling_notes(
    labels: Labels, columns: Mapping[str, str], covariates: Covariates | None
) -> list[str]:
    """One for each key or categorical covariate that has such a pair."""
    listed = {f"Column {columns[key]!r} has the labels": values for key, values in labels.items()}
    for name, values in covariates.values.items() if covariates else ():
        listed[f"The covariate {name!r} has the levels"] = values
    notes = []
    for subject, values in listed.items():
        if (
            values.dtype.kind not in "OUT"
            or len(set(values[: 2 * _MOST_COMPARED])) > _MOST_COMPARED
        ):
            continue
        if pair := lookalikes(sorted(map(str, set(values.tolist())))):
            notes.append(
                f"{subject} {pair[0]!r} and {pair[1]!r}, which count as two. If they are one, "
                "spell them alike."
            )
    return notes
