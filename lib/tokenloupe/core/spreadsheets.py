"""CSV in which users' text stays text."""

import csv
import io
from collections.abc import Iterable, Sequence


def safe_csv(header: Sequence[str], rows: Iterable[Sequence[object]]) -> bytes:
    """CSV that a spreadsheet reads as UTF-8 and never runs. To undo the guard, drop one leading apostrophe."""
    out = io.StringIO()
    writer = csv.writer(out)
    writer.writerow(map(_inert, header))
    writer.writerows(map(_inert, row) for row in rows)
    return out.getvalue().encode("utf-8-sig")


def _inert(value: object) -> object:
    # Spreadsheets may trim a cell before they look for a formula.
    if isinstance(value, str) and (value.startswith(("'", "\t", "\r")) or value.lstrip().startswith(tuple("=+-@"))):
        return f"'{value}"
    return value
