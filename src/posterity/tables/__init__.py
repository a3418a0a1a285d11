"""Files, frames and arrays to statistics, and tables of results back to frames and files."""

from posterity.tables.options import ReadOptions
from posterity.tables.reduction import Reduced, reduce
from posterity.tables.writing import write

__all__ = ["ReadOptions", "Reduced", "reduce", "write"]
