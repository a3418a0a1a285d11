"""Mergeable summaries of data, in the data's own units."""

from posterity.statistics.base import Statistic
from posterity.statistics.estimates import Estimates
from posterity.statistics.events import Events
from posterity.statistics.moments import Moments
from posterity.statistics.trials import Trials

__all__ = ["Estimates", "Events", "Moments", "Statistic", "Trials"]
