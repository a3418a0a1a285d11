"""Conjugate updates: (prior, statistics) to (posterior, log evidence). One file a family."""
