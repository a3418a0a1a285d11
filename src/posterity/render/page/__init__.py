"""A description as HTML: a whole page, or a piece of a notebook."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

import jinja2

from posterity.render.cells import excerpt
from posterity.render.check import Check, in_reading_order, verdict
from posterity.render.description import Description, Table
from posterity.render.figure import Figure
from posterity.render.grid import shorten
from posterity.render.text import method_used, rows_used
from posterity.render.words import printable

_PAGE_ROWS = 100
_NOTEBOOK_ROWS = 20
_MOST_COLUMNS = 12
_LONGEST_CELL = 120
_METHODS = {
    "closed form": "The answer has a closed form, so nothing was sampled.",
    "quadrature": "The answer was integrated numerically, and nothing was sampled.",
    "laplace": "The answer rests on Laplace's approximation.",
    "plug-in": "Some unknowns were fixed at their best values, which understates the uncertainty.",
    "search": "The answer comes from a search, which may have missed some models.",
}


@dataclass(frozen=True)
class Reproduction:
    """What to type to get the same result, and what that takes for granted."""

    language: Literal["shell", "python"]
    code: str
    needs: str = ""


@dataclass(frozen=True)
class _Picture:
    """A figure as an image, or with no `source`, the reason why it could not be made."""

    title: str
    caption: str
    source: str = ""


def page(
    description: Description,
    checks: Sequence[Check],
    how: Reproduction | None,
    version: str,
    sources: Sequence[str],
) -> str:
    """One page that needs no other file, no network and no script."""
    pictures = [_picture(name, maker) for name, maker in description.figures.items()]
    return _render(
        "page.html", _PAGE_ROWS,
        result=description, pictures=pictures, checks=checks, how=how, version=version,
        sources=sources,
    )  # fmt: skip


def result_fragment(description: Description) -> str:
    """The page's finding, first figure, tables and methods, for a notebook."""
    pictures = [_picture(name, maker) for name, maker in list(description.figures.items())[:1]]
    return _render("result.html", _NOTEBOOK_ROWS, result=description, pictures=pictures)


def checks_fragment(checks: Sequence[Check]) -> str:
    """The page's checks, for a notebook."""
    return _render("checks.html", _NOTEBOOK_ROWS, checks=checks)


def _picture(name: str, maker: Callable[[], Figure]) -> _Picture:
    from posterity.render.plots import to_svg

    try:
        figure = maker()
        encoded = base64.b64encode(to_svg(figure)).decode()
    except Exception as error:  # whatever went wrong, the rest of the page is still worth having
        return _Picture(name, f"The figure {name!r} could not be drawn. {error}")
    # As an image, its styles and ids cannot meet those of the page.
    return _Picture(figure.title, figure.caption, f"data:image/svg+xml;base64,{encoded}")


def _render(template: str, most_rows: int, **context: Any) -> str:
    return _environment().get_template(template).render(most_rows=most_rows, **context)


def _shown(table: Table, most_rows: int) -> dict[str, Any]:
    columns = [column for column in table.columns if column.brief] or table.columns
    title, cells = excerpt(table, columns[:_MOST_COLUMNS], most_rows)
    if len(columns) > _MOST_COLUMNS:
        title += f" (first {_MOST_COLUMNS} of {len(columns):,} columns)"
    rows = [[shorten(cell, _LONGEST_CELL) for cell in row] for row in zip(*cells, strict=True)]
    return {"title": title, "columns": columns[:_MOST_COLUMNS], "rows": rows}


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__name__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "text": printable,
        "sentence": lambda text: printable(text).rstrip(".") + ".",
        "shown": _shown,
        "in_reading_order": in_reading_order,
        "verdict": verdict,
        "method": method_used,
        "meaning": _METHODS.__getitem__,
        "rows": rows_used,
    }
    return environment
