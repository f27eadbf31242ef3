"""The rows of `count --each`, `--over` and `--longest`, printed as they come. There may be millions."""

import sys
from collections.abc import Iterable

import msgspec
from rich.cells import cell_len

from tokenloupe.analysis.record_lengths import RecordRow
from tokenloupe.cli.output import harmless, print_bytes

_WIDEST = 60  # a longer value is shown whole, and pushes only its own row aside
_NUMBERS = ("Tokens", "Line")


def print_json_list(batches: Iterable[list[RecordRow]]) -> None:
    """After an error the list stays open, so that no reader takes a part for the whole."""
    started = False
    for rows in filter(None, batches):
        print_bytes((b"," if started else b"[") + msgspec.json.encode(rows)[1:-1])
        started = True
    print_bytes(b"]\n" if started else b"[]\n")


def print_rows(batches: Iterable[list[RecordRow]]) -> None:
    """A line for each row. A column widens where a later batch needs it."""
    widths: dict[str, int] = {}
    for rows in filter(None, batches):
        lines = list(map(_cells, rows))
        if not widths:
            lines.insert(0, {header: header for header in lines[0]})
        columns = []
        for header in lines[0]:
            cells = [line[header] for line in lines]
            sizes = [len(cell) if cell.isascii() else cell_len(cell) for cell in cells]
            width = widths[header] = min(max(widths.get(header, 0), *sizes), _WIDEST)
            pad = str.rjust if header in _NUMBERS else str.ljust
            columns.append([pad(cell, width + len(cell) - size) for cell, size in zip(cells, sizes, strict=True)])
        sys.stdout.write("".join("  ".join(line).rstrip() + "\n" for line in zip(*columns, strict=True)))


def _cells(row: RecordRow) -> dict[str, str]:
    has_own_id = row["id"] != f"{row['source']}:{row['line']}"
    cells = {
        "Tokenizer": _on_one_line(row["tokenizer"]),
        "Tokens": f"{row['tokens']:,}",
        "File": _on_one_line(row["source"]),
        "Line": str(row["line"]),  # as an editor takes it
        "Id": _on_one_line(row["id"]) if has_own_id else "–",
    }
    if "chosen_tokens" in row:
        sides = row["chosen_tokens"], row["rejected_tokens"]
        cells["Chosen / rejected"] = "–" if None in sides else " / ".join(f"{side:,}" for side in sides)
    if "group" in row:
        cells["Group"] = _on_one_line(row["group"] or "(none)")
    return cells


def _on_one_line(text: str) -> str:
    return text if text.isprintable() else harmless(text).replace("\n", r"\n").replace("\t", r"\t")
