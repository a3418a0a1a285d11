"""Every example in the manual runs, its links lead somewhere, and its reference is current."""

import re

import pytest

import posterity as po
from scripts.examples import PAGES, ROOT, run_examples
from scripts.reference import generated_pages

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


@each_page
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drawn = run_examples(page)
    shown = re.findall(r"^!\[[^\]]*\]\(([^)]*)\)", page.read_text(encoding="utf-8"), re.MULTILINE)
    assert list(drawn) == shown, "each picture comes straight after the example that draws it"


@each_page
def test_links_lead_to_files_and_headings(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)", page.read_text("utf-8")):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_reference_is_current_and_whole():
    pages = generated_pages()
    for name, text in pages.items():
        assert (ROOT / "docs" / name).read_text(encoding="utf-8") == text, "run python -m scripts"
    assert [name for name in po.__all__ if f"### `po.{name}" not in pages["api.md"]] == []
