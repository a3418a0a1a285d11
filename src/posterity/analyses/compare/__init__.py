"""Experiments: each arm's posterior, which is best, and what to do about it."""
