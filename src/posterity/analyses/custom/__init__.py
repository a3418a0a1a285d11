"""A user's own model of one to three parameters, integrated numerically."""
