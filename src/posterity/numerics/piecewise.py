"""Piecewise polynomials whose pieces the caller finds by arithmetic, with no search."""

from posterity.numerics.arrays import Floats, Indices


def horner(powers: Floats, piece: Indices, place: Floats) -> Floats:
    """Each `piece`'s polynomial at a `place` in it. `powers` has the highest coefficients first."""
    value: Floats = powers[0].take(piece, mode="clip")
    for coefficients in powers[1:]:
        value *= place
        value += coefficients.take(piece, mode="clip")
    return value
