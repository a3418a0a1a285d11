import pytest

from posterity.render.description import Description, Table


@pytest.fixture
def describe():
    """Build a description around one table."""

    def build(*columns, **changes):
        fields = {
            "analysis": "shrink",
            "finding": "The rates differ.",
            "tables": (Table("groups", "Groups", columns),),
            "likelihood": "Binomial counts",
            "prior": "Beta(1, 1)",
            "method": "quadrature",
            "error": 2e-9,
            "rows_read": 20,
            "rows_used": 18,
        }
        return Description(**fields | changes)

    return build
