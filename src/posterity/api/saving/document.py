"""The file itself: one JSON object, whose first line names the format and vouches for the rest."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from posterity import __version__
from posterity.errors import InputError
from posterity.render.atomic import replacing

FORMAT = 1
LARGEST_FILE = 2**31

_SIGNATURE = re.compile(rb'(?:\xef\xbb\xbf)?\s*{\s*"posterity_format"\s*:\s*(\d{1,9})')
_FIRST_LINE = re.compile(_SIGNATURE.pattern + rb',"sha256":"([0-9a-f]{64})",\r?\n')
_HEAD = 4096
_REMEDY = "Restore it from a copy, or fit the data again."


def write_document(content: Mapping[str, Any], path: Path) -> None:
    """Write JSON values, one key a line."""
    entries = {"written_by": __version__, **content}.items()
    compact = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode
    body = (",\n".join(f'"{key}":{compact(value)}' for key, value in entries) + "}\n").encode()
    first_line = f'{{"posterity_format":{FORMAT},"sha256":"{_checksum(body)}",\n'.encode()
    if len(first_line) + len(body) > LARGEST_FILE:
        raise InputError(f"A saved result can take at most {LARGEST_FILE:,} bytes. Split the data.")
    with replacing(path) as draft, draft.open("wb") as file:
        file.writelines((first_line, body))


def read_document(path: Path) -> dict[str, Any]:
    """The JSON values that `write_document` was given."""
    try:
        with path.open("rb") as file:
            head = file.read(_HEAD)
            first_line = _first_line(head, path)
            if path.stat().st_size > LARGEST_FILE:
                _damaged(path, f"it is larger than any saved result, {LARGEST_FILE:,} bytes")
            body = head[first_line.end() :] + file.read()
    except OSError as error:
        raise InputError(f"Cannot read '{path}': {error.strerror}. Check the path.") from None
    try:
        document: dict[str, Any] = json.loads(
            "{" + body.decode(), object_pairs_hook=_object, parse_constant=_constant
        )
    except json.JSONDecodeError as error:
        cut = error.pos >= len(error.doc.rstrip()) - 1 or not body.rstrip().endswith(b"}")
        place = f"on line {error.lineno + 1}, column {error.colno}"
        _damaged(path, "it is cut short" if cut else f"it is not valid JSON {place}")
    except RecursionError:
        _damaged(path, "it is nested too deeply")
    except ValueError as error:
        _damaged(path, f"it is not valid JSON ({error!s:.80})")
    if _checksum(body) != first_line[2].decode():
        _damaged(path, "it has changed since it was saved, as its checksum shows")
    document.pop("written_by", None)
    return document


def _checksum(body: bytes) -> str:
    """Version control may change the line ends, which mean nothing."""
    return hashlib.sha256(body.translate(None, b"\r\n")).hexdigest()


def _first_line(head: bytes, path: Path) -> re.Match[bytes]:
    signature = _SIGNATURE.match(head)
    if signature is None:
        if head.lstrip().startswith(b"{") and b'"format"' in head and b'"analysis"' in head:
            raise InputError(
                f"'{path}' is the output of --json or .to_dict(), which holds answers but not "
                "the statistics behind them. Run the analysis again with --save or .save()."
            )
        state = "is not a saved result, or its start is damaged" if head else "is empty"
        raise InputError(f"'{path}' {state}. Give a file that --save or .save() wrote.")
    if int(signature[1]) > FORMAT:
        raise InputError(
            f"'{path}' is in format {int(signature[1])}, but posterity {__version__} reads "
            f"formats up to {FORMAT}. Upgrade posterity."
        )
    first_line = _FIRST_LINE.match(head)
    if first_line is None or not int(signature[1]):
        _damaged(path, "its first line is cut short, or has been changed or reformatted")
    return first_line


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    made = dict(pairs)
    if len(made) < len(pairs):
        raise ValueError("an object has a key twice")
    return made


def _constant(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


def _damaged(path: Path, reason: str) -> NoReturn:
    raise InputError(f"'{path}' is damaged: {reason}. {_REMEDY}") from None
