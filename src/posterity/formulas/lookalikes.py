"""Labels that may be one label, written in two ways."""

import unicodedata
from collections.abc import Iterable


def lookalikes(labels: Iterable[str]) -> tuple[str, str] | None:
    """Two that differ only in case, spacing, Unicode's form, a final stop or a final ".0"."""
    seen: dict[str, str] = {}
    for label in labels:
        plain = "".join(unicodedata.normalize("NFKC", label).casefold().split())
        if (first := seen.setdefault(plain.rstrip(".,;").removesuffix(".0"), label)) != label:
            return first, label
    return None
