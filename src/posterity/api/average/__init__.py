"""`average`: which terms belong in a regression, and estimates that allow for not knowing."""

from posterity.api.average.result import ModelAverage
from posterity.api.average.verb import AVERAGE, average

__all__ = ["AVERAGE", "ModelAverage", "average"]
