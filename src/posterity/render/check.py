"""What one check of a model found, as plain data."""

from dataclasses import dataclass
from typing import Literal

from posterity.render.description import Table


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
