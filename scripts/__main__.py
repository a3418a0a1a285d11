"""Rewrite the reference pages and the manual's pictures."""

import contextlib
import tempfile

from scripts.examples import PAGES, ROOT, run_examples
from scripts.reference import generated_pages

for name, text in generated_pages().items():
    (ROOT / "docs" / name).write_text(text, encoding="utf-8")

for page in PAGES:
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        for link, picture in run_examples(page).items():
            (page.parent / link).write_bytes(picture)
