"""Slow, plain computations of the answers, sharing no code with posterity."""
