"""A plain description of a result, rendered as text or JSON."""
