"""Model formulas, and the columns of numbers that they define. Nothing here is evaluated."""
