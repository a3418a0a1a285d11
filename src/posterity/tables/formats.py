"""Which format a file has: by its name or, where that says nothing, by its first bytes."""

import gzip
from pathlib import Path
from typing import BinaryIO, Literal, TextIO

from posterity.errors import InputError, option

Format = Literal["CSV", "Parquet", "JSON Lines", "Excel"]

_BY_SUFFIX: dict[str, Format] = {
    ".csv": "CSV",
    ".tsv": "CSV",
    ".parquet": "Parquet",
    ".pq": "Parquet",
    ".jsonl": "JSON Lines",
    ".ndjson": "JSON Lines",
    ".json": "JSON Lines",  # as Spark and BigQuery name it
    ".xlsx": "Excel",
    ".xlsm": "Excel",
}
_BY_SIGNATURE: dict[bytes, Format] = {
    b"PAR1\x15": "Parquet",
    b"PK\x03\x04": "Excel",
    b"{": "JSON Lines",
    b"\xef\xbb\xbf{": "JSON Lines",
}
_UNSUPPORTED = (".xls", ".xlsb", ".ods", ".zip", ".feather")
LONGEST_LINE = 2_000_000
MOST_COLUMNS = 20_000


def format_of(path: Path) -> Format:
    """The format of a file, compressed or not."""
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _UNSUPPORTED:
        raise InputError(f"Cannot read the format of '{path}'. Save it as CSV, Parquet or .xlsx.")
    if suffix in _BY_SUFFIX:
        return _BY_SUFFIX[suffix]
    with open_bytes(path) as file:
        start = file.read(8)
    return next((name for mark, name in _BY_SIGNATURE.items() if start.startswith(mark)), "CSV")


def is_gzip(path: Path) -> bool:
    """Whether a file is compressed."""
    with path.open("rb") as file:
        return path.suffix.lower() == ".gz" or file.read(2) == b"\x1f\x8b"


def open_bytes(path: Path) -> gzip.GzipFile | BinaryIO:
    """Open a file, which may be compressed."""
    return gzip.open(path) if is_gzip(path) else path.open("rb")


def open_text(path: Path, encoding: str = "utf-8-sig", errors: str = "replace") -> TextIO:
    """Open a text file, which may be compressed."""
    if is_gzip(path):
        return gzip.open(path, "rt", encoding=encoding, errors=errors)
    return path.open(encoding=encoding, errors=errors)


def not_utf8(where: str) -> InputError:
    """The error for bytes that are not UTF-8."""
    return InputError(
        f"The text{where} is not UTF-8. Name the file's encoding, such as "
        f"{option('encoding', 'cp1252')} (Excel on Windows) or {option('encoding', 'utf-16')}."
    )


def too_long(where: str) -> InputError:
    """The error for a line past the limit."""
    return InputError(
        f"The row{where} is longer than {LONGEST_LINE:,} bytes, which is the limit. Check that "
        "the file has one row a line, and that every quotation mark in it is closed."
    )


def check_width(columns: int) -> None:
    """Refuse a table past the limit."""
    if columns > MOST_COLUMNS:
        raise InputError(
            f"The table has more than {MOST_COLUMNS:,} columns, which is the limit. "
            "Save the columns that you need, or use Parquet."
        )
