"""What every verb does with its flags: call the library, then print and write the result."""

import glob
import io
import shutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import posterity
from posterity.errors import InputError, option

if TYPE_CHECKING:
    from posterity.render.description import Description

_WIDEST = 120


def run(
    verb: str | Callable[..., Any],
    file: str | None,
    as_json: bool,
    output: Path | None,
    **flags: Any,
) -> None:
    """Call the public function `verb` on `file` with the flags that were given."""
    if output is not None:
        output = output.expanduser()
        _check_output(output, file or "")
    keywords = {name: value for name, value in flags.items() if value is not None}
    function = getattr(posterity, verb) if isinstance(verb, str) else verb
    description = function(file, **keywords).describe()
    if output is not None:
        from posterity.tables import write

        write(description.tables[0], output)
    _print(description, as_json)


def _check_output(output: Path, file: str) -> None:
    """Refuse a useless or harmful destination before the work is done."""
    if not output.parent.is_dir():
        raise InputError(
            f"there is no folder '{output.parent}' to write '{output.name}' in. "
            f"Create it, or choose another path with {option('output')}."
        )
    pattern = str(Path(file).expanduser())
    inputs = map(Path, [pattern, *glob.glob(pattern, recursive=True)])  # noqa: PTH207
    if output.exists() and any(path.exists() and output.samefile(path) for path in inputs):
        raise InputError(
            f"'{output}' is the input file, and writing to it would destroy the data. "
            f"Choose another path with {option('output')}."
        )


def _print(description: "Description", as_json: bool) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal cannot encode is no reason to lose the answer.
        sys.stdout.reconfigure(errors="backslashreplace")
    if as_json:
        from posterity.render.json import json_pieces

        sys.stdout.writelines(json_pieces(description))
    else:
        from posterity.render.text import to_text

        width = min(shutil.get_terminal_size(fallback=(100, 24)).columns, _WIDEST)
        sys.stdout.write(to_text(description, width=width))
    sys.stdout.write("\n")
    sys.stdout.flush()  # meet a closed pipe here, where Click handles it, and not at exit
