"""Turning what past groups say of a new one into a prior."""
