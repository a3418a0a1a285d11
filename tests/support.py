"""What the tests of every verb share: the example data, the command line and figures' marks."""

from pathlib import Path

from click.testing import CliRunner

from posterity.cli import main

CHECKOUT = Path(__file__).parents[1]
EXAMPLES = CHECKOUT / "examples"


def invoke(words):
    """Run `posterity` in this process. A crash fails the test with its own traceback."""
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def marks(result, name, kind, **keywords):
    """The marks of one kind in a result's figure."""
    figure = result.describe().figures[name](**keywords)
    return [mark for mark in figure.marks if isinstance(mark, kind)]
