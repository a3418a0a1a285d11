"""What one check of a model found, as plain data."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from posterity.render.description import Table
from posterity.render.words import plural

FALSE_ALARMS = 0.01
"""How often a check may flag data that come from the model."""
NOTABLE_RATIO = 1.2
"""How far from the model's a variance must be to matter: intervals are then a tenth too narrow."""


@dataclass(frozen=True)
class Check:
    """One question about a fit, and its answer.

    Attributes:
        name: Its key, the same in every analysis, such as "prior sensitivity".
        status: "skipped" where these data or this model allow no such check.
        finding: A plain sentence or two, with the figure that decided it.
        remedy: For a flag, the option that addresses it.
        table: The details, such as the answer under each prior.
    """

    name: str
    status: Literal["ok", "flag", "skipped"]
    finding: str
    remedy: str = ""
    table: Table | None = None


def all_skipped(names: Sequence[str], reason: str) -> list[Check]:
    """Checks that cannot be made, for one reason."""
    return [Check(name, "skipped", reason) for name in names]


def in_reading_order(checks: Sequence[Check]) -> list[Check]:
    """Flags, then passes, then one entry for all the checks that were skipped for one reason."""
    skipped: dict[str, list[str]] = {}
    for check in checks:
        if check.status == "skipped":
            skipped.setdefault(check.finding, []).append(check.name)
    return [
        *(check for status in ("flag", "ok") for check in checks if check.status == status),
        *(Check(", ".join(names), "skipped", reason) for reason, names in skipped.items()),
    ]


def verdict(checks: Sequence[Check]) -> str:
    """One sentence on how the checks came out."""
    flagged = [check.name for check in checks if check.status == "flag"]
    ran = sum(check.status != "skipped" for check in checks)
    if not ran:
        return "No check could be made of this result."
    if not flagged:
        skipped = f", and {len(checks) - ran} could not be made" if ran < len(checks) else ""
        return f"{plural(ran, 'check')} found no problem{skipped}."
    return f"{len(flagged)} of {plural(ran, 'check')} raised a flag: {', '.join(flagged)}."
