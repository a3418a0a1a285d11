"""What every verb does with its flags: call the library, then print and write the result."""

from collections.abc import Callable, Mapping
from typing import Any

import posterity
from posterity.cli.outputs import Outputs
from posterity.cli.sources import opened


def run(
    verb: str | Callable[..., Any],
    file: str | None,
    table: str | None = None,
    scheduler: str | None = None,
    drawing: Mapping[str, Any] = {},
    **flags: Any,
) -> None:
    """Call the public function `verb` on `file` with the flags that were given.

    `drawing` holds the figure's own options.
    """
    outputs = Outputs.taken_from(flags)
    keywords = {name: value for name, value in flags.items() if value is not None}
    function = getattr(posterity, verb) if isinstance(verb, str) else verb
    with opened(file, table, scheduler) as data:  # checks and figures may read the rows again
        outputs.require_safe([file] if file else [])
        outputs.deliver(function(data, **keywords), as_typed=True, **drawing)
