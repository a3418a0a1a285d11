"""Columns that name the rows, given as factors by mistake."""

from posterity.errors import InputError

_FEWEST_ROWS = 10  # fewer may be a first batch, whose labels are yet to repeat


def refuse_identifier(column: str, levels: int, rows: float, remedy: str) -> None:
    """A factor with a level for each row would take over the noise, and narrow every interval."""
    if levels == rows >= _FEWEST_ROWS:
        raise InputError(
            f"column {column!r} has a different label in every row, so its effects cannot be "
            f"told from the noise. {remedy}"
        )
