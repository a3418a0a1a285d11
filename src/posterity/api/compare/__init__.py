"""`compare`: which arm of an experiment is best, by how much, and what to do about it."""

from posterity.api.compare.result import Experiment
from posterity.api.compare.verb import compare

__all__ = ["Experiment", "compare"]
