"""Where an axis has its ticks, and how they read."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib import ticker

_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


class PlainNumbers(ticker.Formatter):
    """Each tick in full, such as 12,000 or 0.25%, with no offset or factor to apply."""

    def __init__(self, *, percent: bool = False, log: bool = False) -> None:
        self._factor, self._unit = (100, "%") if percent else (1, "")
        self._log = log

    def __call__(self, x: float, pos: int | None = None) -> str:
        return self._signed(f"{x * self._factor:,.9g}")

    def format_ticks(self, values: Sequence[float]) -> list[str]:
        if self._log and _are_far_apart(values):
            return [self._power(value) for value in values]
        if self._log or len(values) < 2:
            return [self(value) for value in values]
        scaled = np.asarray(values) * self._factor
        step, largest = abs(scaled[1] - scaled[0]), abs(scaled).max()
        if not 0 < step < math.inf:
            return [self(value) for value in values]
        last_place = math.floor(math.log10(step) + 1e-6)
        scaled = np.where(abs(scaled) < 1e-6 * step, 0.0, scaled)
        if 1e-4 <= largest < 1e9:
            return [self._signed(f"{x:,.{max(-last_place, 0)}f}") for x in scaled]
        digits = math.floor(math.log10(largest)) - last_place + 1
        return [self._signed(f"{x:.{digits}g}") for x in scaled]

    def _power(self, x: float) -> str:
        exponent = f"{x * self._factor:.0e}".partition("e")[2] or 0  # none past the last double
        return "10" + str(int(exponent)).translate(_RAISED) + self._unit

    def _signed(self, text: str) -> str:
        return text.replace("-", "−") + self._unit


def _are_far_apart(values: Sequence[float]) -> bool:
    """Whether ticks are powers of ten, some too long to write out. The outer two are not shown."""
    shown = np.log10([value for value in values[1:-1] if 0 < value < math.inf])
    return bool(np.allclose(shown, shown.round()) and abs(shown - 0.5).max(initial=0) > 5)


def locator(low: float, high: float, *, log: bool, whole: bool, room: float) -> ticker.Locator:
    """Round ticks between two limits, few enough to fit in `room` letters."""
    if log and high > 8 * low:
        multiples = (1.0, 2.0, 5.0) if high < 300 * low else (1.0,)
        return ticker.LogLocator(subs=multiples, numticks=8)
    trial = ticker.MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values(low, high)
    longest = max(map(len, PlainNumbers().format_ticks(list(trial))))
    count = int(np.clip(room // (longest + 3), 2, 8))
    return ticker.MaxNLocator(count, steps=[1, 2, 5, 10], integer=whole)
