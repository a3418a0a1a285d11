"""`plan`: what an experiment will decide, and how large it must be."""

from posterity.api.plan.result import Plan
from posterity.api.plan.verb import plan

__all__ = ["Plan", "plan"]
