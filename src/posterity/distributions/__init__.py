"""Batched, immutable distributions. Import each from its own module, for a quick start."""
