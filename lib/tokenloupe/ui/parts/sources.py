"""One look for the sources of an export, before it runs and after."""

import os
import re
from collections.abc import Sequence
from typing import Any

from tokenloupe.documents.formats.names import named_format
from tokenloupe.ui.parts.palette import COLOURS

_PATTERNS = ("", "/", ".", "\\", "x", "-", "|", "+")
_LONGEST_NAME = 40
_TABLES = ("csv", "tsv", "xlsx", "parquet", "arrow")


def marker(number: int) -> dict[str, Any]:
    """Each source has a pattern too, so that colour is not the only signal."""
    pattern = {"shape": _PATTERNS[number % len(_PATTERNS)], "fillmode": "overlay", "size": 6, "solidity": 0.15}
    return {"color": COLOURS[number % len(COLOURS)], "pattern": pattern | {"fgcolor": "white", "fgopacity": 0.45}}


def short_names(names: Sequence[str]) -> list[str]:
    """Without the folder that the paths among them share."""
    names = [name.rstrip("/\\") or name for name in names]
    start = os.path.commonprefix([name for name in names if re.search(r"[/\\]", name)])  # noqa: RUF071 - cut back below
    folder = re.sub(r"[^/\\]*\Z", "", start)
    names = [name.removeprefix(folder) for name in names]
    return [name if len(name) <= _LONGEST_NAME else f"…{name[1 - _LONGEST_NAME :]}" for name in names]


def place(source: str, number: int, read_as: str | None) -> str:
    """As in `a.parquet, row 7`. An index keeps only the number, so the unit comes from the name, or from `read_as`."""
    return f"{source}, {'row' if (read_as or named_format(source)) in _TABLES else 'line'} {number:,}"
