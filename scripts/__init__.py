"""Upkeep of the manual: `python -m scripts` rewrites its generated pages and its pictures."""
