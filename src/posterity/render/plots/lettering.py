"""Users' text made safe for Matplotlib, which reads `$`, hides `_a` and lacks many letters."""

import textwrap
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from itertools import takewhile

from matplotlib import font_manager, ft2font

from posterity.render.figure import Figure, Points
from posterity.render.grid import ELLIPSIS, display_width, shorten
from posterity.render.words import printable

MOST_ROW_NAMES = 50
MOST_POINT_NAMES = 30
_USUAL_FONT = "DejaVu Sans"  # ships with Matplotlib


class Lettering:
    """The fonts for one figure's text.

    Attributes:
        fonts: The usual one, then installed ones that have the letters it lacks.
    """

    def __init__(self, figure: Figure, *, any_character: bool = False) -> None:
        self.fonts = [_USUAL_FONT]
        missing = {char for text in _texts(figure) for char in printable(text) if ord(char) > 127}
        for name, file in _installed_fonts():
            if not missing:
                break
            found = {char for char in missing if ord(char) in _characters(file)}
            if found and name not in self.fonts:
                self.fonts.append(name)
            missing -= found
        self.fonts.append("sans-serif")  # for the viewer of an SVG file, who may have none of them
        # A code such as \u6771 tells labels apart, where a row of empty boxes would not.
        self._codes = {} if any_character else {ord(c): ascii(c)[1:-1] for c in missing}

    def names(self, texts: Iterable[object], width: int) -> list[str]:
        """Each in at most `width` letters, cut so that as many as possible still differ."""
        whole = [self._visible(text) for text in texts]
        short = [shorten(text, width) for text in whole]
        if len(set(short)) < len(set(whole)):
            alike = {text for text, cut in zip(whole, short, strict=True) if short.count(cut) > 1}
            common = takewhile(lambda letters: len(set(letters)) == 1, zip(*alike, strict=False))
            start = max(len(list(common)) - 4, 0)
            short = [shorten(ELLIPSIS + t[start:] if t in alike else t, width) for t in whole]
        return list(map(_escape, short))

    def lines(self, text: str, width: int, most: int) -> str:
        """At most `most` lines of `width` letters."""
        visible = shorten(self._visible(text), int(0.9 * width * most))
        letters = width * len(visible) // max(display_width(visible), 1)
        return _escape("\n".join(textwrap.wrap(visible, max(letters, 1), break_on_hyphens=False)))

    def _visible(self, text: object) -> str:
        return printable(text).translate(self._codes)


def _escape(text: str) -> str:
    # A legend leaves out whatever starts with an underscore, but not with a zero-width space.
    return ("\u200b" if text.startswith("_") else "") + text.replace("$", r"\$")


def _texts(figure: Figure) -> Iterator[object]:
    yield figure.title
    for axis in (figure.x, figure.y):
        yield axis.label
        if axis.rows is not None and (len(axis.rows) <= MOST_ROW_NAMES or axis.beside is not None):
            yield from axis.rows
    for mark in figure.marks:
        yield mark.label
        if isinstance(mark, Points) and mark.names is not None and len(mark.x) <= MOST_POINT_NAMES:
            yield from mark.names


@cache
def _installed_fonts() -> list[tuple[str, str]]:
    """Names and files of upright fonts, the usual one first and then those without serifs."""
    fonts = {
        (font.name, font.fname)
        for font in font_manager.fontManager.ttflist
        if (font.style, font.weight) == ("normal", 400)
        and not font.name.startswith(("Last Resort", "cm", "STIX"))  # boxes, and mathematics
    }
    return sorted(fonts, key=lambda font: (font[0] != _USUAL_FONT, "Sans" not in font[0], font))


@cache
def _characters(file: str) -> frozenset[int]:
    with suppress(OSError, RuntimeError):  # Matplotlib's list can outlive a font
        return frozenset(ft2font.FT2Font(file).get_charmap())
    return frozenset()
