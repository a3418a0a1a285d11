import pytest
from hypothesis import given
from hypothesis import strategies as st

from posterity.render.words import number, percent, printable


@given(st.floats(0, 1, exclude_min=True, exclude_max=True), st.booleans())
def test_an_uncertain_event_never_reads_as_certain(p, keep_zeros):
    assert 0 < float(percent(p, keep_zeros=keep_zeros).strip("<>%")) < 100


@pytest.mark.parametrize(
    ("p", "text"),
    [(0, "0%"), (0.1, "10%"), (0.0004, "0.04%"), (0.9996, "99.96%"), (1 - 1e-12, ">99.9999%")],
)
def test_percent(p, text):
    assert percent(p) == text


@given(st.floats(-1e300, 1e300, allow_subnormal=False))
def test_a_number_keeps_three_figures(x):
    assert float(number(x).replace(",", "")) == pytest.approx(x, rel=5.1e-3, abs=0)


def test_printable_escapes_controls_and_keeps_every_script():
    assert printable("a\n\u202eb\x9b") == r"a\n\u202eb\x9b"
    assert printable("東京 Zoë [bold] $x$") == "東京 Zoë [bold] $x$"
