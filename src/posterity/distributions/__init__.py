"""Batched, immutable distributions. Import each from its own module, so that start-up stays short."""
