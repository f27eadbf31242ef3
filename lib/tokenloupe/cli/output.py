"""Results on standard output; notes, errors and progress on standard error. Users' text is never markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

import msgspec

from tokenloupe.core.progress import Progress, no_progress

if TYPE_CHECKING:  # rich is imported on use, since many commands print only plain lines
    from rich.console import Console
    from rich.text import Text

    from tokenloupe.core.tokenizer import Tokenizer

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    stream = sys.stderr if stderr else sys.stdout
    # In a pipe nothing is wrapped or cut.
    return Console(stderr=stderr, markup=False, highlight=False, emoji=False, width=None if stream.isatty() else 10_000)


def harmless(text: str) -> str:
    """Control characters as escapes, so that a file's content cannot steer the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(message: str, style: str = "dim") -> None:
    console(stderr=True).print(harmless(message), style=style, soft_wrap=True)


def print_bytes(data: bytes) -> None:
    sys.stdout.buffer.write(data)


def print_json(value: object) -> None:
    print_bytes(msgspec.json.encode(value) + b"\n")


def print_table(headers: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    """Numbers get thousands marks and stand to the right."""
    from rich.table import Table
    from rich.text import Text

    rows = list(rows)
    table = Table(box=None, pad_edge=False, header_style="bold")
    for place, header in enumerate(headers):
        numeric = any(isinstance(row[place], int | float) for row in rows)
        table.add_column(Text(harmless(header)), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    if title:
        console().print(harmless(title), style="bold underline")
    console().print(table)


def _cell(value: object) -> "Text":
    from rich.text import Text

    if isinstance(value, Text):
        return value
    if isinstance(value, int | float):
        return Text(f"{value:,}" if isinstance(value, int) else f"{value:,.2f}")
    return Text("–" if value is None else harmless(str(value)))


def tell(notes: Iterable[str] = (), warnings: Iterable[str] = ()) -> None:
    for note in notes:
        say(note)
    for warning in warnings:
        say(warning, style="yellow")


@contextmanager
def progress_bar() -> Iterator[Progress]:
    """Drawn only in a terminal."""
    if not (sys.stderr and sys.stderr.isatty()):
        yield no_progress
        return
    from rich import progress

    from tokenloupe.core.sizes import show_size

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TimeElapsedColumn(),
    )
    with progress.Progress(*columns, console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        # rich cannot take a task's total back, so work of unknown size has a line of its own.
        sized, unsized = bar.add_task("", visible=False), bar.add_task("", total=None, visible=False)

        def show(label: str, done: int, total: int) -> None:
            amount = f"{show_size(done)} of {show_size(total)}" if total else show_size(done) if done else ""
            description = f"{harmless(label)}  {amount}"
            bar.update(sized, description=description, completed=done, total=total, visible=bool(total))
            bar.update(unsized, description=description, visible=not total)

        yield show


def load_all(specs: Sequence[str]) -> list["Tokenizer"]:
    from tokenloupe.loading.spec import load_watched

    with progress_bar() as report:
        tokenizers = [load_watched(spec, progress=report) for spec in specs]
    tell(warnings=dict.fromkeys(warning for each in tokenizers for warning in each.named_warnings()))
    return tokenizers
