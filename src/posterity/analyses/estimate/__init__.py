"""Conjugate posteriors, one a group: their tables, figures and checks."""
