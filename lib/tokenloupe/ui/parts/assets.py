"""The browser's share of the app, kept as plain files in web/. There is no build step."""

from functools import cache
from pathlib import Path

# Joined in this order, they form one module.
VIEW_SCRIPTS = ("columns.js", "rows.js", "cells.js", "scroller.js", "details.js", "why.js", "pointer.js", "view.js")


@cache
def read(*names: str) -> str:
    return "\n".join((Path(__file__).parents[1] / "web" / name).read_text(encoding="utf-8") for name in names)
