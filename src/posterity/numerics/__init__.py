"""Quadrature, root finding and stable special functions. Nothing here knows about statistics."""
