"""A `Figure` drawn by Matplotlib: on the screen, on the user's axes, or into a file."""

import io
import os
import warnings
from pathlib import Path
from typing import IO

import matplotlib.figure
import matplotlib.style
from matplotlib.axes import Axes

from posterity.errors import InputError
from posterity.render.atomic import replacing
from posterity.render.figure import Figure
from posterity.render.plots.layout import draw, size_of
from posterity.render.plots.lettering import Lettering
from posterity.render.plots.style import AS_TEXT, FILE_STYLE

# With no date in it, the same figure gives the same bytes.
_METADATA: dict[str, dict[str, None]] = {
    "png": {},
    "svg": {"Date": None},
    "pdf": {"CreationDate": None},
}


def plot(figure: Figure, ax: Axes | None, path: str | os.PathLike[str] | None) -> Axes:
    """Draw on `ax`, or into the file `path`, or else on a new figure of pyplot's."""
    if path is not None:
        if ax is not None:
            raise InputError("Give ax= or path=, not both. ax.figure.savefig(...) saves your axes.")
        kind = format_of(path)
        target = Path(os.path.expanduser(path))  # noqa: PTH111
        with replacing(target) as draft, draft.open("wb") as file:
            return _write(figure, file, kind)
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(figsize=size_of(figure), layout="constrained").add_subplot()
    elif not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}, but it must be one Matplotlib Axes.")
    with matplotlib.rc_context(AS_TEXT):
        draw(figure, ax, Lettering(figure), final=False)
    return ax


def to_svg(figure: Figure) -> bytes:
    """The figure as an SVG file's contents."""
    file = io.BytesIO()
    _write(figure, file, "svg")
    return file.getvalue()


def format_of(path: str | os.PathLike[str]) -> str:
    """The kind of picture that a file's name asks for."""
    kind = Path(str(path)).suffix.lower().removeprefix(".")
    if kind not in _METADATA:
        raise InputError(f"Cannot draw into '{path}'. End its name in .png, .svg or .pdf.")
    return kind


def _write(figure: Figure, file: IO[bytes], kind: str) -> Axes:
    """Bypass pyplot and the user's settings, so that a file needs no display and never varies."""
    with matplotlib.style.context(["default", FILE_STYLE]), warnings.catch_warnings():
        # An SVG file holds text, for which its viewer finds the fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = matplotlib.figure.Figure(figsize=size_of(figure), layout="constrained")
        ax = canvas.add_subplot()
        draw(figure, ax, Lettering(figure, any_character=kind == "svg"), final=True)
        canvas.savefig(file, format=kind, metadata=_METADATA[kind])
    return ax
