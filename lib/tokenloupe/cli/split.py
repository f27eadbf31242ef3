"""`tokenloupe split`"""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from tokenloupe.cli.options import AddSpecial, Json, ParseSpecial, Specs, Text
from tokenloupe.errors import InputError

if TYPE_CHECKING:
    from tokenloupe.engines.split import Split

_STYLES = [f"black on {colour}" for colour in ("#b9d7f9", "#fadcae", "#b5e6cf", "#ddc9f8", "#f6c7dc")]


def run(
    specs: Specs,
    source: Annotated[str | None, Argument(metavar="[INPUT]", help="A file, or - for standard input.")] = None,
    text: Text = None,
    parse_special: ParseSpecial = False,
    add_special: AddSpecial = False,
    show_ids: Annotated[bool, Option("--ids", help="Print the ids too.")] = False,
    as_json: Json = False,
) -> None:
    """Show how each tokenizer cuts a text."""
    from tokenloupe.cli.output import load_all, print_json
    from tokenloupe.documents.encoding import decode_text

    if text is None:
        if source is None:
            raise InputError("Give a file, - or --text.")
        text = decode_text(sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes(), source).text
    splits = [each.split(text, parse_special=parse_special, add_special=add_special) for each in load_all(specs)]
    if as_json:
        print_json([split.to_json() for split in splits])
    else:
        for split in splits:
            print_split(split, show_ids=show_ids)


def print_split(split: "Split", *, show_ids: bool = False) -> None:
    """Coloured in a terminal. Without colour, a bar stands between tokens."""
    from rich.text import Text as Styled

    from tokenloupe.cli.output import console, harmless
    from tokenloupe.engines.display import runs
    from tokenloupe.wording import counted

    out = console()
    coloured = out.color_system is not None and not out.no_color
    heading = f"{split.tokenizer.name}: {counted(len(split), 'token')}, {split.bytes_per_token:.2f} bytes per token"
    out.print(harmless(heading), style="bold", soft_wrap=True)
    body = Styled()
    for place, (text, ids, lost) in enumerate(runs(split)):
        style = "white on red underline" if lost else _STYLES[place % len(_STYLES)] if ids else ""
        shown = harmless(text).replace("\n", "↵\n") + (f"⁽×{len(ids)}⁾" if len(ids) > 1 else "")
        body.append("│" * (place > 0 and not coloured) + shown, style if coloured else None)
    out.print(body, soft_wrap=True)
    if show_ids:
        out.print(" ".join(map(str, split.ids.tolist())), soft_wrap=True)
    for warning in split.warnings:
        out.print(harmless(f"Warning: {warning}"), style="yellow", soft_wrap=True)
    for note in split.notes:
        out.print(harmless(note), style="dim", soft_wrap=True)
    out.print()
