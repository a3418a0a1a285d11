"""The report and the notebook's view, as text and in a browser."""

import base64
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace

import numpy as np
import pytest

import posterity as po
from posterity.api.result import Result
from posterity.render.check import Check
from posterity.render.description import Column, Table
from posterity.render.forest import interval_figure

ODD = ["<b>bold</b>", "$x^$", "[red]", "</table><script>alert(1)</script>", "{{ 7 * 7 }}", "東京"]
ODD += ['"><img src=missing.png>', "w" * 100]


class Described(Result):
    def __init__(self, description, checks=()):
        self._description, self._found = description, checks

    def describe(self):
        return self._description

    def _checks(self):
        return self._found


@pytest.fixture
def odd(describe):
    """A result that has odd text wherever text can be, and a table too wide for a phone."""
    x, text = np.arange(len(ODD)) * 1e5, " ".join(ODD)
    columns = [Column("group", np.array(ODD), "label", heading=ODD[0])]
    columns += [Column(f"column {i}", x + i) for i in range(8)]
    table = Table("groups", text, tuple(columns))
    figure = interval_figure(ODD, x - 1, x, x + 1, text, title=text, caption=text)
    description = describe(
        tables=(table,), finding=text, notes=(text,), prior=text, figures={"rows": lambda: figure}
    )
    return Described(description, [Check("outliers", "flag", text, text, table)])


def page_of(result, tmp_path):
    result.report(tmp_path / "report.html")
    return (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_page_states_the_finding_model_method_error_and_version(describe, tmp_path):
    page = page_of(Described(describe(Column("mean", np.array([0.125])))), tmp_path)
    facts = ["The rates differ.", "0.125", "Binomial counts", "Beta(1, 1)", "quadrature", "2e-09"]
    assert all(fact in page for fact in [*facts, "18 used, 2 left out", po.__version__])


def test_the_page_is_the_same_each_time(odd, tmp_path):
    assert page_of(odd, tmp_path) == page_of(odd, tmp_path)


def test_a_million_rows_make_a_small_page(describe, tmp_path):
    result = Described(describe(Column("n", np.arange(1_000_000), "count")))
    page = page_of(result, tmp_path)
    assert "first 50 and last 50 of 1,000,000 rows" in page
    assert "999,999" in page
    assert len(result._repr_html_()) < len(page) < 20_000


def test_a_figure_or_check_that_fails_leaves_the_rest(odd, tmp_path):
    def checks():
        yield Check("volume", "ok", "The first check ran.")
        raise po.AccuracyError("Too rough.")

    figures = {"broken": lambda: 1 / 0, **odd.describe().figures}
    page = page_of(Described(replace(odd.describe(), figures=figures), checks()), tmp_path)
    assert page.count("<img") == 1
    assert all(part in page for part in ["could not be drawn", "The first check ran", "Too rough"])


def test_a_report_never_replaces_the_data(tmp_path):
    data = tmp_path / "data.csv"
    data.write_text("y,n\n1,4\n")
    with pytest.raises(po.InputError, match="holds the data"):
        po.estimate(data, successes="y", trials="n").report(data)
    assert data.read_text() == "y,n\n1,4\n"


def test_a_notebooks_view_escapes_text_and_styles_only_itself(odd):
    for html in (odd._repr_html_(), odd.check()._repr_html_()):
        assert "&lt;b&gt;bold" in html
        assert "<script" not in html
        assert "mathjax_ignore" in html
        css = re.sub("@media.*", "", re.search("<style>(.*)</style>", html, re.DOTALL)[1])
        selectors = ",".join(re.findall(r"([^{}]+)\{", css)).split(",")
        assert all(selector.strip().startswith(".posterity") for selector in selectors)


@pytest.fixture
def browser(tmp_path):
    webdriver = pytest.importorskip("selenium.webdriver")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    driver = shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on PATH")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync"
    if hasattr(os, "geteuid") and os.geteuid() == 0:  # Chromium will not start as root otherwise
        flags += " no-sandbox"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in flags.split():
        options.add_argument(f"--{flag}")
    options.set_capability("goog:loggingPrefs", {"performance": "ALL", "browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_page_in_a_browser(odd, browser, tmp_path):
    report = tmp_path / "report.html"
    odd.report(report)
    phone = {"width": 320, "height": 640, "deviceScaleFactor": 2, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    browser.get(report.as_uri())
    ask = browser.execute_script

    assert ask("return document.documentElement.scrollWidth") == 320
    assert ask("return [...document.images].map(image => image.naturalWidth > 0)") == [True]
    assert ask("return document.querySelectorAll('b, script').length") == 0
    cells = ask("return [...document.querySelectorAll('td.po-label')].map(c => c.textContent)")
    assert cells == 2 * ODD

    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [event["params"] for event in events if event["method"] == "Network.requestWillBeSent"]
    asked = {each["request"]["url"] for each in sent if each["documentURL"] == report.as_uri()}
    assert {url for url in asked if not url.startswith("data:")} == {report.as_uri()}
    assert browser.get_log("browser") == []  # where a request that the policy blocked would show

    pdf = base64.b64decode(browser.print_page())
    assert pdf.startswith(b"%PDF")
    if shutil.which("pdftotext"):
        printed = subprocess.run(
            ["pdftotext", "-", "-"], input=pdf, capture_output=True, check=True
        )
        assert all(text in printed.stdout.decode() for text in ["$x^$", "700,007", "Methods"])
