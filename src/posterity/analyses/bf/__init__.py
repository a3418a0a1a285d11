"""Bayes-factor tests. Each builds a `Test` for a flat batch of statistics."""
