"""Results on standard output; notes, errors and progress on standard error. Users' text is never markup."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec
from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TextColumn
from rich.table import Table
from rich.text import Text

from tokenloupe.core.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.core.tokenizer import Tokenizer
    from tokenloupe.loading.network import DownloadProgress

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def console(*, stderr: bool = False) -> Console:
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


def _cell(value: object) -> Text:
    if isinstance(value, Text):
        return value
    if isinstance(value, int | float):
        return Text(f"{value:,}" if isinstance(value, int) else f"{value:,.2f}")
    return Text("–" if value is None else harmless(str(value)))


@contextmanager
def progress_bar() -> Iterator["DownloadProgress"]:
    """Gives `report(label, bytes done, bytes in all)`. The bar is drawn only in a terminal."""
    columns = (TextColumn("{task.description}", markup=False), BarColumn(), DownloadColumn())
    with Progress(
        *columns, console=console(stderr=True), transient=True, redirect_stdout=False, disable=not sys.stderr.isatty()
    ) as bar:
        task = bar.add_task("", visible=False)
        yield lambda label, done, total: bar.update(
            task, description=harmless(label), completed=done, total=total or None, visible=True
        )


def read_text(path: str | Path) -> str:
    """A small file that is not a corpus, or standard input for `-`."""
    from tokenloupe.documents.encoding import decode_text

    if str(path) == "-":
        return decode_text(sys.stdin.buffer.read(), "standard input").text
    try:
        return decode_text(Path(path).read_bytes(), str(path)).text
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}.") from None


def load_all(specs: Sequence[str]) -> list["Tokenizer"]:
    from tokenloupe.loading.spec import load_watched

    with progress_bar() as report:
        return [load_watched(spec, progress=report) for spec in specs]
