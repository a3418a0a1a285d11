"""Colours, sizes and settings."""

from typing import Any

# From Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
# Its yellow is too faint on white, so a purple takes that place.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#332288", "#000000")
MUTED = "#8a9099"
INK = "#1f2933"
SOFT_INK = "#52606d"
GRID = "#e8ebee"

WIDTH = 6.4  # inches
TEXT_SIZE = 10.0  # points
TITLE_SIZE = 11.5
LETTER_WIDTH = 0.6  # of an average letter, as a share of the text's size

# `Lettering` escapes dollar signs, which these settings then show as they were.
AS_TEXT: dict[Any, Any] = {"text.usetex": False, "text.parse_math": True}
FILE_STYLE: dict[Any, Any] = {
    "savefig.dpi": 160,
    "svg.fonttype": "none",
    "svg.hashsalt": "posterity",
    "pdf.fonttype": 42,
    "figure.constrained_layout.h_pad": 0.08,
    "figure.constrained_layout.w_pad": 0.08,
}
