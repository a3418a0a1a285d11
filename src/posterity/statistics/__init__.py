"""Mergeable summaries of data, in the data's own units."""

from posterity.statistics.base import Statistic
from posterity.statistics.trials import Trials

__all__ = ["Statistic", "Trials"]
